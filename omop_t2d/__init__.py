"""From an OMOP CDM extract to a matched type 2 diabetes cohort, a hypergraph risk model and tested subtypes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from omop_t2d.errors import DataError, OmopT2dError, UnsupportedError, UsageError

if TYPE_CHECKING:
    from omop_t2d.hypergraph.classifier import HypergraphClassifier
    from omop_t2d.incidence import Genotypes
    from omop_t2d.study import Study

__all__ = ["DataError", "Genotypes", "HypergraphClassifier", "OmopT2dError", "Study", "UnsupportedError", "UsageError"]

# Imported on first use, so that `--help` waits for no library.
_HOMES = {"Genotypes": "incidence", "HypergraphClassifier": "hypergraph.classifier", "Study": "study"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
