"""The additive path: a weight for each code, SNP and conjunction of codes, and a curve in the length of the record.

Attention takes a weighted mean of a person's nodes, so it cannot count them. This path does.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from omop_t2d.hypergraph.conjunctions import Conjunction, carriers, leading_pairs, screen
from omop_t2d.hypergraph.modalities import GENOTYPES_PER_SNP, People, factors
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.hypergraph.shrinkage import Group, Regression
from omop_t2d.incidence import Genotypes

KNOT_QUANTILES = (0, 0.2, 0.5, 0.8)
LENGTH_SCALE = 3
"""Puts the slopes in log length on the scale of a code's weight."""
SCREENING_ROUNDS = 4
NEGLIGIBLE_WEIGHT = 1e-3


class Terms(nn.Module):
    """One modality's share of the additive log odds.

    `members` is 0/1, the codes named in `involved` by the conjunctions. Genotypes have only `node_weights`.
    """

    node_weights: Tensor
    knots: Tensor
    slopes: Tensor
    involved: Tensor
    members: Tensor
    conjunction_weights: Tensor

    def __init__(self, node_weights: Tensor, **others: Tensor) -> None:
        super().__init__()
        self.register_buffer("node_weights", node_weights)
        for name in ("knots", "slopes", "conjunction_weights"):
            self.register_buffer(name, others.get(name, torch.zeros(0)))
        self.register_buffer("involved", others.get("involved", torch.zeros(0, dtype=torch.int64)))
        self.register_buffer("members", others.get("members", torch.zeros(0, 0)))

    def forward(self, people: Incidence) -> Tensor:
        # All is read through one product, so that attributions see every term.
        picks = torch.arange(len(self.node_weights), device=people.device)[:, None] == self.involved
        sums = people @ torch.column_stack([self.node_weights, torch.ones_like(self.node_weights), picks])
        complete = (sums[:, 2:] @ self.members - (self.members.sum(dim=0) - 1)).relu()
        return sums[:, 0] + _hinges(sums[:, 1:2], self.knots) @ self.slopes + complete @ self.conjunction_weights


def fit_additive(people: People, labels: np.ndarray, backend: Backend) -> tuple[list[Terms], float]:
    """Each modality's terms, and the intercept."""
    parts = [
        _GenotypePart(matrix, backend) if isinstance(matrix, Genotypes) else _CodePart(matrix, backend)
        for matrix in people.values()
    ]
    regression = Regression([group for part in parts for group in part.groups], labels)
    regression.refine(8)
    for part in parts:
        if isinstance(part, _CodePart):
            part.add_conjunctions(regression)
    return [part.terms() for part in parts], regression.intercept


class _GenotypePart:
    """A weight for each risk allele. Doses are centred, so a missing call, which has no node, counts as the mean."""

    def __init__(self, genotypes: Genotypes, backend: Backend) -> None:
        incidence = backend.incidence(factors(genotypes))
        people = incidence.T.row_sums().view(-1, GENOTYPES_PER_SNP)
        alleles = torch.arange(GENOTYPES_PER_SNP, dtype=torch.float32, device=backend.device)
        self.doses = alleles - (people @ alleles / people.sum(dim=1).clamp_min(1))[:, None]
        self.groups = [Group(_by_snp(incidence, self.doses), _by_snp(incidence, self.doses**2))]

    def terms(self) -> Terms:
        return Terms((self.doses.cpu() * _tensor(self.groups[0].weights)[:, None]).flatten())


class _CodePart:
    def __init__(self, codes: csr_array, backend: Backend) -> None:
        self.codes, self.backend = codes.tocsc(), backend
        incidence = backend.incidence([codes])
        lengths = incidence.row_sums()
        self.knots = lengths.log1p().quantile(lengths.new_tensor(KNOT_QUANTILES))
        curve = _hinges(lengths, self.knots)
        self.groups = [Group(incidence), Group(curve, curve**2)]
        self.conjunctions: list[Conjunction] = []

    def add_conjunctions(self, regression: Regression) -> None:
        """First those that stand out, round by round so that they can grow; then the leading codes' pairs."""
        pairs = leading_pairs(self.codes, self.groups[0].weights)
        for _ in range(SCREENING_ROUNDS):
            found = screen(self.codes, self.conjunctions, regression.labels, regression.left_out, self.backend.device)
            if not found:
                break
            # Having been picked for their size, these would mislead a learned prior.
            self._add(found, regression, variance=1.0, rounds=3)
        if pairs := [pair for pair in pairs if pair not in self.conjunctions]:
            self._add(pairs, regression, variance=None, rounds=6)

    def terms(self) -> Terms:
        codes, curve, *joint = (group.weights for group in self.groups)
        weights = np.concatenate([[], *joint])
        matter = abs(weights) > NEGLIGIBLE_WEIGHT
        kept = [one for one, keep in zip(self.conjunctions, matter, strict=True) if keep]
        involved = sorted(frozenset().union(*kept))
        return Terms(
            _tensor(codes),
            knots=self.knots,
            slopes=_tensor(curve),
            involved=torch.tensor(involved, dtype=torch.int64),
            members=_tensor([[code in one for one in kept] for code in involved]).view(len(involved), len(kept)),
            conjunction_weights=_tensor(weights[matter]),
        )

    def _add(self, new: list[Conjunction], regression: Regression, *, variance: float | None, rounds: int) -> None:
        group = Group(self.backend.incidence([carriers(self.codes, new).T]).T, variance=variance)
        self.conjunctions += new
        self.groups.append(group)
        regression.groups.append(group)
        regression.refine(rounds)


def _by_snp(incidence: Incidence, values: Tensor) -> Incidence:
    """People by SNPs, holding the value of each person's genotype."""
    return Incidence(
        lambda weights: incidence.multiply((values * weights).view(-1, 1)),
        lambda people: (incidence.multiply_transposed(people).view_as(values) * values).sum(dim=1, keepdim=True),
        (incidence.shape[0], len(values)),
        incidence.device,
    )


def _hinges(lengths: Tensor, knots: Tensor) -> Tensor:
    return LENGTH_SCALE * (lengths.log1p() - knots).relu()


def _tensor(values: np.ndarray | Sequence[Sequence[bool]]) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)
