"""Read a user's table into memory, by the same rules as a CDM table."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path

import polars as pl

from omop_t2d.engines.duck import DuckDBEngine
from omop_t2d.errors import DataError, UsageError
from omop_t2d.settings import Resources
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column, known_names, locate, require
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.load import load
from omop_t2d.tabular.sources import Source, describe_file
from omop_t2d.tabular.values import Kind

MAX_BYTES = 4 * 10**9
MAX_COLUMNS = 20_000


def read_table(
    path: Path | str,
    columns: Mapping[str, pl.DataType | type[pl.DataType]],
    *,
    required: Collection[str] = (),
    aliases: Mapping[str, Iterable[str]] | None = None,
    settings: FileSettings | None = None,
    keep_absent: bool = True,
) -> pl.DataFrame:
    """The `columns` of a CSV, tab-separated, gzipped or Parquet file, in the file's row order.

    Names match in any letter case; `aliases` gives a column's other names. The `required` columns must be in the file.
    Any other that is not is all null, or left out without `keep_absent`. Types may be integers, floats, `Boolean`,
    `Date` and `String`. A value that cannot be read exactly is a `DataError`.
    """
    wanted = {name: Column(_kind(dtype), tuple((aliases or {}).get(name, ()))) for name, dtype in columns.items()}
    source = _describe(Path(path), known_names(wanted))
    require(source, wanted, [[name] for name in required] or [list(wanted)])
    names = list(wanted if keep_absent else locate(source, wanted))
    with closing(DuckDBEngine(Resources(threads=pl.thread_pool_size()))) as engine:
        # This optimiser takes time in the square of the number of columns, and a table of genotypes has thousands.
        engine.connection.execute("SET disabled_optimizers = 'common_subexpressions'")
        load(engine, "typed", [source], {name: wanted[name] for name in names}, settings or FileSettings())
        table = engine.fetch("SELECT * FROM typed")
    narrowed = table.cast({name: columns[name] for name in names}, strict=False)
    for name in (name for name in names if narrowed[name].null_count() > table[name].null_count()):
        raise DataError(f"Column {name} of {path} holds a value that is out of range. Correct it.")
    return narrowed


def column_names(path: Path | str, *, known: Iterable[str] = ()) -> list[str]:
    """A file's column names as spelled. Names that are `known` help to tell the header from a title above it."""
    return [name for name in _describe(Path(path), set(map(plain_name, known))).names if name]


def _describe(path: Path, known: Collection[str]) -> Source:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB for a plain table.")
    source = describe_file(path.absolute(), known)
    if not source.names:
        raise DataError(f"{path} is empty.")
    if len(source.names) > MAX_COLUMNS:
        raise DataError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns. Keep only those that are needed.")
    return source


def _kind(dtype: pl.DataType | type[pl.DataType]) -> Kind:
    if dtype.is_numeric():
        return Kind.INTEGER if dtype.is_integer() else Kind.NUMBER
    return {pl.Boolean: Kind.BOOLEAN, pl.Date: Kind.DATE, pl.String: Kind.TEXT}[dtype.base_type()]
