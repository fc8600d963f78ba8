"""Every table that `results.duckdb` can hold, by the topic that declares it."""

from importlib import import_module

from omop_t2d.store import Table

_DECLARED_IN = {
    "Cohort": "cohort.tables",
    "Genetics": "genetics.tables",
    "Risk model": "training.tables",
    "Performance": "evaluation.tables",
    "Subtypes": "subtypes.tables",
    "Biomarkers and virtual patients": "biomarkers.tables",
    "Outcomes": "outcomes.tables",
    "Another extract": "prediction.tables",
    "Provenance": "store.manifest",
}


def tables_by_topic() -> dict[str, list[Table]]:
    """The tables in the order of their declarations. One that a later topic imports is listed once."""
    seen: set[Table] = set()
    topics = {}
    for topic, module in _DECLARED_IN.items():
        declared = vars(import_module(f"omop_t2d.{module}")).values()
        topics[topic] = [table for table in declared if isinstance(table, Table) and table not in seen]
        seen.update(topics[topic])
    return topics
