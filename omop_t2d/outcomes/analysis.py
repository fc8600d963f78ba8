"""Every model and comparison of one endpoint."""

from collections.abc import Iterator

import polars as pl

from omop_t2d.outcomes import discrimination, tables
from omop_t2d.outcomes.cox import cox_model
from omop_t2d.outcomes.curves import grid_of_days, kaplan_meier
from omop_t2d.outcomes.discrimination import Sample
from omop_t2d.outcomes.groupings import HYPERGRAPH, UNBANDED, Grouping, Plan
from omop_t2d.settings.outcomes import OutcomeSettings
from omop_t2d.store import Table

TABLES = (
    tables.HAZARD_RATIO,
    tables.PROPORTIONAL_HAZARDS,
    tables.SURVIVAL_CURVE,
    tables.CONCORDANCE,
    tables.CONCORDANCE_DIFFERENCE,
)


class EndpointAnalysis:
    """Each model takes all the people who have its own groupings, so that a rare one shrinks no other."""

    def __init__(self, endpoint: str, follow_up: pl.DataFrame, plan: Plan, settings: OutcomeSettings, seed: int):
        """`follow_up` holds the endpoint's rows of the table of that name, and is not empty."""
        self._endpoint, self._plan, self._settings, self._seed = endpoint, plan, settings, seed
        self._followed = {
            origin: plan.people[origin].join(times, on="person_id").sort("person_id")
            for (origin,), times in follow_up.group_by("origin")
        }
        self._grid = grid_of_days(follow_up["days"].to_numpy().max())
        self._samples: dict[tuple[str, bytes], Sample] = {}

    def rows(self) -> Iterator[tuple[Table, dict]]:
        """The rows of `TABLES`."""
        for grouping in self._plan.groupings:
            labels = {"endpoint": self._endpoint, "grouping": grouping.name}
            for table, row in self._alone(grouping):
                yield table, labels | row
            if grouping in self._plan.subtypes:
                for row in self._comparisons(grouping):
                    yield tables.CONCORDANCE_DIFFERENCE, labels | row

    def _alone(self, grouping: Grouping) -> Iterator[tuple[Table, dict]]:
        origin = self._origin(grouping)
        if origin is None:
            return
        people = self._followed[origin].filter(grouping.known)
        if grouping.name != HYPERGRAPH:
            people = people.filter("in_main_analysis")
        reference = self._settings.reference_for(self._endpoint)
        model = cox_model(people, grouping, reference=reference, min_events=self._settings.min_events)
        yield from ((tables.HAZARD_RATIO, {"origin": origin, **row}) for row in model.ratios)
        yield from ((tables.PROPORTIONAL_HAZARDS, row) for row in model.checks)
        yield from ((tables.SURVIVAL_CURVE, row) for row in self._curves(people, grouping))
        sample, cross_validated = self._sample(origin, people), self._settings.cross_validate
        concordance = discrimination.alone(sample, grouping, cross_validated=cross_validated)
        yield tables.CONCORDANCE, {"origin": origin, **concordance}

    def _curves(self, people: pl.DataFrame, grouping: Grouping) -> Iterator[dict]:
        for position, level in enumerate(grouping.levels, 1):
            members = people.filter(pl.col(grouping.name) == level)
            if len(members):
                curve = kaplan_meier(members["days"].to_numpy(), members["event"].to_numpy(), self._grid)
                yield from ({"level": level, "position": position, **row} for row in curve.iter_rows(named=True))

    def _comparisons(self, subtype: Grouping) -> list[dict]:
        rows = [row for other in self._plan.comparators(subtype) for row in self._compare(subtype, other)]
        score = self._settings.score_for(self._endpoint)
        answered = sum(row["comparator"] == score and "difference" in row for row in rows) == 2
        headline = score if answered else self._plan.age_sex.name
        return [{**row, "headline": row["comparator"] == headline} for row in rows]

    def _compare(self, subtype: Grouping, comparator: Grouping) -> list[dict]:
        origin = self._origin(subtype, comparator)
        if origin is None:
            return []
        both, age_sex = self._followed[origin].filter(subtype.known, comparator.known), self._plan.age_sex
        base = (age_sex,) if comparator == age_sex else (age_sex, UNBANDED.get(comparator.name, comparator))
        rows = [
            discrimination.head_to_head(
                self._sample(origin, both), subtype, comparator, cross_validated=self._settings.cross_validate
            ),
            discrimination.added(self._sample(origin, both.filter(age_sex.known)), subtype, base),
        ]
        return [{"comparator": comparator.name, "origin": origin, **row} for row in rows]

    def _origin(self, *groupings: Grouping) -> str | None:
        """An origin by which all the groupings are known. Hypergraph subtypes need not wait for a baseline."""
        early = any(grouping.name == HYPERGRAPH for grouping in groupings)
        needed = {column for grouping in groupings for column in grouping.columns}
        for origin in ("diagnosis", "baseline") if early else ("baseline", "diagnosis"):
            if origin in self._followed and needed <= set(self._followed[origin].columns):
                return origin
        return None

    def _sample(self, origin: str, people: pl.DataFrame) -> Sample:
        key = origin, people["person_id"].to_numpy().tobytes()
        if key not in self._samples:
            settings = self._settings
            self._samples[key] = Sample(people, folds=settings.folds, min_events=settings.min_events, seed=self._seed)
        return self._samples[key]
