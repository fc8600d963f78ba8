"""Attention the usual way, with a message for each incidence, in plain torch."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Pairs:
    """The target and the source of each incidence."""

    targets: Tensor
    sources: Tensor
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix, device="cpu") -> "Pairs":
        return cls(*(torch.tensor(index, dtype=torch.int64, device=device) for index in matrix.nonzero()), matrix.shape)

    @property
    def T(self) -> "Pairs":
        return Pairs(self.sources, self.targets, self.shape[::-1])


def pool_messages(pairs: Pairs, scores: Tensor, values: Tensor) -> Tensor:
    """`softmax_pool`. Scores and values are still worked out once a source, and only then copied to the incidences."""
    shape = pairs.shape[0], scores.shape[1]
    each = scores.index_select(0, pairs.sources)
    spread = pairs.targets[:, None].expand_as(each)
    highest = each.new_zeros(shape).scatter_reduce_(0, spread, each.detach(), "amax", include_self=False)
    weights = (each - highest.index_select(0, pairs.targets)).exp()
    totals = each.new_zeros(shape).index_add_(0, pairs.targets, weights)
    shares = weights / totals.index_select(0, pairs.targets)
    messages = values.index_select(0, pairs.sources).unflatten(1, (shape[1], -1)) * shares[:, :, None]
    return values.new_zeros(shape[0], values.shape[1]).index_add_(0, pairs.targets, messages.flatten(1))
