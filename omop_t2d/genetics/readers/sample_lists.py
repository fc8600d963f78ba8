"""The text files that list a fileset's samples: `.fam`, `.psam` and Oxford's `.sample`."""

import re
from itertools import dropwhile
from pathlib import Path

from omop_t2d.errors import DataError
from omop_t2d.genetics.readers.fileset import damaged, reading


def read_sample_list(path: Path) -> list[str]:
    """The individual ids in file order. Family ids are ignored."""
    with reading(path):
        lines = list(filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()))
    lines = list(dropwhile(lambda line: line.startswith("#") and not line.startswith(("#FID", "#IID")), lines))
    if not lines:
        raise damaged(path, "is empty")
    header = lines[0].split()
    if len(lines[-1].split()) < min(len(header), 6):
        raise damaged(path, "is cut short")
    if path.suffix == ".sample":
        lines, column = lines[2:], int(header[1:2] == ["ID_2"])
    elif header[0].startswith("#"):
        lines, column = lines[1:], int(header[0] == "#FID")
    else:
        column = 1
    with reading(path):
        return [line.split(None, 2)[column] for line in lines]


def find_sample_list(calls: Path, suffix: str) -> Path | None:
    """The sample list beside `calls`, or else the one that the other chromosomes share, as All of Us needs."""
    own = calls.with_suffix(suffix)
    if own.is_file():
        return own
    series = _without_chromosome(own.name)
    others = sorted(path for path in calls.parent.glob(f"*{suffix}") if _without_chromosome(path.name) == series)
    if any(read_sample_list(other) != read_sample_list(others[0]) for other in others[1:]):
        raise DataError(f"{own} is missing, and the other chromosomes list different samples. Supply that file.")
    return others[0] if others else None


def _without_chromosome(name: str) -> str:
    return re.sub(r"(?i)(?<=chr)(\d+|X|Y|MT?)|(?<![^._-])c?\d+(?=\.[a-z]+$)", "", name)
