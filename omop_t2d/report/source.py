"""The result tables as the report sees them: any table, column or value may be missing."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from omop_t2d.biomarkers.tables import BIOMARKER_SET, FULL_SET
from omop_t2d.report.formats import Formats
from omop_t2d.stage import Results
from omop_t2d.store import Table
from omop_t2d.store.manifest import MANIFEST

Row = dict[str, Any]
Tables = Mapping[str, pl.DataFrame] | Results

_PERSON_COLUMNS = {"person_id", "subject_id"}
_SHAREABLE_MANIFEST = (
    *("stage", "status", "protocol", "seed", "settings"),
    *("sql_version", "sql_hash", "package_versions"),
)
_JSON_COLUMNS = ("settings", "inputs", "package_versions")
_INFINITE = [float("inf"), float("-inf")]
# XML, and so SVG, cannot hold these.
_CONTROL_CHARACTERS = r"[\x00-\x1f\x{fffe}\x{ffff}]"


class Source:
    """Result tables, stored or in a mapping by name. Each is read when it is first asked for.

    With `shareable`, every table of people is empty, and the manifest has no findings, inputs or files.

    >>> from omop_t2d.cohort.tables import BALANCE
    >>> Source({"balance": pl.DataFrame({"covariate": ["age"]})}).rows(BALANCE).rows()
    [('age', None, None)]
    """

    def __init__(self, tables: Tables, *, shareable: bool = False) -> None:
        self._tables = tables
        self._read: dict[str, pl.DataFrame] = {}
        self.shareable = shareable
        self.show = Formats("hidden" if shareable else "\N{EN DASH}")

    def rows(self, table: Table, *known: str, **equal: Any) -> pl.DataFrame:
        """The rows that have a value in each `known` column and the values in `equal`, with every declared column."""
        if table.name not in self._read:
            self._read[table.name] = self._complete(table)
        return self._read[table.name].drop_nulls(known).filter(pl.lit(True), **equal)

    def row(self, table: Table, *known: str, **equal: Any) -> Row | None:
        """The first such row."""
        return next(self.rows(table, *known, **equal).iter_rows(named=True), None)

    @cached_property
    def stages(self) -> dict[str, Row]:
        """The manifest's rows by stage, with their JSON parsed. The report and exports are left out."""
        rows = self.rows(MANIFEST, "stage").filter(~pl.col("stage").is_in(["report", "export", "row_level"]))
        return {
            row["stage"]: row | {name: json.loads(row[name] or "{}") for name in _JSON_COLUMNS}
            for row in rows.iter_rows(named=True)
        }

    @cached_property
    def settings(self) -> dict[str, Row]:
        """The settings by section, as the first finished stage to use each had them."""
        done = [stage for stage in self.stages.values() if stage["status"] != "skipped"]
        # `simulate` borrows the biomarker settings, and may be older than the stage that owns them.
        done.sort(key=lambda stage: stage["stage"] == "simulate")
        return {name: values for stage in reversed(done) for name, values in stage["settings"].items()}

    @cached_property
    def main_set(self) -> str:
        """The variable set whose Ahlqvist subtypes are reported."""
        row = self.row(BIOMARKER_SET, "variable_set", is_main=True)
        return row["variable_set"] if row else FULL_SET

    def people(self, count: int | None, noun: str) -> str:
        """A count of people in a sentence. In a shareable report it may have been rounded."""
        if count is None:
            return f"{'a hidden' if self.shareable else 'an unknown'} number of {noun}"
        return f"{'about ' if self.shareable else ''}{count:,} {noun}"

    def why_skipped(self, stage: str) -> str:
        """Why `run` skipped a stage, or nothing if it did not."""
        entry = self.stages.get(stage)
        if entry is None or entry["status"] != "skipped":
            return ""
        reason = " ".join(entry["findings"] or []).removeprefix("Skipped. ")
        return reason or "The data could not support this analysis."

    def _complete(self, table: Table) -> pl.DataFrame:
        frame = None if self.shareable and _PERSON_COLUMNS.intersection(table.columns) else self._fetch(table)
        if frame is None:
            return table.of([])
        if self.shareable and table == MANIFEST:
            frame = frame.select(cs.by_name(_SHAREABLE_MANIFEST, require_all=False))
        whole = table.conform(pl.concat([table.of([]), frame], how="diagonal_relaxed"))
        return whole.with_columns(
            cs.string().str.replace_all(_CONTROL_CHARACTERS, " "), cs.float().replace(_INFINITE, None)
        )

    def _fetch(self, table: Table) -> pl.DataFrame | None:
        if isinstance(self._tables, Mapping):
            return self._tables.get(table.name)
        return self._tables.read(table) if self._tables.has(table) else None


def groups(rows: pl.DataFrame, column: str) -> Iterator[tuple[Any, pl.DataFrame]]:
    """Each value of a column with its rows, in order of first appearance."""
    return ((value, part) for (value,), part in rows.group_by(column, maintain_order=True))


def distinct(rows: pl.DataFrame, column: str) -> list[Any]:
    """A column's values in order of first appearance."""
    return rows[column].drop_nulls().unique(maintain_order=True).to_list()


def ordered(rows: pl.DataFrame, column: str, order: Iterable[Any]) -> pl.DataFrame:
    """The rows with a column's values in the given order, and any other value last.

    >>> ordered(pl.DataFrame({"x": ["c", "b", "a"]}), "x", ["a", "b"])["x"].to_list()
    ['a', 'b', 'c']
    """
    places = {value: place for place, value in enumerate(order)}
    return rows.sort(pl.col(column).replace_strict(places, default=len(places)), maintain_order=True)


def matrix(rows: pl.DataFrame, value: str, **axes: Sequence[Any]) -> np.ndarray:
    """A column as a matrix, given two other columns and the values of each. A cell with no row is NaN.

    >>> matrix(pl.DataFrame({"a": [1, 2], "b": ["x", "y"], "v": [5, 7]}), "v", a=[1, 2], b=["x", "y"]).tolist()
    [[5.0, nan], [nan, 7.0]]
    """
    cells = {(first, second): cell for first, second, cell in rows.select(*axes, value).rows()}
    down, across = axes.values()
    return np.array([[cells.get((first, second)) for second in across] for first in down], dtype=float)
