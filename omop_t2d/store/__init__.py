"""The results folder: `results.duckdb`, its manifest, and the files that stages save beside it."""

from omop_t2d.store.table import Table

__all__ = ["Table"]
