"""Start the engine that was asked for."""

from importlib.util import find_spec

from omop_t2d.engines.duck import DuckDBEngine
from omop_t2d.engines.engine import Engine
from omop_t2d.errors import UsageError
from omop_t2d.settings import Resources


def start_engine(resources: Resources) -> Engine:
    """A new engine, which the caller closes."""
    if resources.engine == "duckdb":
        return DuckDBEngine(resources)
    if find_spec("pyspark") is None:
        raise UsageError("The Spark engine needs Java 17 or later and pyspark: pip install 'pyspark>=4'.")
    from omop_t2d.engines.spark import SparkEngine

    return SparkEngine(resources)
