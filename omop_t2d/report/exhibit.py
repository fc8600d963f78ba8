"""How a section declares its figures and tables."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from omop_t2d.report.listing import Listing
from omop_t2d.report.names import Names
from omop_t2d.report.plots.canvas import Chart, styled
from omop_t2d.report.source import Source, groups
from omop_t2d.store import Table

Select = Callable[[Source], pl.DataFrame]
Make = Callable[[pl.DataFrame, Source], Chart | Listing]


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table. It is shown if `select` finds rows, and `make` is given those rows."""

    kind: Literal["Figure", "Table"]
    name: str
    title: str
    select: Select
    make: Make
    caption: str = ""
    """How to read it."""
    paper: str = ""
    """Its counterpart in the papers."""
    absent: str = ""
    """Why there may be no rows. Without this it is left out in silence."""
    folded: bool = False
    """Detail that opens on a click."""
    each: tuple[str, Names] | None = None
    """A column, with the names of its values, for each of which there is one such exhibit."""

    def build(self, source: Source) -> Chart | Listing:
        with styled():
            return self.make(self.select(source), source)

    def variants(self, source: Source) -> Iterator["Exhibit"]:
        """This exhibit, or with `each` one for every value of the column, or none if there are no rows."""
        rows = self.select(source)
        if self.each is None:
            if not rows.is_empty():
                yield self
            return
        column, names = self.each
        for place, (value, part) in enumerate(groups(rows, column), start=1):
            # The name becomes a file's, and the value may be a user's.
            suffix = value if re.fullmatch(r"[a-z][a-z0-9_]{0,39}", value) else place
            title = f"{self.title}: {names[value]}"
            yield replace(self, name=f"{self.name}_{suffix}", title=title, select=_always(part), each=None)


@dataclass(frozen=True)
class Section:
    """A part of the report. Its exhibits come in the order in which they are declared."""

    name: str
    title: str
    stage: str
    """The command that fills it."""
    introduction: str
    exhibits: list[Exhibit] = field(default_factory=list)

    def figure(self, name: str, title: str, select: Select, **details: Any) -> Callable[[Make], Make]:
        """Declare the decorated function as a figure."""
        return self._declaring("Figure", name, title, select, details)

    def table(self, name: str, title: str, select: Select, **details: Any) -> Callable[[Make], Make]:
        """Declare the decorated function as a table."""
        return self._declaring("Table", name, title, select, details)

    def _declaring(
        self, kind: Literal["Figure", "Table"], name: str, title: str, select: Select, details: dict[str, Any]
    ) -> Callable[[Make], Make]:
        def declare(make: Make) -> Make:
            self.exhibits.append(Exhibit(kind, name, title, select, make, **details))
            return make

        return declare


def rows_of(table: Table, *known: str, **equal: Any) -> Select:
    """Select as `Source.rows` does."""
    return lambda source: source.rows(table, *known, **equal)


def main_rows_of(table: Table, *known: str, **equal: Any) -> Select:
    """The same, for the main set of biomarker variables."""
    return lambda source: source.rows(table, *known, variable_set=source.main_set, **equal)


def _always(rows: pl.DataFrame) -> Select:
    return lambda source: rows
