"""The rules as a script that a person can read: the settings as tables, then each step after what it reads."""

from difflib import get_close_matches
from graphlib import TopologicalSorter
from pathlib import Path

import polars as pl
from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.errors import UnsupportedError

from omop_t2d.cdm.schema import VIEWS
from omop_t2d.engines.dialect import translate
from omop_t2d.errors import UsageError
from omop_t2d.rules.library import FOLDER, Step, data_files, load_step, step_files
from omop_t2d.rules.parameters import parameter_tables
from omop_t2d.rules.version import SQL_VERSION, sql_hash
from omop_t2d.settings import Settings


def listing(settings: Settings, dialect: str = "duckdb", step: str | None = None) -> str:
    """Every statement in `dialect`, or just those of `step` and its settings.

    >>> print(listing(Settings.of(), step="care_span").splitlines()[-4])
    CREATE TABLE care_span AS
    """
    _check_dialect(dialect)
    steps = [_named(step)] if step else _in_order()
    parameters = parameter_tables(settings)
    blocks = [
        f"-- The rules of omop-t2d, version {SQL_VERSION} ({sql_hash()}), under the protocol {settings.protocol}."
    ]
    if dialect not in ("duckdb", "spark"):
        blocks.append(f"-- Translated by sqlglot, for reading. The rules have not been run in {dialect}.")
    for name in sorted({name for found in steps for name in found.reads}):
        if name in parameters:
            blocks.append(f"CREATE TABLE {name} AS\n{translate(_rows(parameters[name]), dialect, pretty=True)};")
        elif name in data_files():
            files = ", ".join(f"sql/{path.relative_to(FOLDER).as_posix()}" for path in data_files()[name])
            blocks.append(f"-- The table {name} holds the rows of {files}.")
        elif name not in step_files() and name not in VIEWS:
            blocks.append(f"-- The table {name} is supplied by the stage as it runs.")
    return "\n\n".join([*blocks, *(_statement(found, dialect) for found in steps)])


def _check_dialect(dialect: str) -> None:
    try:
        Dialect.get_or_raise(dialect)
    except ValueError as error:
        raise UsageError(f"{error} Use one that sqlglot writes, such as duckdb, spark, bigquery or postgres.") from None


def _named(name: str) -> Step:
    if Path(name).stem not in step_files():
        close = get_close_matches(Path(name).stem, step_files(), n=3)
        raise UsageError(f"There is no step '{name}'. Try one of: {', '.join(close or step_files())}.")
    return load_step(Path(name).stem)


def _in_order() -> list[Step]:
    steps = {name: load_step(name) for name in step_files()}
    order = TopologicalSorter({name: step.reads for name, step in steps.items()}).static_order()
    return [steps[name] for name in order if name in steps]


def _rows(frame: pl.DataFrame) -> str:
    """A SELECT that gives the frame. The only empty one is `added_concepts`."""
    if frame.is_empty():
        return "SELECT '' AS concept_set, 0 AS concept_id LIMIT 0"
    selects = (
        exp.select(*(exp.convert(value).as_(name) for name, value in row.items())) for row in frame.rows(named=True)
    )
    return " UNION ALL ".join(select.sql("duckdb") for select in selects)


def _statement(step: Step, dialect: str) -> str:
    lines = step.sql.splitlines()
    body = next(position for position, line in enumerate(lines) if not line.startswith("--"))
    header, select = "\n".join(lines[:body]), "\n".join(lines[body:])
    try:
        select = select if dialect == "duckdb" else translate(select, dialect, pretty=True)
    except UnsupportedError as error:
        header += f"\n-- Left in DuckDB's dialect, since {dialect} cannot say it: {' '.join(str(error).split())}"
    return f"{header}\nCREATE {'TABLE' if step.is_table else 'VIEW'} {step.name} AS\n{select};"
