"""Committing a stage: all of its tables and files or none, in place of whatever it makes stale."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.quoting import identifier, literal
from omop_t2d.store import files
from omop_t2d.store.database import FILE_NAME, connect
from omop_t2d.store.manifest import MANIFEST, Entry
from omop_t2d.store.reader import Reader
from omop_t2d.store.table import STAGE_COLUMN, Table


class Writer(Reader):
    """The results folder, open for change."""

    def commit(self, entry: Entry, tables: Mapping[Table, pl.DataFrame]) -> list[str]:
        """Store a stage's results in place of its earlier ones. Returns the other stages whose results went stale."""
        entries = self.entries()
        stale = _with_dependants(entry.stage, entries)
        kept = [earlier for stage, earlier in entries.items() if stage not in stale]
        removed = [earlier for stage, earlier in entries.items() if stage in stale]
        entry = replace(
            entry, tables=[table.name for table in tables], files=files.pending_files(self.folder, entry.run_id)
        )
        files.mark_obsolete(self.folder, entry.run_id, (name for earlier in removed for name in earlier.files))
        with self._transaction():
            for earlier in removed:
                self._remove(earlier, still_needed={name for other in kept for name in other.tables})
            for table, frame in tables.items():
                self._write(table, frame, entry.stage)
            self._write_manifest([*kept, entry])
        self.settle()
        return [earlier.stage for earlier in removed if earlier.stage != entry.stage and earlier.status == "done"]

    def amend(self, entry: Entry) -> None:
        """Replace a stage's row of the manifest, and keep its results."""
        with self._transaction():
            self._write_manifest(list((self.entries() | {entry.stage: entry}).values()))

    def settle(self) -> None:
        files.settle(self.folder, {entry.run_id for entry in self.entries().values()})

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._connection.begin()
            yield
            self._connection.commit()
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise DataError(
                f"Cannot write {self.folder / FILE_NAME}: {error}\n"
                "Earlier results are as they were. If the disk is full, free some space and run again."
            ) from None
        finally:
            with suppress(duckdb.Error):  # After a commit there is nothing to roll back.
                self._connection.rollback()

    def _remove(self, entry: Entry, *, still_needed: Collection[str]) -> None:
        for name in entry.tables:
            if name in still_needed:
                self._connection.execute(f"DELETE FROM {identifier(name)} WHERE stage = {literal(entry.stage)}")
            else:
                self._connection.execute(f"DROP TABLE IF EXISTS {identifier(name)}")

    def _write_manifest(self, entries: list[Entry]) -> None:
        self._connection.execute("DROP TABLE IF EXISTS manifest")
        self._write(MANIFEST, MANIFEST.of([entry.to_row() for entry in entries]), stage="")

    def _write(self, table: Table, frame: pl.DataFrame, stage: str) -> None:
        rows = table.conform(frame)
        if table.shared:
            rows = rows.with_columns(pl.lit(stage).alias(STAGE_COLUMN))
        if not (table.shared and self.has(table)):
            self._connection.execute(_definition(table))
        self._connection.from_arrow(rows.to_arrow()).insert_into(table.name)


@contextmanager
def open_for_writing(folder: Path) -> Iterator[Writer]:
    """Open or create the results. If nothing is ever committed, nothing is left behind."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    empty = False
    try:
        with connect(folder, read_only=False) as connection:
            writer = Writer(connection, folder)
            writer.settle()
            try:
                yield writer
            finally:
                with suppress(duckdb.Error):  # A failed write can close the database. The next run then tidies up.
                    writer.settle()
                    empty = not writer.names()
    finally:
        if empty:
            (folder / FILE_NAME).unlink()
        with suppress(OSError):
            for path in created:
                path.rmdir()


def _with_dependants(changed: str, entries: Mapping[str, Entry]) -> set[str]:
    stages = {changed}
    # A stage comes after all that it read, so one pass finds the dependants of dependants too.
    for stage, entry in entries.items():
        if stages.intersection(entry.depends_on):
            stages.add(stage)
    return stages


def _definition(table: Table) -> str:
    columns = table.stored_columns
    types = ", ".join(f"{identifier(column)} {kind}" for column, (kind, _) in columns.items())
    return ";".join(
        [
            f"CREATE TABLE {identifier(table.name)} ({types})",
            f"COMMENT ON TABLE {identifier(table.name)} IS {literal(table.comment)}",
            *(
                f"COMMENT ON COLUMN {identifier(table.name)}.{identifier(column)} IS {literal(comment)}"
                for column, (_, comment) in columns.items()
            ),
        ]
    )
