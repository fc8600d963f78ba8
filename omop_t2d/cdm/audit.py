"""Count the rows that the views leave out."""

from collections.abc import Collection

import polars as pl

from omop_t2d.cdm.schema import AOU_DEATH, DEATH
from omop_t2d.cdm.views import DATED, create_usable, judged_date
from omop_t2d.engines.engine import Engine

SET_ASIDE = pl.Schema({"table": pl.String(), "reason": pl.String(), "rows": pl.Int64()})


def count_set_aside(engine: Engine, tables: Collection[str]) -> pl.DataFrame:
    """The rows left out of `tables`, by reason, in one pass over two columns of each.

    The view of a table that loses none stops screening its rows, which spares every later query a join.
    """
    counts = [
        "SELECT 'person' AS \"table\", 'no person_id' AS reason, count(*) - count(person_id) AS \"rows\" FROM _person",
        "SELECT 'person', 'repeats another row', count(person_id) - count(DISTINCT person_id) FROM _person",
        "SELECT 'death', 'another record of the same death', count(*) - count(DISTINCT person_id) FROM "
        f"(SELECT person_id FROM _usable_{DEATH.name} UNION ALL SELECT person_id FROM _usable_{AOU_DEATH.name}) AS d",
    ]
    found = [engine.fetch(" UNION ALL ".join(counts)).cast(SET_ASIDE)]
    for table in (table for table in DATED if table.name in tables):
        lost = engine.fetch(
            f"""
            SELECT '{table.name}' AS "table", reason, count(*) AS "rows"
            FROM (
                SELECT CASE
                    WHEN e.person_id IS NULL THEN 'no person_id'
                    WHEN p.person_id IS NULL THEN 'person not in person'
                    WHEN e.{table.date} IS NULL THEN 'no date'
                    ELSE 'before the year of birth'
                END AS reason
                FROM _{table.name} AS e
                LEFT JOIN _lifetime AS p ON p.person_id = e.person_id
                WHERE e.{table.date} IS NULL OR p.earliest IS NULL OR {judged_date(table)} < p.earliest
            ) AS lost
            GROUP BY reason
            """
        )
        found.append(lost.cast(SET_ASIDE))
        if lost.is_empty():
            create_usable(engine, table, screened=False)
    return pl.concat(found).filter(pl.col("rows") > 0).sort("table", "reason")
