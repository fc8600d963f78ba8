"""A longitudinal OMOP CDM of any size, with the truth beside it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from omop_t2d.synthetic import diabetes_care, layout, routine_care
from omop_t2d.synthetic.chart import Chart
from omop_t2d.synthetic.columns import with_all_columns
from omop_t2d.synthetic.diabetes import Diabetes, draw_diabetes
from omop_t2d.synthetic.outcomes import Outcomes, draw_outcomes
from omop_t2d.synthetic.people import People, draw_people
from omop_t2d.synthetic.recipe import Recipe
from omop_t2d.synthetic.truth import truth_table
from omop_t2d.synthetic.vocabulary import Vocabulary

FIRST_PERSON_ID = 1_000_001
ROWS_PER_SHARD = 2_000_000
IDS_PER_SHARD = 10 * ROWS_PER_SHARD


def generate(people: int, *, seed: int = 0, **options: Any) -> dict[str, pl.DataFrame]:
    """CDM 5.4 tables by name, and `truth`, in memory. The options are the fields of `Recipe`.

    >>> tables = generate(200, seed=1, signal=False)
    >>> tables["person"].height, tables["truth"]["subtype"].null_count()
    (200, 200)
    """
    parts: dict[str, list[pl.DataFrame]] = {}
    for shard in shards(Recipe(people, seed, **options)):
        for name, frame in shard.items():
            parts.setdefault(name, []).append(frame)
    return {name: pl.concat(frames) for name, frames in parts.items()}


def shard_starts(recipe: Recipe) -> range:
    """The position of each shard's first person."""
    return range(0, recipe.people, ROWS_PER_SHARD // recipe.rows_per_person)


def shards(recipe: Recipe) -> Iterator[dict[str, pl.DataFrame]]:
    """The tables for one group of people after another, so that memory is bounded. The first has the vocabulary too."""
    vocabulary = Vocabulary(recipe.codes)
    starts = shard_starts(recipe)
    for number, start in enumerate(starts):
        rng = np.random.default_rng([recipe.seed, 0, number])
        person_ids = FIRST_PERSON_ID + np.arange(start, min(start + starts.step, recipe.people))
        people = draw_people(rng, person_ids.size, recipe)
        diabetes = draw_diabetes(rng, people, recipe)
        outcomes = draw_outcomes(rng, people, diabetes, recipe)
        events = _draw_events(rng, vocabulary, people, diabetes, outcomes, recipe)
        tables = layout.person_tables(rng, vocabulary, people, outcomes, person_ids)
        tables |= layout.event_tables(vocabulary, events, person_ids, first_id=1 + number * IDS_PER_SHARD)
        if number == 0:
            tables |= {"location": layout.location_table(), **vocabulary.tables()}
        cdm = {name: with_all_columns(name, frame) for name, frame in tables.items()}
        yield cdm | {"truth": truth_table(people, diabetes, outcomes, person_ids)}


def _draw_events(
    rng: np.random.Generator,
    vocabulary: Vocabulary,
    people: People,
    diabetes: Diabetes,
    outcomes: Outcomes,
    recipe: Recipe,
) -> pl.DataFrame:
    chart = Chart(vocabulary, people.laboratory)
    visits, visit_rate = routine_care.draw_visits(rng, people, outcomes.end, recipe)
    routine_care.record_everyday_codes(rng, chart, people, visits)
    routine_care.record_signatures(rng, chart, diabetes, visits, visit_rate, recipe)
    routine_care.record_chronic_conditions(rng, chart, people, diabetes, visits)
    routine_care.record_check_ups(rng, chart, people, outcomes, visits)
    diabetes_care.record_work_up(rng, chart, people, diabetes, visits)
    diabetes_care.record_diagnosis(rng, chart, diabetes, visits)
    diabetes_care.record_labs(rng, chart, people, diabetes, outcomes, visits)
    diabetes_care.record_treatment(rng, chart, people, diabetes, outcomes, visits)
    diabetes_care.record_endpoints(rng, chart, people, diabetes, outcomes, visits, recipe)
    diabetes_care.record_other_types(rng, chart, people, diabetes, visits)
    return chart.events(people.start, outcomes.end)
