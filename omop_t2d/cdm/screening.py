"""Leave out the rows that cannot be used, and count them.

`_usable_name` holds the rows of `_name` that belong to a known person and are dated within their life. At first it
joins every row to its person. Once the table has been audited it looks only for the few people who lose rows, if any.
"""

from collections.abc import Collection

import polars as pl

from omop_t2d.cdm.schema import DATED, PERIOD, InputTable
from omop_t2d.engines.engine import Engine

SET_ASIDE = pl.Schema({"table": pl.String(), "reason": pl.String(), "rows": pl.Int64()})

REPEATS = """
SELECT 'person' AS name, 'no person_id' AS reason, count(*) - count(person_id) AS n FROM _person
UNION ALL
SELECT 'person', 'repeats another row', count(person_id) - count(DISTINCT person_id) FROM _person
UNION ALL
SELECT 'death', 'another record of the same death', count(*) - count(DISTINCT person_id)
FROM (SELECT person_id FROM _usable_death UNION ALL SELECT person_id FROM _usable_aou_death) AS records
"""


def screen(engine: Engine, table: InputTable, *, has_rows: bool) -> None:
    """Make the usable view of a table that has not been audited."""
    within_life = f"""
        JOIN _lifetime AS p ON p.person_id = e.person_id
        WHERE e.{table.date} IS NOT NULL AND {_judged_date(table)} >= p.earliest
    """
    _create_usable(engine, table, within_life if has_rows else "")


def count_set_aside(engine: Engine, tables: Collection[str]) -> pl.DataFrame:
    """The rows left out of `tables`, by reason, from one pass over two columns of each."""
    rows = engine.fetch(REPEATS).rows()
    for table in (table for table in DATED if table.name in tables):
        rows += [(table.name, reason, count) for reason, count in _audit(engine, table)]
    return pl.DataFrame(rows, schema=SET_ASIDE, orient="row").filter(pl.col("rows") > 0).sort("table", "reason")


def _audit(engine: Engine, table: InputTable) -> list[tuple[str, int]]:
    lost = f"_{table.name}_lost"
    engine.create(
        lost,
        f"""
        SELECT e.person_id, p.earliest, e.{table.date} IS NULL AS undated, count(*) AS n
        FROM _{table.name} AS e
        LEFT JOIN _lifetime AS p ON p.person_id = e.person_id
        WHERE e.{table.date} IS NULL OR p.earliest IS NULL OR {_judged_date(table)} < p.earliest
        GROUP BY e.person_id, p.earliest, e.{table.date} IS NULL
        """,
    )
    reasons = engine.fetch(
        f"""
        SELECT
            CASE
                WHEN person_id IS NULL THEN 'no person_id'
                WHEN earliest IS NULL THEN 'person not in person'
                WHEN undated THEN 'no date'
                ELSE 'before the year of birth'
            END AS reason,
            CAST(sum(n) AS BIGINT) AS n
        FROM {lost}
        GROUP BY reason
        """
    ).rows()
    not_lost = f"""
        ANTI JOIN {lost} AS p
            ON p.person_id = e.person_id AND (p.earliest IS NULL OR {_judged_date(table)} < p.earliest)
        WHERE e.person_id IS NOT NULL AND e.{table.date} IS NOT NULL
    """
    _create_usable(engine, table, not_lost if reasons else "")
    return reasons


def _create_usable(engine: Engine, table: InputTable, clauses: str) -> None:
    engine.create(f"_usable_{table.name}", f"SELECT e.* FROM _{table.name} AS e {clauses}", materialise=False)


def _judged_date(table: InputTable) -> str:
    """The date that is held against the year of birth. A period may well start before it."""
    return f"greatest(e.{table.date}, e.observation_period_end_date)" if table is PERIOD else f"e.{table.date}"
