"""The saved model: a folder of JSON, safetensors and Parquet. It holds nothing on any one person, and runs no code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from omop_t2d.errors import DataError, UsageError
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.incidence import MISSING_CALL, Genotypes
from omop_t2d.settings import Resources, Settings
from omop_t2d.stage import Outcome
from omop_t2d.study_digest import StudyDigest
from omop_t2d.subtypes.model import SubtypeModel
from omop_t2d.subtypes.replication import replication

FORMAT_VERSION = 1
FOLDER = "model"
"""The model's place in the results folder."""
GENETICS = "genetics"
"""The place in the model of what `genetics.frozen` writes."""
_INDEX, _ABOUT, _SIGNATURES = "model.json", "about.json", "subtypes.safetensors"

Modality = Literal["ehr", "gene", "ehr+gene"]


class SavedSubtypes(BaseModel):
    """How the subtypes were formed and numbered."""

    basis: str
    """The modality that formed them."""
    order: list[int]
    """The fitted clusters, from subtype 1 onwards."""
    shares: list[float]
    verdict: str


class _About(BaseModel):
    settings: dict[str, Any]
    modalities: list[Modality]
    subtypes: SavedSubtypes
    concept_ids: list[int]
    rsids: list[str]
    trained_on: StudyDigest


@dataclass(frozen=True)
class SavedModel:
    """What it takes to give a risk and a subtype to people of any extract.

    `codes` is a 0/1 matrix with a column for each of `concept_ids`, and `genotypes` has one for each of `rsids`.
    """

    settings: Settings
    concept_ids: pl.Series
    rsids: pl.Series
    """Empty if the model was trained without genotypes."""
    classifiers: Mapping[str, HypergraphClassifier]
    """By modality, the fullest last."""
    subtypes: SavedSubtypes
    signatures: SubtypeModel | None
    """None if there are no subtypes."""
    trained_on: StudyDigest

    def risk(self, codes: csr_array, genotypes: Genotypes | None = None, *, modality: str | None = None) -> np.ndarray:
        """The probability of being a case in a matched sample; by default from the fullest modality at hand."""
        modality = modality or ("ehr" if genotypes is None else list(self.classifiers)[-1])
        return self.classifiers[modality].predict_proba(self._inputs(modality, codes, genotypes))[:, 1]

    def subtype_probabilities(self, codes: csr_array, genotypes: Genotypes | None = None) -> np.ndarray:
        """People by subtypes, subtype 1 first."""
        if self.signatures is None:
            return np.ones((codes.shape[0], 1))
        if self.settings.subtypes.method == "embedding":
            inputs = self._inputs(self.subtypes.basis, codes, genotypes)
            return self.classifiers[self.subtypes.basis].predict_clusters(inputs)[:, self.subtypes.order]
        counts = None if genotypes is None else genotypes.counts
        return self.signatures.probabilities(codes, counts)[:, self.subtypes.order]

    def replication(self, cases: csr_array, controls: csr_array, case_genotypes: Genotypes | None = None) -> Outcome:
        """The tables and the finding on whether the subtypes replicate in these people."""
        labels, points = self.subtype_probabilities(cases, case_genotypes).argmax(axis=1), None
        if self.settings.subtypes.method == "embedding":
            basis = self.subtypes.basis
            points = self.classifiers[basis].embed(self._inputs(basis, cases, case_genotypes))
        shares = np.array(self.subtypes.shares)
        return replication(self.signatures, shares, cases, controls, labels, points=points, seed=self.settings.seed)

    def _inputs(self, modality: str, codes: csr_array, genotypes: Genotypes | None) -> dict[str, Any]:
        if genotypes is None:
            genotypes = Genotypes(np.full((codes.shape[0], len(self.rsids)), MISSING_CALL, np.int8))
        return {name: codes if name == "ehr" else genotypes for name in modality.split("+")}

    def save(self, folder: Path) -> None:
        """Write the model into `folder`, and last an index of every file that is then in it."""
        for modality, classifier in self.classifiers.items():
            classifier.save(folder / modality)
        if self.signatures is not None:
            arrays = {name: array.copy() for name, array in vars(self.signatures).items() if array is not None}
            save_file(arrays, folder / _SIGNATURES)
        about: dict[str, Any] = {
            "settings": self.settings.model_dump(mode="json"),
            "modalities": list(self.classifiers),
        }
        about |= {"subtypes": self.subtypes, "concept_ids": list(self.concept_ids), "rsids": list(self.rsids)}
        about["trained_on"] = self.trained_on
        (folder / _ABOUT).write_text(_About.model_validate(about).model_dump_json(), encoding="utf-8")
        files = {name: _digest(path) for name, path in _files(folder).items() if name != _INDEX}
        (folder / _INDEX).write_text(json.dumps({"format_version": FORMAT_VERSION, "sha256": files}, indent=1))

    @classmethod
    def load(cls, folder: Path, resources: Resources | None = None) -> Self:
        """Read a model folder, or the results folder that holds one."""
        folder, resources = find_model(Path(folder)), resources or Resources()
        try:
            _verify(folder)
            about = _About.model_validate_json((folder / _ABOUT).read_bytes())
            on = {"device": resources.device, "kernels": resources.kernels}
            return cls(
                Settings.model_validate(about.settings),
                pl.Series("concept_id", about.concept_ids, pl.Int64),
                pl.Series("rsid", about.rsids, pl.String),
                {modality: HypergraphClassifier.load(folder / modality, **on) for modality in about.modalities},
                about.subtypes,
                SubtypeModel(**load_file(folder / _SIGNATURES)) if len(about.subtypes.order) > 1 else None,
                about.trained_on,
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
            raise _damaged(folder, "its files cannot be read as a model") from error


def find_model(folder: Path) -> Path:
    """`folder` if it is a model, or the model in it if it is a results folder."""
    for place in (folder, folder / FOLDER):
        if (place / _INDEX).is_file():
            return place
    raise UsageError(
        f"{folder} is not a saved model: it has no {_INDEX}. Give the `{FOLDER}` folder that `train` wrote."
    )


def _verify(folder: Path) -> None:
    index = json.loads((folder / _INDEX).read_bytes())
    if index["format_version"] > FORMAT_VERSION:
        raise DataError(
            f"The model in {folder} has format version {index['format_version']}, and this omop-t2d reads up to "
            f"version {FORMAT_VERSION}. Upgrade omop-t2d."
        )
    present = _files(folder)
    for name, digest in index["sha256"].items():
        if name not in present:
            raise _damaged(folder, f"{name} is missing")
        if _digest(present[name]) != digest:
            raise _damaged(folder, f"{name} has changed since it was written")


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(folder: Path, reason: str) -> DataError:
    return DataError(f"The model in {folder} is damaged: {reason}. Copy the whole folder again, or run `train` again.")
