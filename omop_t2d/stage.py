"""What a stage is given and what it gives back. A stage never writes to the store: `Study` commits its outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from omop_t2d.settings import Resources, Settings
from omop_t2d.store import Table


class Results(Protocol):
    """The tables of earlier stages."""

    def has(self, table: Table) -> bool:
        """Whether some stage has written `table`."""

    def read(self, table: Table, *columns: str) -> pl.DataFrame:
        """The table's rows in the order they were written: the named columns, or all."""


@dataclass(frozen=True)
class Context:
    """What every stage is given."""

    settings: Settings
    resources: Resources
    results: Results
    folder: Path
    """An empty folder. What the stage leaves in it moves into the results folder when its tables are committed."""


@dataclass(frozen=True)
class Outcome:
    """What every stage gives back."""

    tables: Mapping[Table, pl.DataFrame]
    findings: Sequence[str]
    """A few plain sentences on what was found, for the terminal and the manifest."""

    @classmethod
    def joined(cls, parts: Sequence["Outcome"]) -> "Outcome":
        """The tables and findings of all the parts."""
        tables = {table: frame for part in parts for table, frame in part.tables.items()}
        return cls(tables, [finding for part in parts for finding in part.findings])
