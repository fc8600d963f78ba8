"""The GoogleSQL that exports from BigQuery just what is read."""

import re

from omop_t2d.cdm.schema import AOU_DEATH, EXTENSIONS, LOCATION, PERIOD, PERSON_EXT, SURVEY, TABLES, InputTable
from omop_t2d.errors import UsageError

ALL_OF_US_COLUMNS = {
    "person": ("sex_at_birth_concept_id", "state_of_residence_source_value"),
    "observation": ("value_source_concept_id", "questionnaire_response_id"),
}


def extract_sql(dataset: str, bucket: str, *, all_of_us: bool = True) -> str:
    """A script that writes each table of `dataset` as a folder of Parquet shards under `bucket`.

    Without `all_of_us` it names only what CDM 5.3 and 5.4 both have. It does not overwrite: a shard left from an
    earlier export would be counted with the new ones.

    >>> print(extract_sql("project.cdr", "gs://study/cdm").split("\\n\\n")[-2])
    EXPORT DATA OPTIONS (uri = 'gs://study/cdm/concept_ancestor/*.parquet', format = 'PARQUET', compression = 'SNAPPY')
    AS SELECT
      t.ancestor_concept_id,
      t.descendant_concept_id
    FROM `project.cdr.concept_ancestor` AS t;
    """
    if not re.fullmatch(r"([a-z0-9.-]+:)?([A-Za-z0-9-]+[.:])?\w+", dataset, re.ASCII):
        raise UsageError(f"{dataset!r} is not a BigQuery dataset. Give it as project.dataset.")
    if not re.fullmatch(r"gs://[a-z0-9._-]+(/[\w./=+@ -]*)?", bucket):
        raise UsageError(f"{bucket!r} is not a folder of a Cloud Storage bucket. Give it as gs://bucket/folder.")
    dataset = re.sub(r":(\w+)$", r".\1", dataset)
    left_out = (SURVEY, PERSON_EXT, AOU_DEATH, *EXTENSIONS.values(), *([LOCATION] if all_of_us else []))
    tables = [table for table in TABLES.values() if table not in left_out]
    # Last, since older releases lack it, and a script stops at its first failure.
    tables += [AOU_DEATH] if all_of_us else []
    return "\n\n".join(
        f"EXPORT DATA OPTIONS (uri = '{bucket.rstrip('/')}/{table.name}/*.parquet', format = 'PARQUET', "
        f"compression = 'SNAPPY')\nAS {_select(table, dataset, all_of_us)};"
        for table in tables
    )


def _select(table: InputTable, dataset: str, all_of_us: bool) -> str:
    values = [
        f"COALESCE(t.{name}, DATE(t.{column.fallback})) AS {name}"
        if column.fallback and table is not PERIOD
        else f"t.{name}"
        for name, column in table.columns.items()
    ]
    source = f"`{dataset}.{table.name}` AS t"
    if all_of_us:
        values += [f"t.{name}" for name in ALL_OF_US_COLUMNS.get(table.name, ())]
    if all_of_us and table.name in EXTENSIONS:
        values.append("x.src_id")
        source += f"\nLEFT JOIN `{dataset}.{table.name}_ext` AS x ON x.{table.name}_id = t.{table.name}_id"
    return "SELECT\n  " + ",\n  ".join(values) + f"\nFROM {source}"
