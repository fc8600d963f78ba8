"""The record of how each stage's results were made."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self

import polars as pl

from omop_t2d.store.table import Table

FORMAT_VERSION = 1

MANIFEST = Table(
    "manifest",
    "How each stage's results were made, in the order the stages ran.",
    {
        "stage": ("VARCHAR", "The command."),
        "status": ("VARCHAR", "done, or skipped where the data could not support the stage."),
        "findings": ("VARCHAR[]", "What the stage said it found, or why it was skipped."),
        "protocol": ("VARCHAR", "recommended or paper."),
        "seed": ("BIGINT", "Seed of every random choice."),
        "settings": ("VARCHAR", "Every setting that the stage used, as JSON."),
        "choices": ("VARCHAR", "The settings that the user chose, as JSON. Later stages take them up."),
        "inputs": ("VARCHAR", "The paths and fingerprints of the input files, as JSON."),
        "sql_version": ("VARCHAR", "Version of the clinical rules."),
        "sql_hash": ("VARCHAR", "Hash of the files of the clinical rules."),
        "package_versions": ("VARCHAR", "Versions of omop-t2d and of its libraries, as JSON."),
        "fingerprint": ("VARCHAR", "Hash of all that decides the results. run keeps a stage while this is unchanged."),
        "depends_on": ("VARCHAR[]", "The stages whose results it uses. Running one of them removes this one."),
        "tables": ("VARCHAR[]", "The tables it wrote."),
        "files": ("VARCHAR[]", "The files it wrote, relative to the results folder."),
        "run_id": ("VARCHAR", "Identifies this run of the stage."),
        "finished_at": ("TIMESTAMP", "When it finished, in UTC."),
        "seconds": ("DOUBLE", "Time taken."),
        "format_version": ("INTEGER", "Format of the results folder."),
    },
)

_JSON_COLUMNS = ("settings", "choices", "inputs", "package_versions")


@dataclass(frozen=True)
class Entry:
    """A row of the manifest."""

    stage: str
    protocol: str
    seed: int
    settings: dict[str, Any]
    choices: dict[str, Any]
    inputs: dict[str, Any]
    sql_version: str
    sql_hash: str
    package_versions: dict[str, str]
    fingerprint: str
    depends_on: list[str]
    run_id: str
    status: Literal["done", "skipped"] = "done"
    findings: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    finished_at: datetime | None = None
    seconds: float = 0.0
    format_version: int = FORMAT_VERSION

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        return cls(**row | {name: json.loads(row[name]) for name in _JSON_COLUMNS})

    def finished(self, findings: Sequence[str], *, seconds: float) -> Self:
        now = datetime.now(UTC).replace(tzinfo=None)
        return replace(self, findings=list(findings), seconds=seconds, finished_at=now)

    def to_row(self) -> dict[str, Any]:
        return asdict(self) | {name: json.dumps(getattr(self, name), sort_keys=True) for name in _JSON_COLUMNS}


def read_entries(manifest: pl.DataFrame) -> dict[str, Entry]:
    """The rows of the manifest by stage, oldest first."""
    return {row["stage"]: Entry.from_row(row) for row in manifest.iter_rows(named=True)}
