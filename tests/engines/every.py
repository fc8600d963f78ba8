"""`@on_every_engine` runs a test with `engine` as each engine's name, and `resources(engine)` starts it."""

import os
import tempfile
from functools import cache

import pytest

from omop_t2d.settings import Resources

SPARK_MARKS = [pytest.mark.spark, pytest.mark.xdist_group("spark")]
on_every_engine = pytest.mark.parametrize("engine", ["duckdb", pytest.param("spark", marks=SPARK_MARKS)])

# On a few hundred rows Spark's time goes into compiling and planning.
FOR_SMALL_DATA = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "America/Chicago",
}


@cache
def warehouse():
    return tempfile.TemporaryDirectory()


@cache
def spark_session():
    """One session for all tests, in a time zone that the engine must not take up."""
    sql = pytest.importorskip("pyspark.sql", reason="the spark extra is not installed")
    options = {**FOR_SMALL_DATA, "spark.sql.warehouse.dir": warehouse().name}
    return (
        sql.SparkSession.builder.master(os.environ.get("OMOP_T2D_SPARK_MASTER", "local[1]"))
        .config(map=options)
        .getOrCreate()
    )


def resources(engine="duckdb"):
    return Resources(threads=1, engine=engine, spark=spark_session() if engine == "spark" else None)
