"""Opening `results.duckdb`, with a plain message for each way that can fail."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from omop_t2d.errors import DataError, UsageError
from omop_t2d.store.manifest import FORMAT_VERSION

FILE_NAME = "results.duckdb"


@contextmanager
def connect(folder: Path, *, read_only: bool, **config: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that holds DuckDB's lock on the file, and so keeps a second run out, until the block ends."""
    path = folder / FILE_NAME
    if read_only and not path.is_file():
        raise no_results(folder)
    if not read_only and "?" in str(path):
        raise UsageError(f"DuckDB cannot write in {folder}, whose path has a question mark. Choose another --out.")
    if not read_only and not os.access(path if path.exists() else folder, os.W_OK):
        raise UsageError(f"{folder} is read-only. `query` and `explain` work there; for the rest, copy it first.")
    # Within one process DuckDB has no lock: it shares the database, unless the configurations differ.
    unshared = {} if read_only else {"custom_user_agent": uuid.uuid4().hex}
    try:
        connection = duckdb.connect(path, read_only=read_only, config={**config, **unshared})
    except duckdb.Error as error:
        raise _cannot_open(path, error) from None
    with connection:
        try:
            _check_format(connection, path)
            yield connection
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB swallows Ctrl-C, and raises this in its place.
                raise KeyboardInterrupt from None
            raise


def table_names(connection: duckdb.DuckDBPyConnection) -> set[str]:
    return {name for (name,) in connection.sql("SELECT table_name FROM duckdb_tables()").fetchall()}


def no_results(folder: Path) -> UsageError:
    return UsageError(f"There are no results in {folder}. Start with `omop-t2d run --cdm PATH`, or correct --out.")


def _cannot_open(path: Path, error: duckdb.Error) -> DataError:
    if isinstance(error, duckdb.ConnectionException) or "lock" in str(error).lower().split():
        return DataError(
            f"{path} is in use by another run, notebook or database client. "
            "Close it there, or wait for the run to end, and try again."
        )
    return DataError(f"Cannot open {path}: {error} Restore the file from a copy, or choose another --out.")


def _check_format(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    if not table_names(connection):
        return
    try:
        [(version,)] = connection.sql("SELECT coalesce(max(format_version), 0) FROM manifest").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException):
        raise UsageError(f"{path} was not written by omop-t2d. Choose another --out.") from None
    if version > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {version}, and this omop-t2d reads up to {FORMAT_VERSION}. Upgrade omop-t2d."
        )
