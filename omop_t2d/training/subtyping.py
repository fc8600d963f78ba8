"""Forming a study's subtypes by the chosen method, with the refits that test them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from omop_t2d.dataset import Dataset
from omop_t2d.genetics.scores import cluster_weights
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.incidence import MISSING_CALL
from omop_t2d.settings import Settings
from omop_t2d.subtypes.coclustering import characterise
from omop_t2d.subtypes.describe import by_size
from omop_t2d.subtypes.discovery import FEWEST_PEOPLE, Discovery, Refits, rows_to_learn_from, supported_count
from omop_t2d.subtypes.model import SubtypeModel
from omop_t2d.subtypes.node_clusters import embedded_clusters, marker_clusters
from omop_t2d.subtypes.separation import Separation
from omop_t2d.subtypes.signatures import Alleles

Classifiers = Mapping[str, Sequence[HypergraphClassifier]]
"""Each modality's repeats."""


@dataclass(frozen=True)
class Subtypes:
    """Subtypes as they are reported, numbered by size."""

    probabilities: np.ndarray
    """`Subtyping.placed` by subtypes."""
    order: np.ndarray
    """The fitted clusters, from subtype 1 onwards."""
    from_codes: np.ndarray
    """The labels of the same cases in subtypes that no SNP helped to form."""
    signatures: SubtypeModel | None = None
    refits: Refits | None = None
    """Of the cases in `Subtyping.cases`."""
    nodes: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """The clusters of each layer's columns."""


class Subtyping:
    """Who the subtypes are learned from, who is placed in them, and how many there are."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset, self._settings, self._seed = dataset, settings.subtypes, settings.seed
        study, is_case = dataset.rows(), dataset.labels == 1
        self.cases, self.controls = (
            rows[rows_to_learn_from(dataset.codes[rows], seed=self._seed)]
            for rows in (study[is_case[study]], study[~is_case[study]])
        )
        self.has_enough = min(len(self.cases), len(self.controls)) >= FEWEST_PEOPLE

    @cached_property
    def genotyped(self) -> np.ndarray:
        """Whether each person of the dataset has a call that may be used."""
        if self.dataset.genotypes is None or not self._settings.use_genotypes:
            return np.zeros(self.dataset.people.height, bool)
        return self.dataset.genotypes.counts.max(axis=1) > MISSING_CALL

    @property
    def basis(self) -> str:
        """The modality that forms the subtypes."""
        return "ehr+gene" if self.count > 1 and self.genotyped[self.cases].sum() >= FEWEST_PEOPLE else "ehr"

    def placed(self, with_features: pl.Series) -> np.ndarray:
        """The rows of the cases who have a code, even one outside the vocabulary, or a call that the subtypes use."""
        has_code = self.dataset.people["person_id"].is_in(with_features.implode()).to_numpy()
        return np.flatnonzero((self.dataset.labels == 1) & (has_code | (self.genotyped & (self.basis != "ehr"))))

    @cached_property
    def evidence(self) -> dict[int, Separation]:
        """For each number of subtypes, whether or not one was asked for."""
        return self._discovery.evidence_by_count(self._settings.most) if self.has_enough else {}

    @property
    def count(self) -> int:
        """The number of subtypes: 1 if there are none."""
        asked = self._settings.count
        return supported_count(self.evidence) if asked == "auto" or not self.has_enough else asked

    @property
    def embedded_clusters(self) -> int:
        """The number of deep embedded clusters that the classifiers must learn."""
        return self.count if self._settings.method == "embedding" and self.count > 1 else 0

    def form(self, placed: np.ndarray, classifiers: Classifiers) -> Subtypes:
        """The subtypes of the cases in the rows `placed`."""
        if self.count == 1:
            return Subtypes(np.ones((len(placed), 1)), np.zeros(1, int), np.zeros(len(placed), int))
        return self._by_embedding(placed, classifiers) if self.embedded_clusters else self._by_contrast(placed)

    @cached_property
    def _discovery(self) -> Discovery:
        codes = self.dataset.codes
        return Discovery(codes[self.cases], codes[self.controls], runs=self._settings.stability_runs, seed=self._seed)

    def _by_contrast(self, placed: np.ndarray) -> Subtypes:
        codes, snps, genotypes = self.dataset.codes[placed], self.dataset.snps, self.dataset.genotypes
        fit, alleles = self._discovery.fit(self.count), None
        probabilities = from_codes = fit.model.probabilities(codes)
        if self.basis != "ehr" and snps is not None and genotypes is not None:
            weights = cluster_weights(snps)[1]
            # The total is the sum of the clusters, so it stands in only where the panel has none.
            weights = weights[:, : max(weights.shape[1] - 1, 1)]
            alleles = Alleles.of(
                genotypes.counts[self.cases], genotypes.counts[self.controls], weights, seed=self._seed
            )
            fit = self._discovery.fit(self.count, alleles)
            probabilities = fit.model.probabilities(codes, genotypes.counts[placed])
        order = by_size(probabilities)
        layers = {"ehr": fit.codes, "gene": fit.snps}
        nodes = {name: marker_clusters(found, order) for name, found in layers.items() if found is not None}
        refits = self._discovery.refit(self.count, alleles)
        return Subtypes(probabilities[:, order], order, from_codes.argmax(axis=1), fit.model, refits, nodes)

    def _by_embedding(self, placed: np.ndarray, classifiers: Classifiers) -> Subtypes:
        first, *others = classifiers[self.basis]
        probabilities = first.predict_clusters(self.dataset.inputs(self.basis, placed))
        from_codes = classifiers["ehr"][0].predict_clusters(self.dataset.inputs("ehr", placed))
        cases = self.dataset.inputs(self.basis, self.cases)
        labels, *by_seed = (one.predict_clusters(cases).argmax(axis=1) for one in (first, *others))
        refits = self._discovery.refit_embedding(labels, first.embed(cases), self.count, by_seed)
        signatures = characterise(self._discovery.contrast, labels, self.count).model
        nodes = {name: embedded_clusters(first.node_clusters_[name], first.node_embeddings_[name]) for name in cases}
        order = by_size(probabilities)
        return Subtypes(probabilities[:, order], order, from_codes.argmax(axis=1), signatures, refits, nodes)
