"""Tables for the page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from omop_t2d.report.formats import Formats, capital
from omop_t2d.report.source import Row

MOST_ROWS = 300
TONES = {
    **dict.fromkeys(
        ("stable", "replicated", "reproduced", "better", "adds", "differs", "tighter than the null", "balanced"), "good"
    ),
    **dict.fromkeys(
        ("uncertain", "doubtful", "partly replicated", "not all distinct", "like the null", "low coverage"), "doubtful"
    ),
    **dict.fromkeys(("unstable", "dissolved", "collapsed", "no better than null", "worse", "not balanced"), "bad"),
    **dict.fromkeys(("not replicated", "not reproduced", "may be leakage"), "bad"),
    **dict.fromkeys(("no clear difference", "no clear gain", "no evidence", "no subtypes", "skipped"), "plain"),
}
"""How a verdict is coloured. The word itself is always shown."""


@dataclass(frozen=True)
class Cell:
    """A cell's text, with a second line in small type."""

    text: str
    aside: str = ""
    strong: bool = False
    tone: str = ""


@dataclass(frozen=True)
class Listing:
    """A table whose rows come in blocks, each under a heading that may be empty."""

    header: Sequence[str]
    blocks: Mapping[str, Sequence[Sequence[Cell]]]
    notes: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        """Which columns are set flush right: those after the first in which most cells start like a number."""
        columns = zip(*(row for rows in self.blocks.values() for row in rows), strict=True)
        return [place > 0 and _mostly_numbers(cells) for place, cells in enumerate(columns)]


Column = str | Callable[[Row], str | Cell]


def tabulate(
    rows: pl.DataFrame | Sequence[Row],
    show: Formats,
    columns: Mapping[str, Column],
    *,
    heading: Callable[[Row], str] = lambda row: "",
) -> Listing:
    """A table with the given columns by header: each is a column of `rows`, or a function of the row."""
    records = rows.head(MOST_ROWS).to_dicts() if isinstance(rows, pl.DataFrame) else rows[:MOST_ROWS]
    blocks: dict[str, list[list[Cell]]] = {}
    for row in records:
        cells = [
            _plain(column, row[column], show) if isinstance(column, str) else column(row) for column in columns.values()
        ]
        blocks.setdefault(heading(row), []).append([Cell(cell) if isinstance(cell, str) else cell for cell in cells])
    cut = [f"These are the first {MOST_ROWS} rows. The result table has them all."] if len(rows) > MOST_ROWS else []
    return Listing(list(columns), blocks, cut)


def as_stored(rows: pl.DataFrame, show: Formats) -> Listing:
    """A table with every column that `rows` has."""
    return tabulate(rows, show, {capital(name.replace("_", " ")): name for name in rows.columns})


def verdict(word: str | None, aside: str = "") -> Cell:
    """A verdict, coloured if it is one of `TONES`."""
    return Cell(word or "", aside, tone=TONES.get(word or "", ""))


def _plain(column: str, value: Any, show: Formats) -> str | Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if column in ("verdict", "status", "paper"):
        return verdict(value)
    if isinstance(value, str) or column.endswith(("_id", "_name", "code", "unit", "note", "route", "_columns")):
        return "" if value is None else str(value)
    return show.number(value) if isinstance(value, float) else show.count(value)


def _mostly_numbers(cells: Sequence[Cell]) -> bool:
    written = [cell.text for cell in cells if cell.text not in ("", "hidden", "\N{EN DASH}")]
    return 2 * sum(text[0] in "0123456789+<\N{MINUS SIGN}" for text in written) >= len(written)
