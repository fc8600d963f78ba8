"""What each code and SNP adds to a person's log odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from scipy.sparse import csr_array
from torch import Tensor

from omop_t2d.hypergraph.modalities import GENOTYPES_PER_SNP, Matrix, People, chunks, count
from omop_t2d.hypergraph.model import Model, incidences
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.incidence import MISSING_CALL, Genotypes

Contributions: TypeAlias = csr_array | np.ndarray

BLOCK = 4096
"""Incidences taken at a time, few enough to stay in cache."""


@dataclass(frozen=True)
class Importance:
    """One modality's contributions, summed up for each column."""

    people: np.ndarray
    """How many have the code, or a call at the SNP."""
    effect: np.ndarray
    """For a code, the mean contribution among those people. For a SNP, the slope on the number of risk alleles."""
    magnitude: np.ndarray
    """The mean absolute contribution among everyone."""


@dataclass(frozen=True)
class _Traced(Incidence):
    """An incidence that keeps both sides of each of its products."""

    products: list[tuple[Tensor, Tensor]]

    def __matmul__(self, values: Tensor) -> Tensor:
        sums = self.multiply(values.detach()).requires_grad_()
        self.products.append((values.detach(), sums))
        return sums


def attribute(model: Model, people: People, backend: Backend) -> dict[str, Contributions]:
    """Each person's contributions, by modality."""
    parts = [_attribute_chunk(model, chunk, backend) for chunk in chunks(people)]
    return {
        name: (np.vstack if isinstance(matrix, Genotypes) else sparse.vstack)([part[name] for part in parts])
        for name, matrix in people.items()
    }


def importance(model: Model, people: People, backend: Backend) -> dict[str, Importance]:
    """Each column's importance, by modality. Only one chunk's contributions are held at a time."""
    moments: dict[str, list[list[np.ndarray]]] = {name: [] for name in people}
    for chunk in chunks(people):
        for name, amounts in _attribute_chunk(model, chunk, backend).items():
            moments[name].append(_moments(chunk[name], amounts))
    return {name: _summarise(np.sum(parts, axis=0), count(people)) for name, parts in moments.items()}


def _attribute_chunk(model: Model, people: People, backend: Backend) -> dict[str, Contributions]:
    found = zip(people, _sensitivities(model, incidences(people, backend)), model.network.encoders, strict=True)
    return {name: _contributions(people[name], *pair, encoder.degrees.float()) for name, pair, encoder in found}


def _sensitivities(model: Model, people: Sequence[Incidence]) -> list[tuple[Tensor, Tensor]]:
    """For each modality G and V, such that G V' is the derivative of each person's log odds by each incidence."""
    traced = [_Traced(one.multiply, one.multiply_transposed, one.shape, one.device, []) for one in people]
    with torch.enable_grad():
        total = model(traced).sum()
    result = []
    for one in traced:
        values, sums = zip(*one.products, strict=True)
        gradients = torch.autograd.grad(total, sums, retain_graph=True, materialize_grads=True)
        result.append((torch.cat(gradients, dim=1).float(), torch.cat(values, dim=1).float()))
    return result


def _contributions(matrix: Matrix, gradients: Tensor, values: Tensor, degrees: Tensor) -> Contributions:
    """Against not having the code; or against the SNP's genotypes in the graph, whose nodes have these `degrees`."""
    if not isinstance(matrix, Genotypes):
        rows, columns = (torch.as_tensor(index, device=values.device) for index in matrix.nonzero())
        blocks = zip(rows.split(BLOCK), columns.split(BLOCK), strict=True)
        amounts = (
            torch.cat([torch.linalg.vecdot(gradients[row], values[column]) for row, column in blocks]).cpu().numpy()
        )
        return csr_array((amounts, matrix.indices, matrix.indptr), shape=matrix.shape)
    by_snp = values.unflatten(0, (-1, GENOTYPES_PER_SNP))
    shares = torch.nn.functional.normalize(degrees.view(-1, GENOTYPES_PER_SNP, 1), p=1, dim=1)
    centred = (by_snp - (shares * by_snp).sum(dim=1, keepdim=True)).flatten(0, 1)
    by_genotype = (gradients @ centred.T).unflatten(1, (-1, GENOTYPES_PER_SNP)).cpu().numpy()
    own = np.take_along_axis(by_genotype, matrix.counts[:, :, None], axis=2)[:, :, 0]
    return own * (matrix.counts != MISSING_CALL)


def _summarise(moments: np.ndarray, people: int) -> Importance:
    present, total, absolute, *by_dose = moments
    effect = total / present.clip(1)
    if by_dose:
        doses, squares, products = by_dose
        effect = (products - doses * effect) / (squares - doses**2 / present.clip(1)).clip(1e-9)
    return Importance(present.astype(np.int64), effect, absolute / max(people, 1))


def _moments(matrix: Matrix, amounts: Contributions) -> list[np.ndarray]:
    if not isinstance(matrix, Genotypes):
        return [term.sum(axis=0, dtype=np.float64) for term in (matrix, amounts, abs(amounts))]
    doses = matrix.counts.clip(0)
    terms: tuple[np.ndarray, ...] = (
        matrix.counts != MISSING_CALL,
        amounts,
        abs(amounts),
        doses,
        doses**2,
        doses * amounts,
    )
    return [term.sum(axis=0, dtype=np.float64) for term in terms]
