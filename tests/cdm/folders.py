"""Small extracts written inline."""

import gzip
from pathlib import Path

import polars as pl

from omop_t2d.cdm.extract import Extract
from tests.engines.every import resources

TRAPS = Path(__file__).parents[2] / "fixtures" / "traps"
PERSON = "person_id,year_of_birth\n7001,1960\n7002,1970\n"
HEADER = "person_id,condition_concept_id,condition_start_date\n"
FIRST, SECOND = HEADER + "7001,201826,2019-03-01\n", HEADER + "7002,320128,2020-04-02\n"


def write(folder, files):
    """Write `files`, and a person table unless they name one."""
    if not any("person" in name.lower() and "_ext" not in name for name in files):
        files = {"person.csv": PERSON, **files}
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = gzip.compress(content.encode()) if ".gz" in name else content.encode()
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            content.write_parquet(path)
    return folder


def opened(sources, engine="duckdb"):
    return Extract(sources, resources=resources(engine))


def rows(extract, view, columns="*"):
    table = extract.engine.fetch(f"SELECT {columns} FROM {view}")
    return table.sort(table.columns).rows()


def people_with_conditions(sources):
    with opened(sources) as extract:
        return [person for (person,) in rows(extract, "condition_occurrence", "person_id")]


def specification(test_data, version):
    """Each table's columns and their types, as OHDSI publishes them."""
    path = test_data / "cdm_spec" / f"OMOP_CDMv{version}_Field_Level.csv"
    fields = pl.read_csv(path, infer_schema=False, encoding="utf8-lossy").select(
        "cdmTableName", "cdmFieldName", "cdmDatatype"
    )
    tables = {}
    for table, field, stored in fields.drop_nulls().select(pl.all().str.to_lowercase()).rows():
        tables.setdefault(table, {})[field] = stored.partition("(")[0]
    return tables
