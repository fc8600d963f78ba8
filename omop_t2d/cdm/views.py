"""The typed views that the rules read. Behind each lies `_name`: the table as loaded, with every row."""

from collections.abc import Collection, Mapping

import polars as pl

from omop_t2d.cdm.people import create_deaths, create_people
from omop_t2d.cdm.schema import AOU_DEATH, DATED, DEATH, EVENTS, EXTENSIONS, SURVEY, VIEWS, InputTable
from omop_t2d.cdm.screening import screen
from omop_t2d.engines.engine import Engine
from omop_t2d.tabular.load import select_list

SURVEY_AS_OBSERVATION = {
    "person_id": "person_id",
    "observation_concept_id": "question_concept_id",
    "observation_date": "survey_date",
    "observation_source_concept_id": "question_concept_id",
    "value_source_concept_id": "answer_concept_id",
    "from_survey": "true",
}


def create_views(engine: Engine, present: Mapping[str, Collection[str]], person_source: str) -> pl.DataFrame:
    """Make every view of `VIEWS`, and count what they leave out. `present` has the columns of each table with rows."""
    create_people(engine, person_source)
    for table in DATED:
        if has_extension(table.name, present):
            _trace_origins(engine, table, present[table.name])
    set_aside = screen(engine, present)
    for table in (table for table in DATED if table not in (SURVEY, DEATH, AOU_DEATH)):
        engine.create(table.name, _dated_view(table, present), materialise=False)
    create_deaths(engine)
    engine.create("concept_ancestor", "SELECT * FROM _concept_ancestor", materialise=False)
    _create_concepts(engine, present)
    return set_aside


def _dated_view(table: InputTable, present: Mapping[str, Collection[str]]) -> str:
    values = {name: name for name in VIEWS[table.name]}
    if "from_survey" in values:
        answered = "questionnaire_response_id" in present.get(table.name, ())
        values["from_survey"] = "coalesce(questionnaire_response_id <> 0, false)" if answered else "false"
    select = f"SELECT {', '.join(f'{value} AS {name}' for name, value in values.items())} FROM _usable_{table.name}"
    if table.name == "observation" and SURVEY.name in present:
        answers = ", ".join(SURVEY_AS_OBSERVATION.get(name, "NULL") for name in values)
        select += f" UNION ALL SELECT {answers} FROM _usable_survey"
    return select


def has_extension(table: str, tables: Collection[str]) -> bool:
    """Whether a side table among `tables` says where the rows of `table` came from."""
    return table in EXTENSIONS and table in tables and EXTENSIONS[table].name in tables


def _trace_origins(engine: Engine, table: InputTable, present: Collection[str]) -> None:
    """Give each row its `src_id`, once: the side table is as long as the table, too long to join in every query."""
    name, key = table.name, f"{table.name}_id"
    kept = [column for column in table.readable if column in present and column != "src_id"]
    engine.create(
        f"_{name}_traced",
        f"SELECT e.{', e.'.join(kept)}, coalesce(e.src_id, x.src_id) AS src_id FROM _{name} AS e "
        f"LEFT JOIN (SELECT {key}, min(src_id) AS src_id FROM _{name}_ext GROUP BY {key}) AS x ON x.{key} = e.{key}",
    )
    values = select_list({column: column for column in (*kept, "src_id")}, table.readable)
    engine.create(f"_{name}", f"SELECT {values} FROM _{name}_traced", materialise=False)


def _create_concepts(engine: Engine, present: Mapping[str, Collection[str]]) -> None:
    """The vocabulary, and after it whatever else the label columns of a Workbench export name."""
    labels = []
    for table in EVENTS:
        columns, prefix = present.get(table.name, ()), table.prefix
        domain = f"'{str(prefix).title()}' AS domain_id"
        if "standard_concept_name" in columns:
            labels.append(
                f"SELECT {prefix}_concept_id AS concept_id, standard_concept_name AS concept_name, {domain}, "
                f"standard_vocabulary AS vocabulary_id, standard_concept_code AS concept_code FROM _{table.name}"
            )
        if "source_concept_name" in columns:
            labels.append(
                f"SELECT {prefix}_source_concept_id AS concept_id, source_concept_name AS concept_name, {domain}, "
                f"source_vocabulary AS vocabulary_id, source_code AS concept_code FROM _{table.name}"
            )
    if "question" in present.get(SURVEY.name, ()):
        labels.append(
            "SELECT question_concept_id AS concept_id, question AS concept_name, 'Observation' AS domain_id, "
            "CAST(NULL AS VARCHAR) AS vocabulary_id, CAST(NULL AS VARCHAR) AS concept_code FROM _survey"
        )
    select = "SELECT * FROM _concept"
    if labels:
        engine.create(
            "_labelled_concept",
            "SELECT concept_id, min(concept_name) AS concept_name, min(domain_id) AS domain_id, "
            "min(vocabulary_id) AS vocabulary_id, CAST(NULL AS VARCHAR) AS concept_class_id, "
            "CAST(NULL AS VARCHAR) AS standard_concept, min(concept_code) AS concept_code "
            f"FROM ({' UNION ALL '.join(labels)}) AS l WHERE concept_id <> 0 "
            "AND NOT EXISTS (SELECT 1 FROM _concept AS c WHERE c.concept_id = l.concept_id) GROUP BY concept_id",
        )
        select += " UNION ALL SELECT * FROM _labelled_concept"
    engine.create("concept", select, materialise=False)
