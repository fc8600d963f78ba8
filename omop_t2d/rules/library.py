"""The packaged rules: the SQL steps and the data files beside them."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import polars as pl

FOLDER = Path(str(files("omop_t2d.sql")))

_HEADER = re.compile(
    r"^-- Reads:(?P<reads>.*(?:\n--.*)*?)\n-- Makes: (?P<kind>table|view) (?P<name>\w+)$", re.MULTILINE
)
_TYPES = {
    **dict.fromkeys(["first_code", "last_code", "shape", "code"], pl.String),
    **dict.fromkeys(["low", "high", "factor", "shift"], pl.Float64),
    "unit_concept_id": pl.Int64,
}


@dataclass(frozen=True)
class Step:
    """One SQL file: a SELECT under a header that says what it reads and makes."""

    name: str
    reads: tuple[str, ...]
    is_table: bool
    sql: str


@cache
def step_files() -> dict[str, Path]:
    """Each step's file by the name of what it makes."""
    return {path.stem: path for path in sorted(FOLDER.glob("*/*.sql"))}


def load_step(name: str) -> Step:
    """The step called `name`, with or without its folder.

    >>> load_step("shared/care_span").reads
    ('care_day',)
    """
    path = step_files()[Path(name).name]
    sql = path.read_text(encoding="utf-8")
    header = _HEADER.search(sql)
    if not header or header["name"] != path.stem:
        raise ValueError(f"{path.name} needs the lines '-- Reads: ...' and '-- Makes: table|view {path.stem}'")
    return Step(path.stem, tuple(re.findall(r"\w+", header["reads"])), header["kind"] == "table", sql.strip())


@cache
def data_files() -> dict[str, list[Path]]:
    """The CSV files by table name. Files of one name in several folders make one table."""
    found: dict[str, list[Path]] = {}
    for path in sorted(FOLDER.glob("*/*.csv")):
        found.setdefault(path.stem, []).append(path)
    return found


@cache
def load_data(name: str) -> pl.DataFrame:
    """The rows of every `name`.csv."""
    return pl.concat([_read(path) for path in data_files()[name]], how="vertical_relaxed")


def _read(path: Path) -> pl.DataFrame:
    text = path.read_bytes()
    columns = text.splitlines()[0].decode().split(",")
    types = {name: _TYPES[name] for name in columns if name in _TYPES}
    return pl.read_csv(text, schema_overrides=types, infer_schema_length=None)


def set_names() -> list[str]:
    """The name of every concept set."""
    return sorted({name for table in ("concepts", "icd_codes", "removals") for name in load_data(table)["concept_set"]})
