"""The Spark engine: the same statements, translated. Only what is fetched comes back to this machine."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession, functions

from omop_t2d.engines.dialect import translate
from omop_t2d.engines.engine import ReadError, TextLayout
from omop_t2d.errors import DataError, UsageError
from omop_t2d.quoting import identifier
from omop_t2d.settings import Resources

GLOB_CHARACTER = re.compile(r"[][{}*?\\]")
BROADCAST_CELLS = 2_000_000
SEMANTICS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.binaryAsString": "true",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    "spark.sql.timeType.enabled": "true",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}


class SparkEngine:
    """An `Engine` in a session of its own, so that a caller's views and settings stay as they were."""

    def __init__(self, resources: Resources) -> None:
        given = resources.spark or SparkSession.getActiveSession()
        self._owned = given is None or (isinstance(given, str) and SparkSession.getActiveSession() is None)
        self._parent = _start(given, resources) if given is None or isinstance(given, str) else given
        self.session = self._parent.newSession()
        for key, value in self._parent.conf.getAll.items():
            if key.startswith(("spark.sql.catalog.", "fs.")) or self.session.conf.isModifiable(key):
                self.session.conf.set(key, value)
        for key, value in SEMANTICS.items():
            self.session.conf.set(key, value)

    def put(self, name: str, frame: pl.DataFrame) -> None:
        signed = frame.with_columns(
            pl.selectors.unsigned_integer().cast(pl.Decimal(20, 0)), pl.col(pl.Null).cast(pl.String)
        )
        self.session.createDataFrame(signed.to_arrow(compat_level=pl.CompatLevel.oldest())).createOrReplaceTempView(
            name
        )

    def create(self, name: str, select_sql: str, *, materialise: bool = True) -> None:
        sql = translate(select_sql, "spark")
        with _plain_errors():
            if materialise:
                self._materialised(self.session.sql(sql)).createOrReplaceTempView(name)
            else:
                self.session.sql(f"CREATE OR REPLACE TEMPORARY VIEW `{name}` AS {sql}")

    def fetch(self, select_sql: str) -> pl.DataFrame:
        with _plain_errors():
            return pl.DataFrame(self.session.sql(translate(select_sql, "spark")).toArrow())

    def scan_parquet(self, name: str, paths: Sequence[Path], *, partitioned: bool = False) -> None:
        reader = self.session.read
        if partitioned:
            top = [folder for folder in paths[0].parents if "=" in folder.name][-1]
            reader = reader.option("basePath", f"file:{top.parent}")
        try:
            with _plain_errors():
                frame = reader.parquet(*("file:" + GLOB_CHARACTER.sub(r"\\\g<0>", str(path)) for path in paths))
        except AnalysisException as error:
            raise DataError(
                f"Spark cannot read {paths[0]} ({error.getCondition()}). Convert it, or use DuckDB."
            ) from None
        # pandas writes times in nanoseconds, which Spark can read only as integers.
        for column, stored in pl.scan_parquet(paths[0], glob=False).collect_schema().items():
            if stored == pl.Datetime and dict(frame.dtypes)[column] == "bigint":
                frame = frame.withColumn(column, functions.expr(f"timestamp_micros(`{column}` DIV 1000)"))
        frame.createOrReplaceTempView(name)

    def scan_text(self, name: str, paths: Sequence[Path], layout: TextLayout) -> None:
        raise UsageError(
            f"Spark reads Parquet files and catalogue tables, and {paths[0]} is text. Convert it, or use DuckDB."
        )

    def catalogue(self, database: str) -> dict[tuple[str, str], str]:
        if Path(database).is_file():
            raise UsageError(f"Spark cannot read the DuckDB file {database}. Export it as Parquet, or use DuckDB.")
        try:
            tables = self.session.sql(f"SHOW TABLES IN {database}").where("NOT isTemporary").collect()
        except AnalysisException:
            raise UsageError(f"There is no folder, file or Spark database {database}.") from None
        prefix = ".".join(map(identifier, database.split(".")))
        return {(database, table.tableName): f"{prefix}.{identifier(table.tableName)}" for table in tables}

    def close(self) -> None:
        if self._owned:
            self._parent.stop()

    def _materialised(self, frame: DataFrame) -> DataFrame:
        """`frame` computed once. A checkpoint, unlike a cache, keeps the plans of a long chain of steps short."""
        durable = self.session.sparkContext.getCheckpointDir()
        frame = frame.checkpoint() if durable else frame.localCheckpoint(eager=False)
        # A checkpoint has no statistics, and without the hint a join to a small one would shuffle a table of events.
        return frame.hint("broadcast") if frame.count() * len(frame.columns) <= BROADCAST_CELLS else frame


def _start(master: str | None, resources: Resources) -> SparkSession:
    master = master or f"local[{resources.threads}]"
    options = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    if master.startswith("local"):
        options |= {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": _java_size(resources.memory_limit or "4GB"),
            "spark.sql.shuffle.partitions": str(4 * resources.threads),
        }
    # Spark's logs of a failed statement quote the value that it failed on.
    logging.getLogger("SQLQueryContextLogger").disabled = True
    try:
        return SparkSession.builder.appName("omop-t2d").master(master).config(map=dict(options)).getOrCreate()
    except (PySparkException, Py4JJavaError):
        raise UsageError(
            f"Spark did not start on {master}. Check that URL, and that Java 17 or later is installed."
        ) from None


def _java_size(size: str) -> str:
    """A memory limit as Java spells it.

    >>> _java_size("1.5GB"), _java_size("800 MiB")
    ('1500m', '800m')
    """
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])(i?B)?", size, re.IGNORECASE)):
        raise UsageError(f"The memory limit {size!r} is not a size such as 8GB.")
    return f"{round(float(parts[1]) * 1000 ** 'MGT'.index(parts[2].upper()))}m"


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except AnalysisException:
        raise
    except (PySparkException, Py4JJavaError) as error:
        message = str(error)
        if "OutOfMemory" in message:
            raise DataError("Spark ran out of memory. Raise --memory-limit, or the executors' memory.") from None
        if file := re.search(r"\[FAILED_READ_FILE.*? file (\S+?)\.?\s", message):
            raise ReadError(
                f"Spark cannot read {file[1]}. Check that it is whole and that every executor sees it."
            ) from None
        condition = re.search(r"\[([A-Z_.]{8,})\]", message)
        raise ReadError(
            f"A Spark job failed ({condition[1] if condition else type(error).__name__}). See Spark's log."
        ) from None
