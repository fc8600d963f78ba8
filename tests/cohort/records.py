"""Small CDMs written inline. Days count from ORIGIN."""

from datetime import date, timedelta
from pathlib import Path

import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cdm.schema import TABLES
from omop_t2d.cohort import stage
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Resources, Settings
from tests.stages import context

FIXTURES = Path(__file__).parents[2] / "fixtures"
TINY = FIXTURES / "tiny_cdm"
ORIGIN = date(2015, 1, 1)
TYPE_2, TYPE_1, UNTYPED, PREGNANT, HEADACHE = 201826, 201254, 4008576, 4299535, 378253
HBA1C, FASTING, METFORMIN, GLIPIZIDE = 3004410, 3037110, 1503297, 1560171
PERCENT, MG_DL = 8554, 8840
_TABLE = {"condition": "condition_occurrence", "drug": "drug_exposure", "procedure": "procedure_occurrence"}


def on(day):
    return ORIGIN + timedelta(days=day)


def row(domain, person, day, concept, *, code=None, source=None, **columns):
    table = _TABLE.get(domain, "device_exposure" if domain == "device" else domain)
    return table, {
        "person_id": person,
        TABLES[table].date: on(day),
        f"{domain}_concept_id": concept,
        f"{domain}_source_value": code,
        f"{domain}_source_concept_id": source,
        **columns,
    }


def lab(person, day, concept, value, unit=PERCENT, **columns):
    return row("measurement", person, day, concept, value_as_number=float(value), unit_concept_id=unit, **columns)


def cdm(rows, **tables):
    """Frames of `rows`, each a table's name and a record. Everyone is a woman born in 1960 unless `person` is given."""
    people = sorted({record["person_id"] for _, record in rows})
    frames = {"person": pl.DataFrame({"person_id": people, "gender_concept_id": 8532, "year_of_birth": 1960})}
    for table in {table for table, _ in rows}:
        frames[table] = pl.DataFrame([record for name, record in rows if name == table], infer_schema_length=None)
    return frames | tables


def steps(source, *names, protocol="recommended", put=None, **settings):
    """The rows of each step."""
    with Extract(source, resources=Resources(threads=1)) as extract:
        rules = Rules(extract, Settings.of(protocol, **settings))
        stage.restrict_samples(rules)
        for name, frame in (put or {}).items():
            rules.put(name, frame)
        frames = [rules.fetch(name) for name in names]
    return frames[0] if len(names) == 1 else frames


def run(source, protocol="recommended", *, threads=1, options=None, **settings):
    with Extract(source, resources=Resources(threads=threads)) as extract:
        return stage.run(context(Path(), protocol=protocol, **settings), extract, **(options or {}))


def column(frame, name):
    return dict(frame.select("person_id", name).rows())
