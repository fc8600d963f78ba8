"""Curves without their steps, each of which is a person."""

import numpy as np
import polars as pl

from omop_t2d.evaluation.tables import MODEL_CALIBRATION, MODEL_SUMMARY
from omop_t2d.export.rounding import Rounding, proportion
from omop_t2d.stage import Results


def far_enough_apart(running_counts: np.ndarray, step: int) -> np.ndarray:
    """Which points to keep, so that every column of counts grows by `step` or more from each to the next.

    The first is kept. No other is kept within `step` of the end, where the totals are known.

    >>> far_enough_apart(np.array([[0], [10], [30], [40], [60], [80], [90]]), 25).nonzero()[0].tolist()
    [0, 2, 4]
    """
    keep = np.zeros(len(running_counts), bool)
    keep[0], last = True, running_counts[0]
    for place, counts in enumerate(running_counts):
        if (counts - last >= step).all() and (running_counts[-1] - counts >= step).all():
            keep[place], last = True, counts
    return keep


def survival(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """Kaplan-Meier curves read off only where enough events have happened since the point before."""
    curves = [rows.clear()]
    for curve in rows.partition_by("endpoint", "grouping", "level"):
        people = curve["at_risk"].max()
        so_far = curve.with_columns(pl.col("events").cum_sum()).filter(pl.col("at_risk") >= rounding.step)
        if so_far.is_empty():
            continue
        events = np.append(so_far["events"].to_numpy(), int(curve["events"].sum()))
        kept = so_far.filter(far_enough_apart(events[:, None], rounding.step)[:-1])
        curves.append(
            kept.with_columns(
                *(proportion(pl.col(name), pl.lit(people)).alias(name) for name in ("survival", "lower", "upper")),
                pl.col("events").diff().fill_null(pl.col("events")),
            ).cast(rows.schema)
        )
    return pl.concat(curves)


def classifier_curves(rows: pl.DataFrame, results: Results, rounding: Rounding) -> pl.DataFrame:
    """ROC curves through points with enough cases and controls between them, and precision worked out from those."""
    arms = results.read(MODEL_SUMMARY).select("model", "modality", "cases", controls=pl.col("people") - pl.col("cases"))
    arms = arms.unique().filter(~rounding.is_small(pl.col("cases"), pl.col("controls")))
    cases, controls = rounding.count(pl.col("cases")), rounding.count(pl.col("controls"))
    curves = [rows.clear()]
    for roc in (
        rows.filter(curve="roc")
        .join(arms, on=["model", "modality"], maintain_order="left")
        .partition_by("model", "modality")
    ):
        roc = roc.with_columns(y=pl.when(pl.col("x") > 0).then("y").otherwise(0.0))
        passed = roc.select(pl.col("x") * pl.col("controls"), pl.col("y") * pl.col("cases")).to_numpy()
        kept = roc.filter(pl.Series(far_enough_apart(passed, rounding.step)) | (pl.col("x") == 1)).with_columns(
            x=proportion(pl.col("x"), pl.col("controls")), y=proportion(pl.col("y"), pl.col("cases"))
        )
        precision = pl.col("y") * cases / (pl.col("y") * cases + pl.col("x") * controls)
        recall = kept.filter(pl.col("y") > 0).with_columns(curve=pl.lit("precision_recall"), x="y", y=precision)
        curves += [kept.select(rows.columns), recall.select(rows.columns)]
    return pl.concat(curves)


def calibration(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """Neighbouring bins merged until each has enough cases and controls for its observed share to be shown."""
    people, cases = pl.col("people"), pl.col("cases")
    curves = [rows.clear()]
    for bins in rows.partition_by("model", "modality"):
        passed = bins.select(cases.cum_sum(), (people - cases).cum_sum()).to_numpy()
        starts = far_enough_apart(np.vstack([[0, 0], passed]), rounding.step)[:-1]
        merged = bins.with_columns(bin=starts.cumsum()).group_by("model", "modality", "bin", maintain_order=True)
        totals = merged.agg(people.sum(), cases.sum(), predicted=pl.col("predicted").dot(people) / people.sum())
        curves.append(MODEL_CALIBRATION.conform(totals.with_columns(observed=proportion(cases / people, people))))
    return pl.concat(curves)


def quantiles(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """Percentiles with enough people between them, and beyond them. Each is close to one person's value."""
    curves = [rows.clear()]
    for curve in rows.partition_by("variable"):
        below = np.array([0, *curve["probability"], 1]) * curve["people"][0]
        curves.append(curve.filter(far_enough_apart(below[:, None], rounding.step)[1:-1]))
    return pl.concat(curves)
