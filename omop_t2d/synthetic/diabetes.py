"""Who has diabetes, of which type and subtype, and when each step of its diagnosis falls."""

from dataclasses import dataclass

import numpy as np

from omop_t2d.synthetic.people import LATE_DAYS, People
from omop_t2d.synthetic.recipe import AHLQVIST, SUBTYPES, Recipe
from omop_t2d.synthetic.sampling import NO_SUBTYPE, Flags, Floats, Ints, choose_by_row

# Entries follow AHLQVIST. The shapes are those of Ahlqvist et al. (2018); the figures are invented.
AHLQVIST_SHARE = np.array([0.2, 0.24, 0.26, 0.3])
AGE_CENTRE, AGE_SPREAD = np.array([52, 62, 42, 66]), np.array([13, 10, 8, 9])
BMI_CENTRE, BMI_SPREAD = np.array([28, 34, 36, 26.5]), 0.14
# Medians, and the standard deviation of the logarithm; in %, mg/dL and pmol/L.
BASELINE_LABS = {
    "hba1c": (np.array([10.6, 7.0, 7.3, 6.9]), 0.07),
    "fasting_glucose": (np.array([225, 132, 145, 135]), 0.1),
    "insulin": (np.array([55, 215, 88, 58]), 0.24),
}
INSULIN_USE = np.array([0.25, 0.06, 0.06, 0.04])
# Columns follow SUBTYPES, so that the two kinds of subtype overlap without being the same.
SUBTYPE_GIVEN_AHLQVIST = np.array(
    [
        [0.08, 0.68, 0.08, 0.10, 0.06],
        [0.12, 0.02, 0.44, 0.38, 0.04],
        [0.72, 0.04, 0.08, 0.14, 0.02],
        [0.04, 0.08, 0.20, 0.08, 0.60],
    ]
)


@dataclass(frozen=True)
class Diabetes:
    """One entry for each person in every array. Days and labs mean something only for cases.

    A case's index date is their turning point. `diagnosis` is the day of the first code or abnormal lab, which is later
    for those given metformin early. `entry` is the day from which they are at risk of the outcomes.
    """

    case: Flags
    type_1: Flags
    gestational: Flags
    subtype: Ints
    ahlqvist: Ints
    coded: Flags
    gad_positive: Flags
    insulin_user: Flags
    late: Flags
    diagnosis: Ints
    qualified: Ints
    baseline: Ints
    entry: Ints
    levels: dict[str, Floats]


def in_subtype(name: str | None, subtype: Ints, ahlqvist: Ints) -> Flags:
    """Who is in the subtype of this name, whichever kind it is."""
    if name in AHLQVIST:
        return ahlqvist == AHLQVIST.index(name)
    return subtype == SUBTYPES.index(name) if name in SUBTYPES else np.zeros(subtype.size, dtype=bool)


def draw_diabetes(rng: np.random.Generator, people: People, recipe: Recipe) -> Diabetes:
    count = len(people)
    type_1 = rng.random(count) < 0.008
    gestational = ~type_1 & ~people.male & (people.age < 42) & (rng.random(count) < 0.08)
    case = _draw_cases(rng, people, recipe) & ~type_1 & ~gestational
    likely = _draw_ahlqvist(rng, people)
    ahlqvist = np.where(case, likely, NO_SUBTYPE)
    subtype = np.where(case & bool(recipe.signal), choose_by_row(rng, SUBTYPE_GIVEN_AHLQVIST[likely]), NO_SUBTYPE)

    late = in_subtype(recipe.late_subtype, subtype, ahlqvist)
    delay = {by: LATE_DAYS * (late & (recipe.late_by == by)) for by in ("labs", "qualifying")}
    diagnosis = people.turning_point + rng.integers(35, 300, count) * (rng.random(count) < 0.2)
    baseline = diagnosis + rng.integers(7, 45, count)
    return Diabetes(
        case=case,
        type_1=type_1,
        gestational=gestational,
        subtype=subtype,
        ahlqvist=ahlqvist,
        coded=late | (rng.random(count) < 0.9),
        gad_positive=case & (rng.random(count) < 0.03),
        insulin_user=case & (rng.random(count) < INSULIN_USE[likely]),
        late=late,
        diagnosis=diagnosis,
        qualified=np.where(delay["qualifying"] > 0, baseline + LATE_DAYS, diagnosis),
        baseline=baseline + delay["labs"],
        entry=baseline + LATE_DAYS * late,
        levels={name: rng.lognormal(np.log(median[likely]), sd) for name, (median, sd) in BASELINE_LABS.items()},
    )


def _draw_cases(rng: np.random.Generator, people: People, recipe: Recipe) -> Flags:
    """A logistic model of the eight covariates, with the intercept that gives `case_share`; unconfounded, a lottery."""
    decades = (people.age - 54) / 10
    log_odds = (
        0.3 * people.male
        + 0.2 * decades
        - 0.06 * decades**2
        + 0.07 * (people.levels["bmi"] - 28)
        + 0.45 * people.has("hypertension")
        + 0.35 * people.has("hypercholesterolaemia")
        + 0.45 * people.smoker
        + 0.5 * people.has("kidney_disease")
    )
    liability = recipe.is_confounded * log_odds + rng.logistic(size=len(people))
    return liability > np.quantile(liability, 1 - recipe.case_share)


def _draw_ahlqvist(rng: np.random.Generator, people: People) -> Ints:
    """The subtype follows from age and BMI, not they from it, so that it changes nothing before the diagnosis."""
    age = (people.age[:, None] - AGE_CENTRE) / AGE_SPREAD
    bmi = np.log(people.levels["bmi"][:, None] / BMI_CENTRE) / BMI_SPREAD
    return choose_by_row(rng, AHLQVIST_SHARE / AGE_SPREAD * np.exp(-(age**2 + bmi**2) / 2))
