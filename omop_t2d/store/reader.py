"""Reading stored results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from omop_t2d.errors import DataError, UsageError
from omop_t2d.store.database import connect, no_results, table_names
from omop_t2d.store.manifest import MANIFEST, Entry, read_entries
from omop_t2d.store.table import Table


class Reader:
    """The tables of an open results database."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._connection = connection
        self.folder = folder

    def require(self, stage: str | None = None) -> None:
        """Stop unless the stage has run, or without one, unless any has."""
        if stage and stage not in self.entries():
            raise UsageError(f"{self.folder} has no {stage} results. Run `omop-t2d {stage}` first, or correct --out.")
        if not self.has(MANIFEST):
            raise no_results(self.folder)

    def names(self) -> list[str]:
        """The tables present."""
        return sorted(table_names(self._connection))

    def has(self, table: Table) -> bool:
        return table.name in table_names(self._connection)

    def read(self, table: Table, *columns: str) -> pl.DataFrame:
        stored, wanted = self._connection.table(table.name), columns or table.columns
        if missing := [name for name in wanted if name not in stored.columns]:
            raise DataError(
                f"The table {table.name} in {self.folder} has no column {missing[0]}: it was edited, or written by "
                "another version of omop-t2d. Run the stage that makes it again."
            )
        return stored.select(*map(duckdb.ColumnExpression, wanted)).pl()

    def read_whole(self, name: str) -> pl.DataFrame:
        """A table by name, with every column that it has."""
        if name not in self.names():
            raise UsageError(f"{self.folder} has no table {name}. It has {', '.join(self.names())}.")
        return self._connection.table(name).pl()

    def entries(self) -> dict[str, Entry]:
        """The manifest by stage, oldest first."""
        return read_entries(self.read(MANIFEST)) if self.has(MANIFEST) else {}


@contextmanager
def open_for_reading(folder: Path) -> Iterator[Reader]:
    with connect(folder, read_only=True) as connection:
        reader = Reader(connection, folder)
        reader.require()
        yield reader


def query(folder: Path, sql: str) -> pl.DataFrame:
    """Run a user's SELECT where it can reach nothing but the results, and change nothing."""
    with connect(folder, read_only=True, enable_external_access=False, lock_configuration=True) as connection:
        try:
            if [statement.type for statement in connection.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise UsageError("A query is one SELECT, DESCRIBE, SHOW or SUMMARIZE. It cannot change the results.")
            return connection.sql(sql).pl()
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
            raise UsageError(f"{error}\n`SHOW TABLES` lists the tables.") from None
        except duckdb.PermissionException:
            raise UsageError("A query reads the results alone, and no other file.") from None
        except duckdb.Error as error:
            # DuckDB's own text would quote the participant's value that it failed on.
            raise UsageError(f"The query failed on a value ({type(error).__name__}). Check its casts.") from None
