"""What a stage may use. None of it changes a result, so none of it is stored."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Resources:
    """Threads, memory, and where the SQL and the model run."""

    threads: int = field(default_factory=lambda: os.cpu_count() or 1)
    memory_limit: str | None = None
    """DuckDB's limit, such as "8GB". Past it DuckDB spills to disk."""
    engine: Literal["duckdb", "spark"] = "duckdb"
    spark: Any = None
    """A SparkSession, or the URL of a Spark master."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    kernels: Literal["auto", "torch-sparse"] = "auto"
