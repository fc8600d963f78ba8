"""Hazard ratios of one grouping, by lifelines, and the check of proportional hazards."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from scipy.special import chdtrc

from omop_t2d.outcomes.concordance import Z_95
from omop_t2d.outcomes.groupings import Grouping
from omop_t2d.outcomes.partial_likelihood import PartialLikelihood


@dataclass(frozen=True)
class CoxModel:
    """Rows for `hazard_ratio`, and for `proportional_hazards` where the check could be made."""

    ratios: list[dict]
    checks: list[dict]


def cox_model(people: pl.DataFrame, grouping: Grouping, *, reference: str | None, min_events: int) -> CoxModel:
    """Fit `days` and `event` on the grouping. Every level gets a row, with a status that says what could be found.

    A level with no events has a ratio of 0 and no interval. Its people are left out, which gives the other levels the
    limit of their estimates. If `reference` is such a level, or is not one of the grouping's, the first other serves.
    """
    rows = _counted_levels(people, grouping)
    with_events = [row["level"] for row in rows if row["events"]]
    if grouping.levels:
        people = people.filter(pl.col(grouping.name).is_in(with_events))
        reference = reference if reference in with_events else next(iter(with_events), None)
    found: dict[str, dict] = {row["level"]: {"status": "too few events"} for row in rows if row["people"]}
    checks: list[dict] = []
    if people["event"].sum() >= min_events:
        found, checks = _fit(people, grouping.design(people, reference=reference))
        if reference in grouping.levels and found:
            found[reference] = {"status": "reference", "hazard_ratio": 1.0}
    against = {name: f"not {name}" if people[name].dtype == pl.Boolean else "per SD" for name in grouping.inputs}
    for row in rows:
        row |= {"reference": against.get(row["level"], reference), **found.get(row["level"], _why_not(row))}
    return CoxModel(rows, checks)


def _counted_levels(people: pl.DataFrame, grouping: Grouping) -> list[dict]:
    events = {level: people["event"].filter(people[grouping.name] == level) for level in grouping.levels}
    events |= dict.fromkeys(grouping.inputs, people["event"])
    return [
        {"level": level, "position": position, "people": len(event), "events": event.sum()}
        for position, (level, event) in enumerate(events.items(), 1)
    ]


def _why_not(row: dict) -> dict:
    return {"status": "no variation" if row["events"] else "no events" if row["people"] else "empty level"}


def _fit(people: pl.DataFrame, columns: dict[str, np.ndarray]) -> tuple[dict[str, dict], list[dict]]:
    if not columns:
        return {}, []
    design, days, event = np.column_stack(list(columns.values())), people["days"].to_numpy(), people["event"].to_numpy()
    likelihood = PartialLikelihood(design, days, event)
    start = likelihood.maximise()
    fitter = start and _lifelines(design, days, event, start.coefficients)
    if not fitter:
        return {name: {"status": "did not converge"} for name in columns}, []
    coefficients, errors = fitter.params_.to_numpy(), fitter.standard_errors_.to_numpy()
    ratios = {name: _ratio(*estimate) for name, *estimate in zip(columns, coefficients, errors, strict=True)}
    chi_square = likelihood.time_trend(coefficients)
    if chi_square is None:
        return ratios, []
    p_value = chdtrc(len(columns), chi_square)
    check = {"people": len(people), "events": event.sum(), "chi_square": chi_square, "degrees_of_freedom": len(columns)}
    return ratios, [{**check, "p_value": p_value, "verdict": "doubtful" if p_value < 0.05 else "no sign of change"}]


def _lifelines(design: np.ndarray, days: np.ndarray, event: np.ndarray, start: np.ndarray) -> CoxPHFitter | None:
    # lifelines loops over distinct times. Counting them in event days leaves the likelihood as it is, with far fewer.
    time = np.searchsorted(np.unique(days[event]), days, side="right")
    frame = pd.DataFrame(design).add_prefix("x").assign(time=time, event=event)
    with warnings.catch_warnings():
        # Its warnings guess at separation from small variances. That there is a finite maximum is already known.
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            scaled_start = start * design.std(axis=0, ddof=1)
            return CoxPHFitter().fit(frame, "time", "event", initial_point=scaled_start, batch_mode=True)
        except ConvergenceError:
            return None


def _ratio(coefficient: float, error: float) -> dict:
    return {
        "status": "estimated",
        "hazard_ratio": np.exp(coefficient),
        "lower": np.exp(coefficient - Z_95 * error),
        "upper": np.exp(coefficient + Z_95 * error),
        "p_value": chdtrc(1, (coefficient / error) ** 2),
    }
