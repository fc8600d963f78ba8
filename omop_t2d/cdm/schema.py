"""The tables and columns that are read, and the views that the rules see."""

from collections.abc import Mapping
from dataclasses import dataclass

from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.values import Kind

ID, NUMBER, TEXT, CODE = Column(Kind.INTEGER), Column(Kind.NUMBER), Column(Kind.TEXT), Column(Kind.CODE)


@dataclass(frozen=True)
class InputTable:
    """A table of an extract."""

    name: str
    columns: Mapping[str, Column]
    """The CDM's own columns or, for a table outside the CDM, all."""
    extras: Mapping[str, Column]
    """Columns that only All of Us and its exports have."""
    required: tuple[tuple[str, ...], ...]
    """Groups of columns. A table with rows must have one of each group."""
    marks: tuple[str, ...] = ()
    """Columns of which any one tells that a file of any name holds this table."""
    date: str | None = None
    """The column that dates a person's row."""
    prefix: str | None = None
    """What the concept columns of an event table start with."""

    @property
    def readable(self) -> dict[str, Column]:
        """Every column that is read."""
        return {**self.columns, **self.extras}


def _date(name: str) -> dict[str, Column]:
    return {name: Column(Kind.DATE, fallback=f"{name}time")}


LABELS = dict.fromkeys(
    ("standard_concept_name", "standard_concept_code", "standard_vocabulary", "source_concept_name"), TEXT
)
SOURCE_CODE = {"source_code": Column(Kind.TEXT, ("source_concept_code",)), "source_vocabulary": TEXT}


def _event(name: str, prefix: str, date: str, more: Mapping[str, Column], extras: Mapping[str, Column]) -> InputTable:
    concept, source_concept, source_value = (
        f"{prefix}_concept_id",
        f"{prefix}_source_concept_id",
        f"{prefix}_source_value",
    )
    columns = {"person_id": ID, concept: ID, **_date(date), source_value: TEXT, source_concept: ID}
    return InputTable(
        name,
        {**columns, f"{prefix}_type_concept_id": ID, **more},
        {**SOURCE_CODE, "src_id": TEXT, **LABELS, **extras},
        required=(("person_id",), (date,), (concept, source_concept, source_value, "source_code")),
        marks=(date, f"{date}time", concept, source_concept),
        date=date,
        prefix=prefix,
    )


def _plain(
    name: str, columns: Mapping[str, Column], required: int, marks: tuple[str, ...] = (), date: str | None = None
) -> InputTable:
    """A table whose first `required` columns must be there."""
    return InputTable(name, columns, {}, tuple((column,) for column in list(columns)[:required]), marks, date)


RESULT = {"value_as_number": NUMBER, "value_as_concept_id": ID}
EVENTS = (
    _event(
        "condition_occurrence",
        "condition",
        "condition_start_date",
        {"condition_source_value": CODE, "condition_status_concept_id": ID, "visit_occurrence_id": ID},
        {},
    ),
    _event("drug_exposure", "drug", "drug_exposure_start_date", _date("drug_exposure_end_date"), {}),
    _event("procedure_occurrence", "procedure", "procedure_date", {}, {}),
    _event(
        "measurement",
        "measurement",
        "measurement_date",
        {
            "operator_concept_id": ID,
            **RESULT,
            "unit_concept_id": ID,
            "unit_source_value": Column(Kind.TEXT, ("unit_concept_name",)),
            "range_high": NUMBER,
        },
        {},
    ),
    _event(
        "observation",
        "observation",
        "observation_date",
        RESULT,
        {"value_source_concept_id": ID, "questionnaire_response_id": ID},
    ),
    _event("device_exposure", "device", "device_exposure_start_date", {}, {}),
)
SURVEY = _plain(
    "survey",
    {"person_id": ID, **_date("survey_date"), "answer_concept_id": ID, "question_concept_id": ID, "question": TEXT},
    required=3,
    marks=("question_concept_id", "answer_concept_id", "survey_datetime"),
    date="survey_date",
)
VISIT = InputTable(
    "visit_occurrence",
    {
        "person_id": ID,
        "visit_occurrence_id": ID,
        "visit_concept_id": ID,
        **_date("visit_start_date"),
        **_date("visit_end_date"),
        "visit_type_concept_id": ID,
    },
    {"src_id": TEXT},
    required=(("person_id",), ("visit_start_date",)),
    marks=("visit_start_date", "visit_start_datetime", "visit_concept_id"),
    date="visit_start_date",
)
PERIOD = _plain(
    "observation_period",
    {"person_id": ID, **_date("observation_period_start_date"), **_date("observation_period_end_date")},
    required=3,
    marks=("observation_period_start_date",),
    date="observation_period_start_date",
)
_DEATH = {"person_id": ID, **_date("death_date"), "cause_concept_id": ID, "cause_source_value": TEXT}
AOU_DEATH = _plain(
    "aou_death", {**_DEATH, "primary_death_record": Column(Kind.BOOLEAN)}, 2, ("primary_death_record",), "death_date"
)
DEATH = _plain("death", _DEATH, 2, ("death_date", "death_datetime"), "death_date")
_ALL_OF_US = {"sex_at_birth_concept_id": ID, "region": Column(Kind.TEXT, ("state_of_residence_source_value",))}
PERSON = InputTable(
    "person",
    {
        **dict.fromkeys(("person_id", "gender_concept_id", "year_of_birth", "month_of_birth", "day_of_birth"), ID),
        "birth_datetime": Column(Kind.DATE, ("date_of_birth", "birth_date")),
        **dict.fromkeys(("race_concept_id", "ethnicity_concept_id", "location_id"), ID),
    },
    _ALL_OF_US,
    required=(("person_id",), ("year_of_birth", "birth_datetime")),
    marks=("year_of_birth", "date_of_birth", "birth_datetime", "gender_concept_id"),
)
PERSON_EXT = _plain("person_ext", {"person_id": ID, **_ALL_OF_US}, required=1)
LOCATION = _plain("location", {"location_id": ID, "state": TEXT}, required=1)
CONCEPT = _plain(
    "concept",
    {"concept_id": ID}
    | dict.fromkeys(
        ("concept_name", "domain_id", "vocabulary_id", "concept_class_id", "standard_concept", "concept_code"), TEXT
    ),
    required=1,
)
ANCESTOR = _plain("concept_ancestor", {"ancestor_concept_id": ID, "descendant_concept_id": ID}, required=2)
EXTENSIONS = {
    table.name: _plain(f"{table.name}_ext", {f"{table.name}_id": ID, "src_id": TEXT}, required=1)
    for table in (*EVENTS, VISIT)
}
"""All of Us's side tables, which say where each row came from."""

TABLES = {
    table.name: table
    for table in (
        *EVENTS,
        SURVEY,
        VISIT,
        PERSON,
        PERIOD,
        AOU_DEATH,
        DEATH,
        PERSON_EXT,
        LOCATION,
        CONCEPT,
        ANCESTOR,
        *EXTENSIONS.values(),
    )
}
"""In the order in which their marks are tried, since a notebook's frame of events may carry a person's columns too."""

DATED = tuple(table for table in TABLES.values() if table.date)
"""The tables whose rows belong to a person and a day."""

VIEWS: dict[str, tuple[str, ...]] = {
    "person": (
        "person_id",
        "gender_concept_id",
        "sex_at_birth_concept_id",
        "birth_date",
        "race_concept_id",
        "ethnicity_concept_id",
        "region",
    ),
    **{table.name: tuple(table.readable) for table in (PERIOD, VISIT, DEATH, CONCEPT, ANCESTOR)},
    **{
        table.name: (
            *(name for name in table.readable if name not in (*LABELS, "questionnaire_response_id")),
            "from_survey",
        )
        for table in EVENTS
    },
}
"""The columns of each view."""

OTHER_TABLES = {
    "attribute_definition", "care_site", "cdm_source", "cohort", "cohort_attribute", "cohort_definition",
    "concept_class", "concept_relationship", "concept_synonym", "condition_era", "cost", "domain", "dose_era",
    "drug_era", "drug_strength", "episode", "episode_event", "fact_relationship", "metadata", "note", "note_nlp",
    "payer_plan_period", "provider", "relationship", "source_to_concept_map", "specimen", "visit_detail",
    "vocabulary", "concept_cpt4", "survey_conduct",
}  # fmt: skip
"""Tables that are not read, though some have the marks of one that is."""
