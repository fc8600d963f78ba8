"""Finding subtypes in a study, with the refits that choose their number and test them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from omop_t2d.progress import track
from omop_t2d.subtypes.coclustering import Coclustering, characterise, cocluster, departures, k_means
from omop_t2d.subtypes.contrast import Contrast
from omop_t2d.subtypes.model import SubtypeModel
from omop_t2d.subtypes.separation import Separation, median_separation, separation
from omop_t2d.subtypes.signatures import Alleles

RESAMPLED = 2 / 3
"""The share of people in a refit: about as many as a bootstrap draws. The rest test its signatures."""
MOST_PEOPLE = 30_000
"""Subtypes are learned from a sample of at most this many cases, and as many controls."""
FEWEST_PEOPLE = 40
"""Fewer cases or controls than this leave too few for the refits."""


def rows_to_learn_from(codes: csr_array, *, seed: int) -> np.ndarray:
    """The rows that have a code, in order; a sample of them if there are more than `MOST_PEOPLE`."""
    return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(codes.indptr)))[:MOST_PEOPLE])


@dataclass(frozen=True)
class Refits:
    """The subtypes of the same cases in each refit, and how the refits' signatures fared in people left out."""

    by_seed: Sequence[np.ndarray]
    by_resample: Sequence[np.ndarray]
    separation: Separation


@dataclass(frozen=True)
class _Resample:
    seed: int
    kept_cases: np.ndarray
    kept_controls: np.ndarray
    contrast: Contrast


class Discovery:
    """Cases and controls, as 0/1 matrices of people by codes, ready to be divided and redivided.

    >>> from omop_t2d.synthetic.matrices import subtype_world
    >>> world = subtype_world(1500, shares=(0.5, 0.3, 0.2), comorbidity="strong")
    >>> discovery = Discovery(world.codes[world.labels == 1], world.codes[world.labels == 0], runs=3)
    >>> supported_count(discovery.evidence_by_count(most=4))
    3
    """

    def __init__(self, cases: csr_array, controls: csr_array, *, runs: int = 10, seed: int = 0) -> None:
        self.cases, self.controls, self.seed = cases, controls, seed
        self.contrast = Contrast.of(cases, controls, seed=seed)
        self._seeds: list[int] = np.random.default_rng(seed).integers(2**31, size=runs).tolist()

    def evidence_by_count(self, most: int) -> dict[int, Separation]:
        """The separation that each number of subtypes from 2 to `most` reaches, on codes alone."""
        found: dict[int, list[Separation]] = {count: [] for count in range(2, most + 1)}
        for one in track(self._resamples, "Choosing the number of subtypes"):
            start = departures(one.contrast, most, seed=one.seed)
            for count, tests in found.items():
                tests.append(self._test(cocluster(one.contrast, count, start=start, seed=one.seed).model, one))
        return {count: median_separation(tests) for count, tests in found.items()}

    def fit(self, count: int, alleles: Alleles | None = None) -> Coclustering:
        """The subtypes of all the cases."""
        return cocluster(self.contrast, count, alleles=alleles, seed=self.seed)

    def refit(self, count: int, alleles: Alleles | None = None) -> Refits:
        """Repeat `fit` from other starts, and from scratch on resampled cases and controls."""
        by_seed, by_resample, tests = [], [], []
        for one in track(self._resamples, "Testing the subtypes"):
            by_seed.append(cocluster(self.contrast, count, alleles=alleles, seed=one.seed).labels)
            kept = None if alleles is None else alleles[one.kept_cases]
            model = cocluster(one.contrast, count, alleles=kept, seed=one.seed).model
            by_resample.append(
                model.probabilities(self.cases, None if alleles is None else alleles.counts).argmax(axis=1)
            )
            tests.append(self._test(model, one))
        return Refits(by_seed, by_resample, median_separation(tests))

    def refit_embedding(
        self, labels: np.ndarray, points: np.ndarray, count: int, others: Sequence[np.ndarray]
    ) -> Refits:
        """The same for `labels` that cluster the cases' embeddings, `points`, which are too costly to learn again.

        `others` are the labels from networks trained with other seeds; without any, k-means is restarted on `points`.
        A resample is clustered by k-means. The embeddings saw every case, so these tests are lenient.
        """
        by_seed = others or [k_means(points, count, seed=seed).labels_ for seed in self._seeds]
        by_resample = [k_means(points[one.kept_cases], count, seed=one.seed).predict(points) for one in self._resamples]
        tests = [
            self._test(characterise(one.contrast, labels[one.kept_cases], count).model, one) for one in self._resamples
        ]
        return Refits(by_seed, by_resample, median_separation(tests))

    @cached_property
    def _resamples(self) -> list[_Resample]:
        return [self._resample(seed) for seed in track(self._seeds, "Resampling")]

    def _resample(self, seed: int) -> _Resample:
        rng = np.random.default_rng(seed)
        cases, controls = (rng.permutation(n) < RESAMPLED * n for n in (self.cases.shape[0], self.controls.shape[0]))
        return _Resample(seed, cases, controls, Contrast.of(self.cases[cases], self.controls[controls], seed=seed))

    def _test(self, model: SubtypeModel, resample: _Resample) -> Separation:
        return separation(model, self.cases[~resample.kept_cases], self.controls[~resample.kept_controls])


def supported_count(evidence: dict[int, Separation]) -> int:
    """The largest number of subtypes that beat the null and are all distinct, or 1."""
    return max((count for count, one in evidence.items() if one.supported), default=1)
