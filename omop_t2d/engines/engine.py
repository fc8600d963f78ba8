"""What runs the SQL. Statements are written once, in DuckDB's dialect, and time is UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from omop_t2d.errors import DataError

DAMAGED = "it is damaged or cut short. Copy or export it again"
UNREADABLE = "unreadable value"
"""What a statement fails with, on purpose, at a value that it cannot convert."""


class ReadError(DataError):
    """A statement failed on its data. The engine's own message is withheld, since it may quote a row."""


@dataclass(frozen=True)
class TextLayout:
    """Where the cells of a delimited text file lie."""

    delimiter: str
    skip: int
    """The lines above the first row of data."""
    width: int
    escape: str
    """What comes before a quote mark inside a quoted cell. If nothing, quote marks are ordinary characters."""
    compression: str


class Engine(Protocol):
    """A namespace of tables and views. Making a name again replaces it."""

    def put(self, name: str, frame: pl.DataFrame) -> None:
        """Make a table of `frame`."""

    def create(self, name: str, select_sql: str, *, materialise: bool = True) -> None:
        """Make a table of a query's rows or, without `materialise`, a view."""

    def fetch(self, select_sql: str) -> pl.DataFrame:
        """A query's rows."""

    def scan_parquet(self, name: str, paths: Sequence[Path], *, partitioned: bool = False) -> None:
        """Make a view of Parquet files of one schema. With `partitioned`, folders named `key=value` add columns."""

    def scan_text(self, name: str, paths: Sequence[Path], layout: TextLayout) -> None:
        """Make a view of text files of one layout, with the text columns `c0`, `c1` and so on."""

    def catalogue(self, database: str) -> dict[tuple[str, str], str]:
        """A database's tables by schema and name, each with the SQL that refers to it."""

    def close(self) -> None:
        """Give up the tables and whatever was spilled to disk."""
