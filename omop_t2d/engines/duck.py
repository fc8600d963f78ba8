"""The DuckDB engine: one machine, in memory, spilling to a private temporary folder."""

import glob
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from omop_t2d.engines.engine import DAMAGED, UNREADABLE, ReadError, TextLayout
from omop_t2d.errors import DataError, UsageError
from omop_t2d.quoting import identifier, literal
from omop_t2d.settings import Resources

MISTAKES_IN_SQL = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
NULL_WORDS = ("", "NA", "NULL", "\\N")
CAUSES = {
    "unicode": "the text is not UTF-8. Save it as UTF-8",
    "expected number of columns": "a row has more or fewer cells than the header. Mend it, or export the file again",
    "unterminated quote": "a quote mark is never closed. Mend it, or export the file again",
    "maximum line size": "a line is longer than the limit of 2 MB. Export the file without its long text columns",
    "state machine": "line ends or quote marks are of mixed kinds. Save the file again",
}


def _thread_options(threads: int) -> dict[str, int]:
    """Settings under which `threads` threads work, the caller's among them.

    Planning for fewer than three, DuckDB groups rows in hash tables that outgrow the processor's cache, at twice the
    cost. So it always plans for three, and is told that those it must not start are external.
    """
    planned = max(threads, 3)
    return {"threads": planned, "external_threads": 1 + planned - threads}


class DuckDBEngine:
    """An `Engine` that never downloads an extension and writes only to its own temporary folder."""

    def __init__(self, resources: Resources) -> None:
        self._spill = tempfile.TemporaryDirectory(prefix="omop-t2d-")
        self._kinds: dict[str, str] = {}
        self._paths: list[Path] = []
        self._parquet: list[Path] = []
        self._databases: list[str] = []
        self.connection = duckdb.connect(
            config={
                **_thread_options(resources.threads),
                "temp_directory": self._spill.name,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        self.connection.execute(
            "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET enable_progress_bar = false;"
            "SET python_enable_replacements = false; SET parquet_metadata_cache = true"
        )
        if resources.memory_limit:
            try:
                self.connection.execute(f"SET memory_limit = {literal(resources.memory_limit)}")
            except duckdb.Error:
                self.close()
                raise UsageError(f"The memory limit {resources.memory_limit!r} is not a size such as 8GB.") from None
        else:
            # Otherwise freed memory goes back to the system after each large task, only to be faulted in again.
            self.connection.execute(
                "SET allocator_flush_threshold = '16GB'; SET allocator_bulk_deallocation_flush_threshold = '16GB'"
            )

    def put(self, name: str, frame: pl.DataFrame) -> None:
        self.connection.register("_frame", frame)
        try:
            self.create(name, "SELECT * FROM _frame")
        finally:
            self.connection.unregister("_frame")

    def create(self, name: str, select_sql: str, *, materialise: bool = True) -> None:
        kind = "TABLE" if materialise else "VIEW"
        with self._plain_errors():
            if self._kinds.get(name, kind) != kind:
                self.connection.execute(f"DROP {self._kinds.pop(name)} {identifier(name)}")
            self.connection.execute(f"CREATE OR REPLACE {kind} {identifier(name)} AS {select_sql}")
        self._kinds[name] = kind

    def fetch(self, select_sql: str) -> pl.DataFrame:
        with self._plain_errors():
            return self.connection.sql(select_sql).pl()

    def scan_parquet(self, name: str, paths: Sequence[Path], *, partitioned: bool = False) -> None:
        self._parquet.extend(paths)
        # Parquet's statistics leave NaN out, and without can_have_nan DuckDB concludes that there is none.
        options = "binary_as_string = true, can_have_nan = true, hive_types_autocast = false"
        self._scan(name, "read_parquet", paths, f"{options}, hive_partitioning = {partitioned}")

    def scan_text(self, name: str, paths: Sequence[Path], layout: TextLayout) -> None:
        columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(layout.width))
        quote, escape = literal('"' if layout.escape else ""), literal(layout.escape)
        nulls = ", ".join(literal(word) for word in NULL_WORDS if not word or word[0] != layout.escape)
        options = (
            f"auto_detect = false, header = false, hive_partitioning = false, columns = {{{columns}}}, "
            f"skip = {layout.skip}, delim = {literal(layout.delimiter)}, quote = {quote}, escape = {escape}, "
            f"compression = {literal(layout.compression)}, nullstr = [{nulls}]"
        )
        self._scan(name, "read_csv", paths, options)

    def catalogue(self, database: str) -> dict[tuple[str, str], str]:
        self._databases.append(database)
        alias = f"_database_{len(self._databases)}"
        try:
            self.connection.execute(f"ATTACH {literal(database)} AS {alias} (TYPE duckdb, READ_ONLY)")
        except duckdb.Error as error:
            cause = "another program has it open. Close that" if re.search(r"\block\b", str(error)) else DAMAGED
            raise DataError(f"Cannot open {database}: {cause}.") from None
        tables = self.fetch(
            f"SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = '{alias}'"
        )
        return {(schema, name): f"{alias}.{identifier(schema)}.{identifier(name)}" for schema, name in tables.rows()}

    def close(self) -> None:
        self.connection.close()
        self._spill.cleanup()

    def _scan(self, name: str, function: str, paths: Sequence[Path], options: str) -> None:
        self._paths.extend(paths)
        patterns = ", ".join(literal(glob.escape(str(path))) for path in paths)
        self.create(name, f"SELECT * FROM {function}([{patterns}], {options})", materialise=False)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except MISTAKES_IN_SQL:
            raise
        except (duckdb.InterruptException, RuntimeError) as error:
            if "interrupt" in str(error).lower():
                raise KeyboardInterrupt from None
            raise
        except duckdb.Error as error:
            if self._spill.name in str(error) or "temp_directory_size" in str(error):
                raise DataError(
                    "The temporary folder is full. Free some space, or set TMPDIR to a larger disk."
                ) from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise DataError("DuckDB ran out of memory. Raise --memory-limit, or lower --threads.") from None
            raise ReadError(self._without_data(error)) from None

    def _without_data(self, error: duckdb.Error) -> str:
        """The file, line and cause of a failure, and nothing of the row that DuckDB's message quotes."""
        message = str(error)
        if isinstance(error, duckdb.DataError) or message.endswith(UNREADABLE):
            return f"A value of the data is out of the range that a statement can work with ({type(error).__name__})."
        where = max((str(path) for path in self._paths if str(path) in message), key=len, default=None)
        where = where or next((str(path) for path in self._parquet if not self._is_whole(path)), None)
        where = where or " or ".join(self._databases) or "the data"
        if line := re.search(r"CSV Error on Line: (\d+)", message):
            where += f" at line {line[1]}"
        cause = next((cause for sign, cause in CAUSES.items() if sign in message.lower()), DAMAGED)
        return f"Cannot read {where}: {cause}."

    def _is_whole(self, path: Path) -> bool:
        try:
            self.connection.execute(
                "SELECT max(hash(*COLUMNS(*))) FROM read_parquet(?)", [glob.escape(str(path))]
            ).fetchall()
        except duckdb.Error:
            return False
        return True
