"""Who the people are, and their health apart from diabetes. Nothing here depends on who becomes a case."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import special

from omop_t2d.synthetic.genotypes import POPULATIONS
from omop_t2d.synthetic.recipe import Recipe, day_number
from omop_t2d.synthetic.sampling import NEVER, YEAR, Flags, Floats, Ints, waiting_days

FIRST_START, LAST_START, LAST_DAY = map(day_number, (date(2007, 1, 1), date(2017, 12, 31), date(2024, 12, 31)))
HISTORY_DAYS = 420
FOLLOW_UP_DAYS = 400
LATE_DAYS = 1095
SMOKING = {"never_smoker": 0.56, "former_smoker": 0.25, "smoker": 0.19}

# Log odds of ever having the condition: at the means, for a decade of age, and for 6 kg/m2.
CHRONIC_CONDITIONS = {
    "hypertension": (-0.5, 0.5, 0.4),
    "hypercholesterolaemia": (-0.8, 0.4, 0.2),
    "kidney_disease": (-2.5, 0.5, 0.1),
    "heart_failure": (-2.9, 0.5, 0.2),
    "coronary_disease": (-1.6, 0.5, 0.1),
}


@dataclass(frozen=True)
class People:
    """One entry for each person in every array. Dates are day numbers.

    `turning_point` is a care day on which diabetes would show. Everyone has one, so that the care before a case's
    index date is drawn exactly as anyone else's is. `age` is the age on that day.
    """

    start: Ints
    end: Ints
    turning_point: Ints
    birth: Ints
    age: Floats
    male: Flags
    population: Ints
    smoking: Ints
    chronic_since: dict[str, Ints]
    levels: dict[str, Floats]
    laboratory: Floats

    def __len__(self) -> int:
        return self.start.size

    @property
    def smoker(self) -> Flags:
        return self.smoking == list(SMOKING).index("smoker")

    def has(self, condition: str) -> Flags:
        """Who has a chronic condition by their turning point."""
        return self.chronic_since[condition] < self.turning_point


def draw_people(rng: np.random.Generator, count: int, recipe: Recipe) -> People:
    """Adults with 2 to 18 years of record. One in twenty turns on the first day, as prevalent cases do."""
    follow_up = FOLLOW_UP_DAYS + (LATE_DAYS if recipe.late_subtype else 0)
    start = rng.integers(FIRST_START, LAST_START, count)
    end = np.where(rng.random(count) < 0.7, LAST_DAY, rng.integers(start + HISTORY_DAYS + follow_up + 1, LAST_DAY))
    turning_point = np.where(rng.random(count) < 0.05, start, rng.integers(start + HISTORY_DAYS, end - follow_up))
    birth = start - ((18 + 66 * rng.beta(2.4, 2.8, count)) * YEAR).astype(np.int64)
    male = rng.random(count) < 0.45
    bmi = np.clip(rng.lognormal(np.log(28), 0.19, count), 16, 65)
    chronic_since = _chronic_conditions(rng, start, (start - birth) / YEAR, bmi)
    return People(
        start=start,
        end=end,
        turning_point=turning_point,
        birth=birth,
        age=(turning_point - birth) / YEAR,
        male=male,
        population=rng.choice(len(POPULATIONS), count, p=list(POPULATIONS.values())),
        smoking=rng.choice(len(SMOKING), count, p=list(SMOKING.values())),
        chronic_since=chronic_since,
        levels={"bmi": bmi, **_usual_levels(rng, male, {name: day < NEVER for name, day in chronic_since.items()})},
        laboratory=rng.random(count),
    )


def _chronic_conditions(rng: np.random.Generator, start: Ints, age: Floats, bmi: Floats) -> dict[str, Ints]:
    """The day on which each condition begins. It does not depend on how long the record will turn out to be."""
    since = {}
    for name, (base, per_decade, per_bmi) in CHRONIC_CONDITIONS.items():
        ever = rng.random(age.size) < special.expit(base + per_decade * (age - 48) / 10 + per_bmi * (bmi - 28) / 6)
        delay = waiting_days(rng, np.full(age.size, 0.25)) * (rng.random(age.size) < 0.4)
        since[name] = np.where(ever, start + delay, NEVER)
    since["infarct"] = np.where(rng.random(age.size) < 0.4, since["coronary_disease"], NEVER)
    return since


def _usual_levels(rng: np.random.Generator, male: Flags, ever: dict[str, Flags]) -> dict[str, Floats]:
    """In mmHg, mmol/L (lipids), mg/dL (creatinine) and mg/g."""
    kidney = ever["kidney_disease"]
    return {
        "sbp": rng.normal(122 + 18 * ever["hypertension"], 11),
        "cholesterol": rng.lognormal(np.log(4.8 + 1.1 * ever["hypercholesterolaemia"]), 0.15),
        "hdl": rng.lognormal(np.log(np.where(male, 1.15, 1.4)), 0.2),
        "creatinine": np.where(male, 0.9, 0.7) * np.maximum(rng.lognormal(0.05 + 0.45 * kidney, 0.15), 0.8),
        "uacr": rng.lognormal(np.log(11) + 1.7 * kidney, 1.0),
    }
