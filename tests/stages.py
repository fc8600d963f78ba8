"""Run stage functions on tables held in memory."""

from omop_t2d.settings import Resources, Settings
from omop_t2d.stage import Context

QUICK = {
    "model": {"epochs": 20},
    "subtypes": {"stability_runs": 2},
    "compare": {"baselines": ["lr", "svm"]},
    "biomarkers": {"starts": 20, "resamples": 10, "null_samples": 9},
    "simulation": {"people": 2000, "seeds": 2},
}
"""Settings that cut the repeats of every stage, for tests of the whole."""


class MemoryResults:
    def __init__(self, tables=None):
        self.tables = {table: table.conform(frame) for table, frame in (tables or {}).items()}

    def has(self, table):
        return table in self.tables

    def read(self, table, *columns):
        return self.tables[table].select(*(columns or table.columns))


def context(folder, tables=None, protocol="recommended", **settings):
    """A stage's context with `tables` as the earlier results."""
    return Context(Settings.of(protocol, **settings), Resources(threads=1, device="cpu"), MemoryResults(tables), folder)
