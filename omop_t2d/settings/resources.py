"""What a stage may use. None of it is a choice about the study, so none of it is stored."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args, get_type_hints

from omop_t2d.errors import UsageError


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

    @classmethod
    def of(cls, **chosen: Any) -> Self:
        """Checked resources. None leaves the default, and naming a Spark master or session chooses that engine."""
        chosen = {name: value for name, value in chosen.items() if value is not None}
        kinds = get_type_hints(cls)
        for name, value in chosen.items():
            if name not in kinds:
                raise UsageError(f"{name} is not an option of Study. The resources are {', '.join(kinds)}.")
            if name in ("engine", "device", "kernels") and value not in get_args(kinds[name]):
                raise UsageError(f"{name} must be one of {', '.join(get_args(kinds[name]))}.")
        if chosen.get("threads", 1) < 1:
            raise UsageError("threads must be 1 or more.")
        implied: dict[str, Any] = {"engine": "spark"} if "spark" in chosen else {}
        return cls(**implied | chosen)
