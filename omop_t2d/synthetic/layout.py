"""People and events laid out as tables of CDM 5.4."""

import numpy as np
import polars as pl

from omop_t2d.synthetic.genotypes import POPULATIONS
from omop_t2d.synthetic.outcomes import Outcomes
from omop_t2d.synthetic.people import People
from omop_t2d.synthetic.recipe import day_number
from omop_t2d.synthetic.sampling import Flags, Ints
from omop_t2d.synthetic.vocabulary import ICD10_START, Vocabulary

# Domain: the table, the prefix of its concept columns, and its date column.
EVENT_TABLES = {
    "Condition": ("condition_occurrence", "condition", "condition_start_date"),
    "Drug": ("drug_exposure", "drug", "drug_exposure_start_date"),
    "Procedure": ("procedure_occurrence", "procedure", "procedure_date"),
    "Measurement": ("measurement", "measurement", "measurement_date"),
    "Observation": ("observation", "observation", "observation_date"),
    "Device": ("device_exposure", "device", "device_exposure_start_date"),
}
# A day's visit is of the last kind that any of its codes needs. Research alone makes no visit.
SETTINGS = ("research", "outpatient", "emergency", "inpatient")
IS_CARE = pl.col("setting") != SETTINGS.index("research")
STATES = ("AZ", "CA", "IL", "MA", "NY", "TX")
RACES = {"eur": "white", "afr": "black", "amr": "white", "eas": "asian"}
DAYS_SUPPLY = 90
DAY_BITS = 16


def location_table() -> pl.DataFrame:
    return pl.DataFrame({"location_id": range(1, len(STATES) + 1), "state": STATES})


def person_tables(
    rng: np.random.Generator, vocabulary: Vocabulary, people: People, outcomes: Outcomes, person_ids: Ints
) -> dict[str, pl.DataFrame]:
    """`person`, `observation_period` and `death`."""
    concept = vocabulary.concept_id
    birth = as_dates(people.birth)
    hispanic = people.population == list(POPULATIONS).index("amr")
    person = {
        "person_id": person_ids,
        "gender_concept_id": np.where(people.male, concept("male"), concept("female")),
        "year_of_birth": birth.dt.year(),
        "month_of_birth": birth.dt.month(),
        "day_of_birth": birth.dt.day(),
        "birth_datetime": birth.cast(pl.Datetime("us")),
        "race_concept_id": np.array([concept(RACES[name]) for name in POPULATIONS])[people.population],
        "ethnicity_concept_id": np.where(hispanic, concept("hispanic"), concept("not_hispanic")),
        "location_id": 1 + rng.integers(len(STATES), size=len(people)),
    }
    period = {
        "observation_period_id": person_ids,
        "person_id": person_ids,
        "observation_period_start_date": as_dates(people.start),
        "observation_period_end_date": as_dates(outcomes.end),
        "period_type_concept_id": concept("ehr"),
    }
    cardiovascular, other = (
        rng.choice([vocabulary[key] for key in keys], len(people))
        for keys in (("infarct", "stroke"), ("lung_cancer", "pneumonia"))
    )
    # Death certificates took up ICD-10 in 1999, long before billing did.
    causes = np.where(outcomes.cardiovascular_death, cardiovascular, other)
    cause = _as_coded(vocabulary, causes, "cause", icd10=True)
    death = cause.select(
        pl.Series("person_id", person_ids),
        pl.all(),
        death_date=as_dates(outcomes.end),
        death_type_concept_id=concept("ehr"),
    )
    return {
        "person": pl.DataFrame(person),
        "observation_period": pl.DataFrame(period),
        "death": death.filter(outcomes.died),
    }


def event_tables(
    vocabulary: Vocabulary, events: pl.DataFrame, person_ids: Ints, first_id: int
) -> dict[str, pl.DataFrame]:
    """`visit_occurrence`, with a visit for each day of care, and the six event tables, in order of person and date."""
    setting, domain = (
        vocabulary.frame[name].cast(pl.Enum(values)).to_physical()
        for name, values in (("setting", SETTINGS), ("domain_id", _domains(vocabulary)))
    )
    events = (
        events.with_columns(
            visit=pl.col("person") * 2**DAY_BITS + pl.col("day"), setting=setting.gather(events["code"])
        )
        .sort("visit", maintain_order=True)
        .with_columns(visit_occurrence_id=pl.col("visit").rle_id().cast(pl.Int64) + first_id)
    )
    events = events.with_columns(person_id=person_ids[events["person"].to_numpy()])
    domains = domain.gather(events["code"])
    tables = {"visit_occurrence": _visits(vocabulary, events)}
    for position, (table, prefix, date_column) in enumerate(EVENT_TABLES.values()):
        tables[table] = _event_table(
            vocabulary, events.filter(domains == position), table, prefix, date_column, first_id
        )
    return tables


def as_dates(days: Ints) -> pl.Series:
    return pl.Series(days, dtype=pl.Int32).cast(pl.Date)


def _domains(vocabulary: Vocabulary) -> list[str]:
    return list(dict.fromkeys([*EVENT_TABLES, *vocabulary.frame["domain_id"]]))


def _visits(vocabulary: Vocabulary, events: pl.DataFrame) -> pl.DataFrame:
    kinds = {position: vocabulary.concept_id(name) for position, name in enumerate(SETTINGS) if name != "research"}
    return (
        events.lazy()
        .filter(IS_CARE)
        .set_sorted("visit_occurrence_id")
        .group_by("visit_occurrence_id", maintain_order=True)
        .agg(pl.col("person_id", "day").first(), pl.col("setting").max())
        .select(
            "visit_occurrence_id",
            "person_id",
            visit_concept_id=pl.col("setting").replace_strict(kinds, return_dtype=pl.Int64),
            visit_start_date=pl.col("day").cast(pl.Date),
            visit_end_date=pl.col("day").cast(pl.Date),
            visit_type_concept_id=vocabulary.concept_id("ehr"),
        )
        .collect()
    )


def _event_table(
    vocabulary: Vocabulary, events: pl.DataFrame, table: str, prefix: str, date_column: str, first_id: int
) -> pl.DataFrame:
    icd10 = events["day"].to_numpy() >= day_number(ICD10_START)
    rows = events.select(
        (pl.int_range(pl.len()) + first_id).alias(f"{table}_id"),
        "person_id",
        pl.col("day").cast(pl.Date).alias(date_column),
        pl.lit(vocabulary.concept_id("ehr")).alias(f"{prefix}_type_concept_id"),
        pl.when(IS_CARE).then("visit_occurrence_id"),
    ).hstack(_as_coded(vocabulary, events["code"].to_numpy(), prefix, icd10=icd10))
    if table == "drug_exposure":
        last_day = pl.col(date_column) + pl.duration(days=DAYS_SUPPLY - 1)
        return rows.with_columns(drug_exposure_end_date=last_day, days_supply=DAYS_SUPPLY)
    if table == "measurement":
        units = vocabulary.units.select(
            pl.col("unit_concept_id", "unit_source_value", "range_high").gather(events["unit"])
        )
        return rows.hstack(units).with_columns(value_as_number=events["value"])
    return rows


def _as_coded(vocabulary: Vocabulary, codes: Ints, prefix: str, *, icd10: Flags | bool) -> pl.DataFrame:
    """The standard concept, and the source code and concept of the ICD era where the code has one."""
    eras = pl.concat(
        vocabulary.frame.select(
            pl.col("concept_id").alias(f"{prefix}_concept_id"),
            pl.coalesce(icd, "concept_code").alias(f"{prefix}_source_value"),
            pl.when(pl.col(icd).is_null())
            .then("concept_id")
            .otherwise(pl.col(f"{icd}_concept_id").fill_null(0))
            .alias(f"{prefix}_source_concept_id"),
        )
        for icd in ("icd9", "icd10")
    )
    return eras.rechunk()[codes + vocabulary.frame.height * icd10]
