"""Find the header of a text file, and so its separator and the title lines above it."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

DELIMITERS = ("\t", ",", ";", "|", " ")
ROWS_SEARCHED = 40


class Header(NamedTuple):
    """A file's column names as spelled, one for each cell of a row."""

    names: tuple[str, ...]
    delimiter: str
    lines: int
    """How many lines the header and whatever is above it take up."""
    has_rows: bool


def plain_name(name: str) -> str:
    """The form in which column names are compared.

    >>> plain_name(" Person ID"), plain_name("#IID"), plain_name("C-peptide")
    ('person_id', 'iid', 'c_peptide')
    """
    return re.sub(r"[\s-]+", "_", name.strip().lstrip("#").strip().lower())


def find_header(lines: Sequence[str], known: Collection[str] = ()) -> Header:
    """The row with most `known` names or, failing that, the first full row under the separator that fits best.

    >>> find_header(["Clinic export, May\\n", "\\n", "id;bmi;age\\n", "1;27,5;60\\n"])
    Header(names=('id', 'bmi', 'age'), delimiter=';', lines=3, has_rows=True)
    """
    readings = [_reading(lines, delimiter, known) for delimiter in DELIMITERS]
    return max(readings, key=lambda reading: reading[0])[1]


def _reading(lines: Sequence[str], delimiter: str, known: Collection[str]) -> tuple[tuple[int, ...], Header]:
    """The header if cells are parted by `delimiter`, and a score of how well that fits."""
    reader = csv.reader(lines, delimiter=delimiter)
    try:
        rows = list(islice(((cells, reader.line_num) for cells in reader if _filled(cells)), ROWS_SEARCHED))
    except csv.Error:
        rows = []
    if not rows:
        return (-1,), Header((), delimiter, 0, has_rows=False)
    matches = [sum(plain_name(cell) in known for cell in cells) for cells, _ in rows] if known else [0]
    position = matches.index(max(matches)) if any(matches) else _first_full([cells for cells, _ in rows])
    names, line = rows[position]
    below = [cells for cells, _ in rows[position + 1 :]]
    # A lone row with no known name is not a header but data without one.
    has_rows = bool(below) or (bool(known) and not any(matches))
    regular = len(names) > 1 and all(len(cells) == len(names) for cells in below)
    score = (max(matches), regular and bool(below), len(names) > 1 and delimiter != " ", delimiter != " ", -position)
    return score, Header(tuple(name.strip() for name in names), delimiter, line, has_rows=has_rows)


def _first_full(rows: Sequence[list[str]]) -> int:
    """A title fills a cell or two. A header is as wide as the last row, and names all but an index column."""
    wide = {position: cells for position, cells in enumerate(rows) if len(cells) == len(rows[-1])}
    most = max(map(_filled, wide.values()))
    return next(position for position, cells in wide.items() if _filled(cells) + (not cells[0].strip()) >= most)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
