"""The views with a row a person: `person` and `death`."""

from omop_t2d.engines.engine import Engine
from omop_t2d.errors import DataError

# A birthday that is known only in part is put in the middle of its month or year.
PEOPLE = """
WITH dated AS (
    SELECT *, CASE WHEN year_of_birth BETWEEN 1000 AND 9999 THEN CAST(year_of_birth AS VARCHAR) END AS birth_year
    FROM _person
    WHERE person_id IS NOT NULL
)
SELECT DISTINCT
    p.person_id,
    p.gender_concept_id,
    coalesce(p.sex_at_birth_concept_id, x.sex_at_birth_concept_id) AS sex_at_birth_concept_id,
    coalesce(
        TRY_CAST(birth_year || '-' || CAST(month_of_birth AS VARCHAR) || '-' || CAST(day_of_birth AS VARCHAR) AS DATE),
        CASE WHEN birth_year IS NULL OR year(birth_datetime) = year_of_birth THEN birth_datetime END,
        TRY_CAST(birth_year || '-' || CAST(month_of_birth AS VARCHAR) || '-15' AS DATE),
        TRY_CAST(birth_year || '-07-01' AS DATE)
    ) AS birth_date,
    p.race_concept_id,
    p.ethnicity_concept_id,
    coalesce(p.region, x.region, l.state) AS region
FROM dated AS p
LEFT JOIN _person_ext AS x ON x.person_id = p.person_id
LEFT JOIN (SELECT location_id, min(state) AS state FROM _location GROUP BY location_id) AS l
    ON l.location_id = p.location_id
"""

DEATHS = """
SELECT person_id, death_date, cause_concept_id, cause_source_value
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY person_id
        ORDER BY preference, death_date, nullif(cause_concept_id, 0) NULLS LAST, cause_source_value NULLS LAST,
            cause_concept_id NULLS LAST
    ) AS place
    FROM (
        SELECT person_id, death_date, cause_concept_id, cause_source_value,
            CASE WHEN primary_death_record THEN 1 ELSE 3 END AS preference
        FROM _usable_aou_death
        UNION ALL
        SELECT person_id, death_date, cause_concept_id, cause_source_value, 2 FROM _usable_death
    ) AS records
) AS ranked
WHERE place = 1
"""


def create_people(engine: Engine, source: str) -> None:
    """Make `person`, with repeated rows taken once. Messages call the table `source`."""
    engine.create("person", PEOPLE)
    rows, people = engine.fetch("SELECT count(*) AS n, count(DISTINCT person_id) AS people FROM person").row(0)
    if not people:
        raise DataError(f"There is nobody in {source}. Export the person table again.")
    if rows > people:
        raise DataError(
            f"In {source}, rows with the same person_id differ in sex, birth date, race, ethnicity or region. "
            "Keep one row for each person."
        )


def create_deaths(engine: Engine) -> None:
    """Make `death`: All of Us's primary record, else the earliest in `death`, else the earliest other."""
    engine.create("death", DEATHS)
