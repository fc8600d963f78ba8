"""The stored study as matrices, the same for the hypergraph and for every baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from omop_t2d.cohort.tables import CODE_FEATURE, STUDY_MEMBER
from omop_t2d.errors import UnsupportedError
from omop_t2d.genetics.stored import Calls, read_calls
from omop_t2d.genetics.tables import GENOTYPE
from omop_t2d.incidence import MISSING_CALL, Genotypes, code_matrix
from omop_t2d.settings import Settings
from omop_t2d.stage import Results

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Dataset:
    """People in order of id, with a row each in every matrix."""

    people: pl.DataFrame
    """`person_id`, `is_case`, `match_set` and `split`; the last two are null for a case without a match."""
    concept_ids: pl.Series
    codes: csr_array
    snps: pl.DataFrame | None
    genotypes: Genotypes | None

    @property
    def modalities(self) -> tuple[str, ...]:
        """The modalities that the data supports, the fullest last."""
        return ("ehr",) if self.genotypes is None else ("ehr", "gene", "ehr+gene")

    @property
    def labels(self) -> np.ndarray:
        return self.people["is_case"].cast(pl.Int64).to_numpy()

    def rows(self, *splits: str) -> np.ndarray:
        """The rows of the named splits, or of the whole matched study."""
        return self.people["split"].is_in(splits or SPLITS).fill_null(False).arg_true().cast(pl.Int64).to_numpy()

    def inputs(self, modality: str, rows: np.ndarray) -> dict[str, Any]:
        """The matrices of a modality such as `ehr+gene`, by layer name."""
        layers: dict[str, Any] = {"ehr": self.codes, "gene": self.genotypes}
        return {name: layers[name][rows] for name in modality.split("+")}


def load_dataset(results: Results, settings: Settings) -> Dataset:
    """Read the matched study and the unmatched cases, or say why there is nothing to learn from."""
    members = results.read(STUDY_MEMBER, "person_id", "is_case", "match_set", "split")
    _require_enough(members, settings.model.min_cases)
    features = results.read(CODE_FEATURE, "person_id", "concept_id")
    unmatched = features.select(pl.col("person_id").unique(), is_case=True).join(members, on="person_id", how="anti")
    people = pl.concat([members, unmatched], how="diagonal").sort("person_id")

    in_graph = members.filter(split="train") if settings.model.graph == "training" else members
    concept_ids = _vocabulary(features.join(in_graph, on="person_id", how="semi"), settings.model.min_people_per_code)
    codes = code_matrix(features, people["person_id"], concept_ids)
    if not results.has(GENOTYPE):
        return Dataset(people, concept_ids, codes, None, None)
    calls = read_calls(results)
    return Dataset(people, concept_ids, codes, calls.snps, align_genotypes(calls, people["person_id"]))


def align_genotypes(calls: Calls, person_ids: pl.Series) -> Genotypes:
    """The calls in the order of `person_ids`. Someone who was not genotyped has every call missing."""
    counts = np.full((len(person_ids), calls.counts.shape[1]), MISSING_CALL, np.int8)
    _, wanted, stored = np.intersect1d(person_ids.to_numpy(), calls.person_ids, return_indices=True)
    counts[wanted] = calls.counts[stored]
    return Genotypes(counts)


def _require_enough(members: pl.DataFrame, min_cases: int) -> None:
    cases = members.filter("is_case")
    if cases.height < min_cases:
        raise UnsupportedError(
            f"There are too few matched cases to train on: fewer than {min_cases} (the setting model.min_cases)."
        )
    if cases["split"].n_unique() < len(SPLITS):
        raise UnsupportedError("There are too few matched cases to train on: one of the three splits is empty.")


def _vocabulary(features: pl.DataFrame, min_people: int) -> pl.Series:
    concept_ids = features["concept_id"].value_counts().filter(pl.col("count") >= min_people)["concept_id"].sort()
    if concept_ids.is_empty():
        raise UnsupportedError(
            f"No code is shared by {min_people} people in the feature window (the setting model.min_people_per_code). "
            "Extract more of the event tables than the diabetes concepts."
        )
    return concept_ids
