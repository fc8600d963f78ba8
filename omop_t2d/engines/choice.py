"""Start the engine that was asked for."""

from omop_t2d.engines.duck import DuckDBEngine
from omop_t2d.engines.engine import Engine
from omop_t2d.settings import Resources


def start_engine(resources: Resources) -> Engine:
    """A new engine, which the caller closes."""
    return DuckDBEngine(resources)
