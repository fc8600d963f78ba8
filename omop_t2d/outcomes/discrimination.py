"""How well Cox models rank one set of people, in sample and cross-validated, and how two models compare on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import chdtrc

from omop_t2d.outcomes.concordance import Estimate, concordance
from omop_t2d.outcomes.groupings import Grouping
from omop_t2d.outcomes.partial_likelihood import Fit, PartialLikelihood

RIDGE = 0.01
"""A prior with an SD of 10 on each log hazard ratio: it only keeps a level that has no events in a fold finite."""


class NotEstimableError(Exception):
    """A model has no result. The text is the status to report."""


@dataclass(frozen=True)
class Model:
    """A Cox model of a `Sample`. Each result is worked out when first asked for."""

    design: np.ndarray
    days: np.ndarray
    event: np.ndarray
    folds: np.ndarray

    def concordance(self, *, cross_validated: bool) -> Estimate:
        """Harrell's C, from fits that did not see the people they rank or from the one fit to everyone."""
        estimate = self._cross_validated if cross_validated else self._in_sample
        if estimate is None:
            raise NotEstimableError("too few events")
        return estimate

    def likelihood_ratio_test(self, nested: "Model") -> float | None:
        """The p-value of the columns that `nested` lacks; None if they add nothing to its design."""
        degrees = self._rank - nested._rank
        gain = max(self._fit.log_likelihood - nested._fit.log_likelihood, 0)
        return float(chdtrc(degrees, 2 * gain)) if degrees else None

    @cached_property
    def _rank(self) -> int:
        return int(np.linalg.matrix_rank(np.cov(self.design.T), tol=1e-9, hermitian=True))

    @cached_property
    def _fit(self) -> Fit:
        return self._fit_to(np.ones(len(self.days), bool), start=None)

    @cached_property
    def _in_sample(self) -> Estimate | None:
        return concordance(self._risk(self._fit.coefficients), self.days, self.event)

    @cached_property
    def _cross_validated(self) -> Estimate | None:
        fits = [self._fit_to(self.folds != fold, self._fit.coefficients) for fold in range(self.folds.max() + 1)]
        risk = self._risk(np.array([fit.coefficients for fit in fits])[self.folds])
        held_out = concordance(risk, self.days, self.event, folds=self.folds)
        seen = concordance(self._risk(self._fit.coefficients), self.days, self.event, folds=self.folds)
        if held_out is None or seen is None:
            return None
        # A fit that lacks one fold in K differs from the whole fit by 1/K of its own variance.
        return replace(held_out, instability=np.sqrt(len(fits)) * (held_out.influence - seen.influence))

    def _fit_to(self, rows: np.ndarray, start: np.ndarray | None) -> Fit:
        likelihood = PartialLikelihood(self.design[rows], self.days[rows], self.event[rows])
        fit = likelihood.maximise(start=start, ridge=RIDGE)
        if fit is None:
            raise NotEstimableError("did not converge")
        return fit

    def _risk(self, coefficients: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding can differ from row to row and so break the ties within a level.
        return (self.design * coefficients).sum(axis=1)


class Sample:
    """One set of people, with `days` and `event`. Its models share their folds, and each is fitted once."""

    def __init__(self, people: pl.DataFrame, *, folds: int, min_events: int, seed: int) -> None:
        self._people = people.sort("days", "event", "person_id", descending=[True, False, False])
        self._days, self._event = self._people["days"].to_numpy(), self._people["event"].to_numpy()
        self._min_events = min_events
        shuffled = np.lexsort((np.random.default_rng(seed).random(len(people)), self._event))
        self._folds = np.argsort(shuffled) % folds
        self._models: dict[tuple[Grouping, ...], Model] = {}
        self.counts = {"people": len(people), "events": int(self._event.sum())}

    def model(self, *groupings: Grouping) -> Model:
        """The model on all of `groupings`, the last of which must vary."""
        if self.counts["events"] < self._min_events:
            raise NotEstimableError("too few events" if self.counts["people"] else "no data")
        if groupings not in self._models:
            columns = [list(grouping.design(self._people).values()) for grouping in groupings]
            if not columns[-1]:
                raise NotEstimableError("no variation")
            self._models[groupings] = Model(np.vstack([*filter(None, columns)]).T, self._days, self._event, self._folds)
        return self._models[groupings]


def alone(sample: Sample, grouping: Grouping, *, cross_validated: bool) -> dict:
    """A row of `concordance`."""
    row: dict = {**sample.counts, "method": _method(cross_validated)}
    try:
        model = sample.model(grouping)
        estimate = model.concordance(cross_validated=cross_validated)
        in_sample = model.concordance(cross_validated=False).value
    except NotEstimableError as reason:
        return {**row, "status": str(reason)}
    lower, upper = np.clip(estimate.interval, 0, 1)
    return row | {
        "status": "estimated",
        "value": estimate.value,
        "lower": lower,
        "upper": upper,
        "in_sample": in_sample,
    }


def head_to_head(sample: Sample, subtype: Grouping, comparator: Grouping, *, cross_validated: bool) -> dict:
    """A row of `concordance_difference`: each grouping alone, as in Aoki et al."""
    row: dict = {**sample.counts, "comparison": "head to head", "method": _method(cross_validated)}
    try:
        row |= _difference(sample.model(subtype), sample.model(comparator), cross_validated)
    except NotEstimableError as reason:
        return {**row, "verdict": str(reason)}
    return {**row, "verdict": "better" if row["lower"] > 0 else "worse" if row["upper"] < 0 else "no clear difference"}


def added(sample: Sample, subtype: Grouping, base: tuple[Grouping, ...]) -> dict:
    """A row of `concordance_difference`: the model on `base` with the subtype and without, cross-validated."""
    row: dict = {**sample.counts, "comparison": "added", "method": _method(True)}
    try:
        larger, smaller = sample.model(*base, subtype), sample.model(*base)
        row |= {**_difference(larger, smaller, True), "p_value": larger.likelihood_ratio_test(smaller)}
    except NotEstimableError as reason:
        return {**row, "verdict": str(reason)}
    return {**row, "verdict": "adds" if row["lower"] > 0 else "no clear gain"}


def _difference(first: Model, second: Model, cross_validated: bool) -> dict:
    one, other = (model.concordance(cross_validated=cross_validated) for model in (first, second))
    difference = one - other
    lower, upper = difference.interval
    values = {"value": one.value, "comparator_value": other.value}
    return {**values, "difference": difference.value, "lower": lower, "upper": upper}


def _method(cross_validated: bool) -> str:
    return "cross-validated" if cross_validated else "in sample"
