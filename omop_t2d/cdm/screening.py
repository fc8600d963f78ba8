"""Leave out the rows that cannot be used, and count them."""

from collections.abc import Collection

import polars as pl

from omop_t2d.cdm.schema import DATED, PERIOD, InputTable
from omop_t2d.engines.engine import Engine

SET_ASIDE = pl.Schema({"table": pl.String(), "reason": pl.String(), "rows": pl.Int64()})

# Birthdays are often blurred (all of All of Us's are 15 June), so only an earlier year is before birth.
LIFETIMES = """
SELECT person_id, coalesce(CAST(date_trunc('year', birth_date) AS DATE), DATE '0001-01-01') AS earliest FROM person
"""

REPEATS = """
SELECT 'person' AS name, 'no person_id' AS reason, count(*) - count(person_id) AS n FROM _person
UNION ALL
SELECT 'person', 'repeats another row', count(person_id) - count(DISTINCT person_id) FROM _person
UNION ALL
SELECT 'death', 'another record of the same death', count(*) - count(DISTINCT person_id)
FROM (SELECT person_id FROM _usable_death UNION ALL SELECT person_id FROM _usable_aou_death) AS records
"""


def screen(engine: Engine, tables: Collection[str]) -> pl.DataFrame:
    """Make each `_usable_name`, and count by reason the rows that it leaves out of `_name`.

    A usable row belongs to a known person and is dated within their life. Each of the `tables` that have rows costs
    one pass over two columns. Its view then looks only at the few people who lose rows or, if none does, at nobody.
    """
    engine.create("_lifetime", LIFETIMES)
    rows = []
    for table in DATED:
        reasons = _find_lost(engine, table) if table.name in tables else []
        rows += [(table.name, reason, count) for reason, count in reasons]
        select = _without_lost(table) if reasons else f"SELECT * FROM _{table.name}"
        engine.create(f"_usable_{table.name}", select, materialise=False)
    rows += engine.fetch(REPEATS).rows()
    return pl.DataFrame(rows, schema=SET_ASIDE, orient="row").filter(pl.col("rows") > 0).sort("table", "reason")


def _find_lost(engine: Engine, table: InputTable) -> list[tuple[str, int]]:
    """Make a table of the people who lose rows, and count those rows by reason."""
    engine.create(
        f"_{table.name}_lost",
        f"""
        SELECT e.person_id, p.earliest, e.{table.date} IS NULL AS undated, count(*) AS n
        FROM _{table.name} AS e
        LEFT JOIN _lifetime AS p ON p.person_id = e.person_id
        WHERE e.{table.date} IS NULL OR p.earliest IS NULL OR {_judged_date(table)} < p.earliest
        GROUP BY e.person_id, p.earliest, e.{table.date} IS NULL
        """,
    )
    return engine.fetch(
        f"""
        SELECT
            CASE
                WHEN person_id IS NULL THEN 'no person_id'
                WHEN earliest IS NULL THEN 'person not in person'
                WHEN undated THEN 'no date'
                ELSE 'before the year of birth'
            END AS reason,
            CAST(sum(n) AS BIGINT) AS n
        FROM _{table.name}_lost
        GROUP BY reason
        """
    ).rows()


def _without_lost(table: InputTable) -> str:
    return f"""
        SELECT e.*
        FROM _{table.name} AS e
        ANTI JOIN _{table.name}_lost AS p
            ON p.person_id = e.person_id AND (p.earliest IS NULL OR {_judged_date(table)} < p.earliest)
        WHERE e.person_id IS NOT NULL AND e.{table.date} IS NOT NULL
    """


def _judged_date(table: InputTable) -> str:
    """The date that is held against the year of birth. A period may well start before it."""
    return f"greatest(e.{table.date}, e.observation_period_end_date)" if table is PERIOD else f"e.{table.date}"
