import re

import duckdb
import pytest
import sqlglot

from omop_t2d.cdm.bigquery import extract_sql
from omop_t2d.cdm.schema import VIEWS
from omop_t2d.errors import UsageError
from omop_t2d.synthetic.cdm import generate
from tests.cdm.folders import opened, rows, specification

TRACED = (
    "condition_occurrence drug_exposure procedure_occurrence measurement observation device_exposure visit_occurrence"
)
TYPES = {"integer": "INT64", "float": "DOUBLE", "varchar": "STRING", "date": "DATE", "datetime": "TIMESTAMP"}


def specified(test_data, version, all_of_us):
    """Each table's columns and their GoogleSQL types."""
    spec = specification(test_data, version)
    tables = {table: {name: TYPES[stored] for name, stored in columns.items()} for table, columns in spec.items()}
    if all_of_us:
        tables["person"] |= {"sex_at_birth_concept_id": "INT64", "state_of_residence_source_value": "STRING"}
        tables["observation"] |= {"value_source_concept_id": "INT64", "questionnaire_response_id": "INT64"}
        tables["aou_death"] = {**tables["death"], "primary_death_record": "BOOL"}
        tables |= {f"{name}_ext": {f"{name}_id": "INT64", "src_id": "STRING"} for name in TRACED.split()}
    return tables


def statements(**options):
    return extract_sql("my-project.cdr", "gs://bucket/study/", **options).split("\n\n")


@pytest.mark.parametrize(("version", "all_of_us"), [("5.3", True), ("5.3", False), ("5.4", False)])
def test_googlesql_s_own_analyser_accepts_the_script(test_data, version, all_of_us):
    api, types = pytest.importorskip("zetasql.api"), pytest.importorskip("zetasql.types")
    language = types.LanguageOptions.maximum_features()
    catalogue = api.CatalogBuilder("bigquery")
    for name, columns in specified(test_data, version, all_of_us).items():
        table = api.TableBuilder(f"my-project.cdr.{name}")
        for column, stored in columns.items():
            table.add_column(column, getattr(types.TypeKind, f"TYPE_{stored}"))
        catalogue.add_table(table.build())
    catalogue.with_builtin_functions(types.ZetaSQLBuiltinFunctionOptions(language_options=language))
    analyser = api.Analyzer(types.AnalyzerOptions(language_options=language), catalogue.build())
    for statement in statements(all_of_us=all_of_us):
        assert isinstance(analyser.analyze_statement(statement), types.ResolvedExportDataStmt)
    with pytest.raises(Exception, match="no_such_column"):
        analyser.analyze_statement(statements(all_of_us=all_of_us)[0].replace("t.person_id", "t.no_such_column"))


def test_what_the_script_writes_gives_the_views_of_the_whole_dataset(test_data, tmp_path):
    frames, database = generate(60, seed=1), duckdb.connect()
    database.execute("SET TimeZone = 'UTC'")
    tables = specified(test_data, "5.4", all_of_us=True)
    for name, columns in tables.items():
        database.execute(
            f"CREATE TABLE {name} ({', '.join(f'{c} {t}' for c, t in columns.items() if c.isidentifier())})"
        )
        if name in frames:
            database.register("given", frames[name])
            database.execute(f"INSERT INTO {name} BY NAME FROM given")
    database.execute(
        "INSERT INTO measurement_ext SELECT measurement_id, 'EHR site ' || (person_id % 3) FROM measurement;"
        "UPDATE person SET state_of_residence_source_value = 'PIIState_NY', sex_at_birth_concept_id = 45878463;"
        "UPDATE drug_exposure SET drug_exposure_start_datetime = drug_exposure_start_date, "
        "drug_exposure_start_date = NULL;"
        "INSERT INTO aou_death BY NAME SELECT min(person_id) person_id, DATE '2030-01-01' death_date, "
        "true primary_death_record FROM person"
    )
    for statement in statements():
        uri, select = re.fullmatch(r"EXPORT .*'gs://bucket/study/(.*?)'.*?\nAS (.*);", statement, re.DOTALL).groups()
        shard = tmp_path / uri.replace("*", "000000000000")
        shard.parent.mkdir()
        query = sqlglot.transpile(select.replace("my-project.cdr.", ""), read="bigquery", write="duckdb")[0]
        database.sql(query).pl().write_parquet(shard)
    whole = {name: database.table(name).pl() for name in tables if name != "note_nlp"}
    with opened(tmp_path) as exported, opened(whole) as extract:
        assert exported.has("measurement")
        for view in VIEWS:
            assert rows(exported, view) == rows(extract, view)


@pytest.mark.parametrize(
    ("dataset", "bucket"), [("a`; DROP", "gs://b"), ("p.d", "gs://b/it's"), ("p.d", "b"), ("", "gs://b")]
)
def test_a_name_that_is_not_one_is_refused(dataset, bucket):
    with pytest.raises(UsageError, match="Give it as"):
        extract_sql(dataset, bucket)
