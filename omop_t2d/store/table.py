"""How a result table is declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

POLARS_TYPES: dict[str, pl.DataType] = {
    "BOOLEAN": pl.Boolean(),
    "TINYINT": pl.Int8(),
    "INTEGER": pl.Int32(),
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "VARCHAR": pl.String(),
    "BLOB": pl.Binary(),
    "DATE": pl.Date(),
    "TIMESTAMP": pl.Datetime("us"),
}
STAGE_COLUMN = "stage"


@dataclass(frozen=True)
class Table:
    """A table of `results.duckdb`. The comments go into the database and into the table reference."""

    name: str
    comment: str
    columns: Mapping[str, tuple[str, str]] = field(compare=False)
    """Each column's DuckDB type (one of `POLARS_TYPES`, or a list of one, such as `DOUBLE[]`) and its comment."""
    shared: bool = False
    """Several stages add rows, and the store marks each row with the stage that wrote it."""

    @property
    def stored_columns(self) -> Mapping[str, tuple[str, str]]:
        """The declared columns and the one that the store adds to a shared table."""
        mark = {STAGE_COLUMN: ("VARCHAR", "The stage that wrote the row.")} if self.shared else {}
        return {**self.columns, **mark}

    @property
    def schema(self) -> pl.Schema:
        """The columns as polars types."""
        return pl.Schema({name: _polars_type(kind) for name, (kind, _) in self.columns.items()})

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`frame` with just the declared columns, in their order and types, and NULL for NaN."""
        return frame.select(*self.columns).cast(self.schema).fill_nan(None)

    def of(self, rows: list[dict]) -> pl.DataFrame:
        """A frame of this table's shape from a list of rows, which may be empty. A column left out is NULL."""
        return pl.DataFrame(rows, schema=self.schema)


def _polars_type(kind: str) -> pl.DataType:
    return pl.List(POLARS_TYPES[kind[:-2]]) if kind.endswith("[]") else POLARS_TYPES[kind]
