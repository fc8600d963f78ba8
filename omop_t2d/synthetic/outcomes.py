"""When each endpoint happens, under constant hazards with planted ratios."""

from dataclasses import dataclass

import numpy as np

from omop_t2d.synthetic.diabetes import Diabetes, in_subtype
from omop_t2d.synthetic.people import People
from omop_t2d.synthetic.recipe import Recipe
from omop_t2d.synthetic.sampling import NEVER, Flags, Floats, Ints, waiting_days

YEARLY_HAZARD = {"mace": 0.024, "egfr_decline": 0.022, "new_drug_class": 0.07, "death": 0.012}
FATAL_SHARE_OF_MACE = 0.12


@dataclass(frozen=True)
class Outcomes:
    """`day` holds each endpoint's day, which may lie after `end`: the last day of the record, death included."""

    day: dict[str, Ints]
    non_fatal_mace: Ints
    cardiovascular_death: Flags
    end: Ints

    @property
    def died(self) -> Flags:
        return self.day["death"] <= self.end


def draw_outcomes(rng: np.random.Generator, people: People, diabetes: Diabetes, recipe: Recipe) -> Outcomes:
    """Nobody has an event before their entry. Anyone may die; the other endpoints are drawn for cases.

    Cardiovascular deaths count towards both MACE and death, and the other causes of each make up the rest of its
    hazard, so that both ratios hold at once.
    """
    hazard = _hazards(people, diabetes, recipe)
    fatal = np.minimum(FATAL_SHARE_OF_MACE * hazard["mace"], hazard["death"])

    def day_of(rate: Floats) -> Ints:
        return np.where(diabetes.case, diabetes.entry + waiting_days(rng, rate), NEVER)

    death = diabetes.entry + waiting_days(rng, hazard["death"])
    cardiovascular = rng.random(len(people)) * hazard["death"] < fatal
    non_fatal = day_of(hazard["mace"] - fatal)
    day = {
        "mace": np.minimum(non_fatal, np.where(cardiovascular, death, NEVER)),
        "egfr_decline": day_of(hazard["egfr_decline"]),
        "new_drug_class": day_of(hazard["new_drug_class"]),
        "death": death,
    }
    return Outcomes(day, non_fatal, cardiovascular, np.minimum(people.end, death))


def _hazards(people: People, diabetes: Diabetes, recipe: Recipe) -> dict[str, Floats]:
    decades = (people.age - 56) / 10
    vascular = 0.3 * (people.male - 0.5) + 0.5 * people.smoker + 0.012 * (people.levels["sbp"] - 132)
    log_risk = {
        "mace": 0.35 * decades + vascular + 0.5 * people.has("coronary_disease") - 0.2,
        "egfr_decline": 0.2 * decades + 0.35 * np.log(people.levels["uacr"] / 15),
        "new_drug_class": -0.15 * decades,
        "death": 0.6 * decades + vascular - 0.2,
    }
    hazards = {}
    for endpoint, base in YEARLY_HAZARD.items():
        hazards[endpoint] = recipe.event_rate * base * np.exp(recipe.risk_factor_effect * log_risk[endpoint])
        for name, ratio in recipe.planted_ratios.get(endpoint, {}).items():
            hazards[endpoint][in_subtype(name, diabetes.subtype, diabetes.ahlqvist)] *= ratio
    return hazards
