"""The attention block of AllSetTransformer (Chien et al., ICLR 2022), with no tensor per incidence."""

import math
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, linear

from omop_t2d.hypergraph.product import Incidence

SCORE_RANGE = 40.0
"""How far below the shift a target's scores may lie before float32 starts to lose them."""


def softmax_pool(incidence: Incidence, scores: Tensor, values: Tensor) -> Tensor:
    """For each target and head, the mean of its sources' values under the softmax of their scores.

    `scores` is sources by heads. `values` is sources by width, each head having an equal run of columns. A target with
    no source gets zeros. A score belongs to its source alone, so with w = exp(score - shift) the result is
    A(w * values) / (A w): one sparse product.
    """
    highest, lowest = scores.detach().amax(dim=0), scores.detach().amin(dim=0)
    if (highest - lowest).max() > SCORE_RANGE:
        return _pool_in_rounds(incidence, scores, values)
    return _weighted_mean(incidence, (scores - highest).exp(), values)[0]


def _pool_in_rounds(incidence: Incidence, scores: Tensor, values: Tensor) -> Tensor:
    """Targets whose weights all but vanish are pooled again, shifted by the best score among their own sources."""
    pending = incidence @ torch.ones_like(scores) > 0
    pooled = values.new_zeros(incidence.shape[0], values.shape[1])
    while pending.any():
        needed = incidence.T @ pending.to(scores.dtype) > 0
        remaining = scores.masked_fill(~needed, -math.inf)
        weights = (remaining - remaining.detach().amax(dim=0).nan_to_num(neginf=0)).exp()
        means, totals = _weighted_mean(incidence, weights, values)
        faint = totals < math.exp(-SCORE_RANGE)
        pooled = pooled + means * _by_column((pending & ~faint).to(means.dtype), means.shape[1])
        pending = pending & faint
    return pooled


def _weighted_mean(incidence: Incidence, weights: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    width, heads = values.shape[1], weights.shape[1]
    weighted = torch.cat([values * _by_column(weights, width), weights], dim=1)
    sums, totals = (incidence @ weighted).split([width, heads], dim=1)
    return sums * _by_column(totals.clamp_min(math.exp(-SCORE_RANGE - 1)).reciprocal(), width), totals


def _by_column(by_head: Tensor, width: int) -> Tensor:
    """Repeat each head's column over its run. As a product, both passes are quicker than with broadcasting."""
    return by_head @ _runs(by_head.shape[1], width, by_head.dtype, by_head.device)


@cache
def _runs(heads: int, width: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Heads by columns: 1 where the column is the head's."""
    return torch.eye(heads, dtype=dtype, device=device).repeat_interleave(width // heads, dim=1)


class AttentionBlock(nn.Module):
    """Pools sources into targets by attention to a learned seed, then applies a residual feed-forward layer."""

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        self.key = nn.Linear(inputs, width)
        self.value = nn.Linear(inputs, width)
        self.seed = nn.Parameter(torch.empty(heads, width // heads))
        for weight in (self.key.weight, self.value.weight, self.seed):
            nn.init.xavier_uniform_(weight)
        self.first_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, width), nn.ReLU(inplace=True)
        )
        self.second_norm = nn.LayerNorm(width)

    def forward(self, incidence: Incidence, sources: Tensor) -> Tensor:
        pooled = self.first_norm(self.pool(incidence, sources) + self.seed.flatten())
        return self.second_norm(pooled + self.feed_forward(pooled))

    def pool(self, incidence: Incidence, sources: Tensor) -> Tensor:
        # Keys are only ever multiplied by the seed, so the two fold into one vector a head.
        seeds = self.seed.flatten() * _runs(len(self.seed), self.seed.numel(), sources.dtype, sources.device)
        scores = leaky_relu(linear(sources, seeds @ self.key.weight, seeds @ self.key.bias), 0.2)
        return softmax_pool(incidence, scores, self.value(sources))
