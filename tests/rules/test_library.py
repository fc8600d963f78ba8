import duckdb
import pytest
import sqlglot
from sqlglot import exp

from omop_t2d.cdm.schema import VIEWS
from omop_t2d.errors import UsageError
from omop_t2d.rules.library import FOLDER, data_files, load_data, load_step, set_names, step_files
from omop_t2d.rules.listing import listing
from omop_t2d.rules.parameters import parameter_tables
from omop_t2d.rules.version import HASH_OF_VERSION, SQL_VERSION, sql_hash
from omop_t2d.settings import Settings


def test_the_version_changes_with_the_sql():
    assert sql_hash() == HASH_OF_VERSION[SQL_VERSION], "sql/ has changed: add a version in omop_t2d/rules/version.py"


def test_each_header_names_exactly_what_its_statement_reads():
    for name in step_files():
        step = load_step(name)
        tree = sqlglot.parse_one(step.sql, read="duckdb")
        read = {table.name for table in tree.find_all(exp.Table)} - {cte.alias for cte in tree.find_all(exp.CTE)}
        assert read - {""} == set(step.reads), name


def test_no_two_tables_share_a_name():
    names = [*(path.stem for path in FOLDER.glob("*/*.sql")), *data_files(), *VIEWS]
    assert len(names) == len(set(names))


def test_each_unit_has_one_range_and_belongs_to_a_concept_set():
    units = load_data("units")
    assert set(units["analyte"]) <= set(set_names())
    assert units.drop("unit_concept_id").unique().select("analyte", "unit").is_unique().all()
    assert units.select("analyte", "unit_concept_id").is_unique().all()


def test_an_unknown_concept_set_suggests_the_right_one():
    with pytest.raises(UsageError, match="Did you mean 'type_2_diabetes'"):
        parameter_tables(Settings.of(concepts={"type2_diabetes": [1]}))


def test_the_listing_holds_the_settings_and_puts_each_step_after_what_it_reads():
    script = listing(Settings.of(phenotype={"hba1c_percent": 7.25}, concepts={"hba1c": [123]}))
    made = [statement.this.name for statement in sqlglot.parse(script, read="duckdb")]
    for name in step_files():
        assert not set(load_step(name).reads) & set(made[made.index(name) :])
    with duckdb.connect() as connection:
        for statement in sqlglot.parse(script, read="duckdb"):
            if statement.this.name in ("phenotype_settings", "added_concepts"):
                connection.execute(statement.sql("duckdb"))
        found = connection.sql("SELECT hba1c_percent, concept_id FROM phenotype_settings, added_concepts").fetchall()
    assert found == [(7.25, 123)]


@pytest.mark.parametrize(
    ("dialect", "regex"), [("bigquery", "REGEXP_CONTAINS"), ("postgres", " ~ "), ("snowflake", "REGEXP_COUNT")]
)
def test_the_listing_speaks_other_dialects(dialect, regex):
    assert regex in listing(Settings.of(), dialect, "shared/code_set.sql")


@pytest.mark.parametrize("dialect", ["tsql", "mysql", "postgres", "bigquery", "snowflake", "spark"])
def test_every_step_is_translated_or_says_why_not(dialect):
    script = listing(Settings.of(), dialect)
    assert all(f" {name} AS\n" in script for name in step_files())
    assert "ARG_MAX" not in script
    assert ("it has nothing like arg_max" in script) == (dialect in ("tsql", "mysql", "postgres"))


def test_a_wrong_step_or_dialect_is_named():
    with pytest.raises(UsageError, match="care_day"):
        listing(Settings.of(), step="care_days")
    with pytest.raises(UsageError, match="sparc"):
        listing(Settings.of(), "sparc")
