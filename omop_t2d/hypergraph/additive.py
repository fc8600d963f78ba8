"""The additive path: a weight for each code, SNP and conjunction of codes, and a curve in the length of the record.

Attention takes a weighted mean of a person's nodes, so it cannot count them. This path does.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csc_array, csr_array
from torch import Tensor, nn

from omop_t2d.hypergraph.conjunctions import Conjunction, carriers, screen
from omop_t2d.hypergraph.modalities import GENOTYPES_PER_SNP, People, factors
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.hypergraph.shrinkage import Group, Regression
from omop_t2d.incidence import Genotypes

KNOT_QUANTILES = (0, 0.2, 0.5, 0.8)
LENGTH_SCALE = 3
"""Puts the slopes in log length on the scale of a code's weight."""
BURDEN_SCALE = 0.03
"""The usual log odds ratio of a common risk allele."""
SCREENING_ROUNDS = 4
LEADING_CODES = 64
FEWEST_PEOPLE = 5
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
            part.add_leading_pairs(regression)
    terms = [part.terms().to(backend.device) for part in parts]
    # Each part centres its columns in its own way; this makes up for all of them.
    total = sum(one(part.incidence).mean().item() for one, part in zip(terms, parts, strict=True))
    return terms, regression.level - total


class _GenotypePart:
    """A weight for each SNP's risk allele, and one that they share, since risk alleles mostly raise risk.

    Doses are centred, so a missing call, which has no node, counts as the mean.
    """

    def __init__(self, genotypes: Genotypes, backend: Backend) -> None:
        self.incidence = incidence = backend.incidence(factors(genotypes))
        people = incidence.T.row_sums().view(-1, GENOTYPES_PER_SNP)
        alleles = torch.arange(GENOTYPES_PER_SNP, dtype=torch.float32, device=backend.device)
        self.doses = alleles - (people @ alleles / people.sum(dim=1).clamp_min(1))[:, None]
        by_snp = _by_snp(incidence, self.doses)
        burden = by_snp.row_sums() * BURDEN_SCALE
        self.groups = [Group(by_snp, _by_snp(incidence, self.doses**2)), Group(burden, burden**2, variance=1.0)]

    def terms(self) -> Terms:
        own, shared = (group.weights for group in self.groups)
        return Terms((self.doses.cpu() * _tensor(own + shared * BURDEN_SCALE)[:, None]).flatten())


class _CodePart:
    def __init__(self, codes: csr_array, backend: Backend) -> None:
        self.codes, self.backend, self.incidence = codes.tocsc(), backend, backend.incidence([codes])
        lengths = self.incidence.row_sums()
        self.knots = lengths.log1p().quantile(lengths.new_tensor(KNOT_QUANTILES))
        curve = _hinges(lengths, self.knots)
        self.groups = [Group(self.incidence), Group(curve, curve**2)]
        self.joint: list[tuple[list[Conjunction], Group]] = []
        self.pairs: _Pairs | None = None

    def add_conjunctions(self, regression: Regression) -> None:
        """Those that stand out, round by round so that they can grow."""
        known: list[Conjunction] = []
        for _ in range(SCREENING_ROUNDS):
            found = screen(self.codes, known, regression.labels, regression.left_out, self.backend.device)
            if not found:
                return
            # Having been picked for their size, these would mislead a learned prior.
            group = Group(self.backend.incidence([carriers(self.codes, found).T]).T, variance=1.0)
            known += found
            self.joint.append((found, group))
            regression.add(group, rounds=3)

    def add_leading_pairs(self, regression: Regression) -> None:
        """All pairs of the codes that explain most alone. Too faint to be found singly, they may still add up."""
        weights, shares = self.groups[0].weights, self.groups[0].means
        leading = np.argsort(-(weights**2) * shares * (1 - shares), kind="stable")[:LEADING_CODES]
        self.pairs = _Pairs.among(self.codes, leading, self.backend.device)
        if self.pairs is not None:
            regression.add(self.pairs.group, rounds=5)

    def terms(self) -> Terms:
        codes, curve = (group.weights.copy() for group in self.groups)
        joint: defaultdict[Conjunction, float] = defaultdict(float)
        for found, group in self.joint:
            joint.update(zip(found, group.weights, strict=True))
        if self.pairs is not None:
            # Multiplied out, a centred product is a conjunction less a part of each of its codes.
            shares = self.groups[0].means
            for one, other, weight in zip(self.pairs.first, self.pairs.second, self.pairs.group.weights, strict=True):
                if abs(weight) > NEGLIGIBLE_WEIGHT:
                    joint[frozenset({one, other})] += weight
                    codes[[one, other]] -= weight * shares[[other, one]]
        involved = sorted(frozenset().union(*joint))
        return Terms(
            _tensor(codes),
            knots=self.knots,
            slopes=_tensor(curve),
            involved=torch.tensor(involved, dtype=torch.int64),
            members=_tensor([[code in one for one in joint] for code in involved]).view(len(involved), len(joint)),
            conjunction_weights=_tensor(np.array(list(joint.values()))),
        )


@dataclass(frozen=True)
class _Pairs:
    """Products of two codes, centred so that they cannot stand in for the codes' own weights."""

    first: list[int]
    second: list[int]
    group: Group

    @classmethod
    def among(cls, codes: csc_array, chosen: np.ndarray, device: torch.device) -> "_Pairs | None":
        present = torch.as_tensor(codes[:, chosen].toarray(order="C"), dtype=torch.float32, device=device)
        first, second = ((present.T @ present).triu(1) >= FEWEST_PEOPLE).nonzero(as_tuple=True)
        if not len(first):
            return None
        centred = present - present.mean(dim=0)
        group = Group(_products(centred, first, second), _products(centred**2, first, second))
        return cls(chosen[first.cpu().numpy()].tolist(), chosen[second.cpu().numpy()].tolist(), group)


def _products(columns: Tensor, first: Tensor, second: Tensor) -> Incidence:
    """People by pairs of `columns`, holding their products, as a quadratic form."""

    def multiply(weights: Tensor) -> Tensor:
        form = columns.new_zeros(columns.shape[1], columns.shape[1]).index_put_((first, second), weights[:, 0])
        return torch.linalg.vecdot(columns @ form, columns)[:, None]

    def multiply_transposed(people: Tensor) -> Tensor:
        return (columns.T @ (columns * people))[first, second, None]

    return Incidence(multiply, multiply_transposed, (len(columns), len(first)), columns.device)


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
