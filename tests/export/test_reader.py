"""A reader who knows how the tables are made, and solves for the small counts with an integer program."""

from itertools import product

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

from omop_t2d.cohort.tables import ATTRITION
from omop_t2d.export.rounding import Rounding
from omop_t2d.export.stage import shareable_tables
from omop_t2d.subtypes.tables import SUBTYPE_ANCESTRY, SUBTYPE_CODE, SUBTYPE_SUMMARY, SUBTYPE_VERDICT
from tests.stages import MemoryResults

ROUNDING = Rounding(min_cell=20)
STEPS = 2

# A cohort is a number of people in each cell: those who leave at a step, then cases by subtype, ancestry and code.
CELLS = pl.DataFrame(
    [(step, 0, "", False) for step in range(1, STEPS + 1)]
    + [(STEPS + 1, *cell) for cell in product([1, 2, 3], "AB", [False, True])],
    schema=["leaves", "subtype", "ancestry", "has_code"],
    orient="row",
)
cohorts = st.lists(st.integers(0, 6) | st.integers(0, 70), min_size=CELLS.height, max_size=CELLS.height).map(np.array)


def cells(*conditions, **equal):
    return CELLS.select(pl.all_horizontal(*conditions, *(pl.col(k) == v for k, v in equal.items()))).to_numpy()[:, 0]


CASES = cells(leaves=STEPS + 1)
# Each row of each table: its key, and the cells that each count adds up.
ROWS = {
    ATTRITION: [
        (
            {"reason_id": step},
            {"number_subjects": cells(pl.col("leaves") > step), "excluded_subjects": cells(leaves=step)},
        )
        for step in range(STEPS + 1)
    ],
    SUBTYPE_VERDICT: [({"subtypes": 3}, {"people": CASES})],
    SUBTYPE_SUMMARY: [({"subtype": k}, {"people": cells(subtype=k)}) for k in (1, 2, 3)],
    SUBTYPE_ANCESTRY: [
        ({"subtype": k, "ancestry": a}, {"people": cells(subtype=k, ancestry=a)}) for k in (1, 2, 3) for a in "AB"
    ],
    SUBTYPE_CODE: [
        (
            {"subtype": k},
            {
                "people": cells(subtype=k),
                "people_with_code": cells(subtype=k, has_code=True),
                "other_cases": CASES & ~cells(subtype=k),
                "other_cases_with_code": cells(has_code=True) & ~cells(subtype=k),
            },
        )
        for k in (1, 2, 3)
    ],
}
# Besides the counts themselves, the reader wants those that are never printed, such as who lacks the code.
WANTED = [
    *(summed for rows in ROWS.values() for _, counts in rows for summed in counts.values()),
    *(cells(subtype=k, has_code=False) for k in (1, 2, 3)),
    *(cells(ancestry=a) for a in "AB"),
]


def stored(cohort):
    tables = {
        table: table.of([key | {name: int(cohort @ summed) for name, summed in counts.items()} for key, counts in rows])
        for table, rows in ROWS.items()
    }
    people, with_code, others = pl.col("people"), pl.col("people_with_code"), pl.col("other_cases_with_code")
    odds_ratio = (
        (with_code + 0.5) / (people - with_code + 0.5) / (others + 0.5) * (pl.col("other_cases") - others + 0.5)
    )
    derived = {
        SUBTYPE_SUMMARY: {"share": people / people.sum()},
        SUBTYPE_ANCESTRY: {"share": people / people.sum().over("subtype")},
        SUBTYPE_VERDICT: {"smallest_share": pl.lit(tables[SUBTYPE_SUMMARY].select(people.min() / people.sum()).item())},
        SUBTYPE_CODE: {"prevalence": with_code / people, "odds_ratio": odds_ratio},
    }
    return MemoryResults({table: frame.with_columns(**derived.get(table, {})) for table, frame in tables.items()})


def knowledge(exported, meaning):
    """The bounds that the exported counts put on sums of cells. `meaning` gives the range behind a printed count."""
    sums, ranges = [], []
    for table, rows in ROWS.items():
        for key, counts in rows:
            for row in exported[table.name].filter(**key).rows(named=True):
                sums += counts.values()
                ranges += [meaning(row[name]) for name in counts]
            if exported[table.name].filter(**key).is_empty():  # Leaving a row out tells that its count is small.
                sums.append(counts.get("people_with_code", counts["people"]))
                ranges.append(meaning(None))
    return LinearConstraint(np.array(sums, float), *np.array(ranges).T)


def recovered(cohort, known):
    """The small counts that have one possible value."""

    def extreme(objective):
        return milp(objective, constraints=known, integrality=np.ones(len(cohort)), bounds=Bounds(0)).fun

    small = {tuple(summed) for summed in WANTED if 1 <= cohort @ summed <= ROUNDING.min_cell}
    objectives = [np.array(summed, float) for summed in small]
    return [cohort @ each for each in objectives if round(extreme(each)) == round(-extreme(-each))]


def range_behind(shown):
    return (1, 24) if shown is None else (0, 0) if shown == 0 else (max(25, shown - 12), shown + 12)


@given(cohorts)
def test_no_small_count_can_be_solved_for(cohort):
    assert recovered(cohort, knowledge(shareable_tables(stored(cohort), ROUNDING), range_behind)) == []


def test_the_same_reader_defeats_plain_masking():
    cohort = np.array([7, 60, *[30] * 9, 0, 30, 4])
    masked = {
        table.name: frame.with_columns(
            pl.when(~pl.col(name).is_between(1, 20)).then(name).alias(name) for name in ROWS[table][0][1]
        )
        for table, frame in stored(cohort).tables.items()
    }
    assert {7, 4} <= set(
        recovered(cohort, knowledge(masked, lambda shown: (1, 20) if shown is None else (shown, shown)))
    )


@given(cohorts, st.integers(0, CELLS.height - 1))
def test_shares_and_odds_ratios_tell_nothing_that_the_rounded_counts_do_not(cohort, cell):
    other = cohort + np.eye(len(cohort), dtype=int)[cell]
    first, second = (shareable_tables(stored(each), ROUNDING) for each in (cohort, other))
    counts_agree = all(
        first[table.name].select(*rows[0][1]).equals(second[table.name].select(*rows[0][1]))
        for table, rows in ROWS.items()
    )
    assert counts_agree == all(first[name].equals(second[name]) for name in first)
