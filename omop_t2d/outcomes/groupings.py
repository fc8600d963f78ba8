"""The ways of telling people apart that are tested against outcomes, and how each enters a Cox model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from omop_t2d.outcomes.risk_scores import LEVELS


@dataclass(frozen=True)
class Grouping:
    """A column of that name which holds `levels`, or else the continuous columns `inputs`."""

    name: str
    levels: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return self.inputs or (self.name,)

    @property
    def known(self) -> pl.Expr:
        """Whether a person has a value."""
        return pl.all_horizontal(pl.col(self.columns).is_not_null())

    def design(self, people: pl.DataFrame, *, reference: str | None = None) -> dict[str, np.ndarray]:
        """The model's columns by name: each input that varies (numbers in SDs), or each level here but the reference.

        >>> Grouping("band", ("low", "middle", "high")).design(pl.DataFrame({"band": ["high", "low", "high"]}))
        {'high': array([1., 0., 1.])}
        """
        if self.inputs:
            values = {name: people[name].to_numpy() for name in self.inputs if people[name].n_unique() > 1}
            return {
                name: x.astype(float) if x.dtype == bool else (x - x.mean()) / x.std(ddof=1)
                for name, x in values.items()
            }
        members = {level: (people[self.name] == level).to_numpy() for level in self.levels}
        present = [level for level in self.levels if members[level].any()]
        return {level: members[level].astype(float) for level in present if level != (reference or present[0])}


HYPERGRAPH = "hypergraph"
SCORES = tuple(Grouping(name, levels) for name, levels in LEVELS.items())

UNBANDED = {
    "score": Grouping("score", inputs=("score_log_hazard",)),
    "score2_diabetes": Grouping("score2_diabetes", inputs=("score2_diabetes_log_hazard",)),
    "hba1c_quartile": Grouping("hba1c_quartile", inputs=("hba1c_pct",)),
}
"""How scores enter the model that a subtype must add to. With bands, it could earn credit for what they round away."""


@dataclass(frozen=True)
class Plan:
    """What is tested, and on whom."""

    people: dict[str, pl.DataFrame]
    """By origin of follow-up: `person_id`, the columns of the groupings known by then, and `in_main_analysis`."""
    subtypes: tuple[Grouping, ...]
    """Ahlqvist subtypes, the main variable set first; then hypergraph subtypes."""
    continuous: dict[str, Grouping]
    """By variable set: its inputs."""
    age_sex: Grouping

    @property
    def groupings(self) -> tuple[Grouping, ...]:
        """Every grouping, in the order in which it is reported."""
        return (*self.subtypes, *SCORES, *self.continuous.values(), self.age_sex)

    def comparators(self, subtype: Grouping) -> tuple[Grouping, ...]:
        """The scores, age and sex; and for Ahlqvist subtypes their own inputs, for hypergraph subtypes Ahlqvist's."""
        rivals = [self.continuous[subtype.name]] if subtype.name in self.continuous else self.subtypes[:-1]
        return (*SCORES, *rivals, self.age_sex)
