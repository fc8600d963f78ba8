"""Statistics that are counts in disguise. Each is worked out again from rounded counts, or hidden."""

import polars as pl
import polars.selectors as cs

from omop_t2d.cohort.tables import BASELINE
from omop_t2d.evaluation.tables import MODEL_METRIC, MODEL_SUMMARY
from omop_t2d.export.aggregate import with_and_without
from omop_t2d.export.rounding import Rounding, proportion
from omop_t2d.stage import Results
from omop_t2d.subtypes.describe import effect_sizes

_FIT = ["model", "modality"]
_FROM_CONFUSION_TABLE = pl.col("metric").is_in(["accuracy", "f1", "f1_macro"])
_QUANTILES = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}


def baseline(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """The mean and the SD of a yes-or-no characteristic are its share."""
    share = rounding.share(pl.col("positive"), pl.col("people"))
    return rows.with_columns(
        mean=pl.when("is_binary").then(share).otherwise("mean"), sd=pl.when(~pl.col("is_binary")).then("sd")
    )


def balance(rows: pl.DataFrame, results: Results, rounding: Rounding) -> pl.DataFrame:
    """A difference of two shares gives one of them away if the other is known to be zero."""
    arms = results.read(BASELINE)
    few = rounding.is_small(pl.col("people"), *with_and_without("positive"))
    few_missing = rounding.is_small(pl.col("people"), pl.col("missing"))
    hidden = [*arms.filter(few)["covariate"], *(arms.filter(few_missing)["covariate"] + "_missing")]
    is_hidden = pl.col("covariate").str.strip_suffix("_squared").is_in(hidden)
    return rows.with_columns(pl.when(~is_hidden).then(cs.float().round(2)).name.keep())


def metrics(rows: pl.DataFrame, results: Results, rounding: Rounding) -> pl.DataFrame:
    """Accuracy and F1 together give the four cells of the confusion table."""
    tested = _test_people(results)
    by_repeat = results.read(MODEL_METRIC).group_by(*_FIT, "repeat")
    fits = by_repeat.agg(
        pl.col("value").filter(pl.col("metric") == name).first().alias(name) for name in ("accuracy", "f1")
    )
    errors = (1 - pl.col("accuracy")) * pl.col("tested")
    hits = pl.when(errors == 0).then("tested_cases").otherwise(errors * pl.col("f1") / (2 * (1 - pl.col("f1"))))
    misses = pl.col("tested_cases") - hits
    cells = (hits, misses, errors - misses, pl.col("tested") - errors - hits)
    small = fits.join(tested, on=_FIT).group_by(_FIT).agg(has_small_cell=rounding.is_small(*cells).any())

    rows = rows.join(tested.join(small, on=_FIT), on=_FIT, maintain_order="left")
    is_hidden = rounding.is_small(*with_and_without("tested_cases", "tested")) | (
        _FROM_CONFUSION_TABLE & pl.col("has_small_cell")
    )
    return rows.with_columns(
        pl.when(is_hidden)
        .then(None)
        .when(_FROM_CONFUSION_TABLE)
        .then(proportion(pl.col(name), pl.col("tested")))
        .otherwise(name)
        .alias(name)
        for name in rows.select(cs.float()).columns
    )


def differences(rows: pl.DataFrame, results: Results, rounding: Rounding) -> pl.DataFrame:
    """A difference in accuracy or F1 would restore a hidden one."""
    is_small = rounding.is_small(*with_and_without("tested_cases", "tested"))
    return rows.filter(~_FROM_CONFUSION_TABLE).join(_test_people(results).filter(~is_small), on=_FIT, how="semi")


def enriched_codes(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """Twenty exact odds ratios that share two denominators would reveal both, and so a small subtype's size."""
    cells = ("people", "people_with_code", "other_cases", "other_cases_with_code")
    effects = rows.select(rounding.count(pl.col(name)).alias(name) for name in cells).select(**effect_sizes())
    is_shown = rounding.bears_shares(pl.col("people")) & rounding.bears_shares(pl.col("other_cases"))
    rows = rows.with_columns(pl.when(is_shown).then(effect).alias(effect.name) for effect in effects)
    return rows.remove(rounding.is_small(pl.col("people_with_code")))


def box_statistics(rows: pl.DataFrame, _: Results, rounding: Rounding) -> pl.DataFrame:
    """A quantile is shown only with enough people on either side of it."""
    return rows.with_columns(
        pl.when(min(level, 1 - level) * pl.col("people") >= rounding.step).then(name).alias(name)
        for name, level in _QUANTILES.items()
    )


def _test_people(results: Results) -> pl.DataFrame:
    return results.read(MODEL_SUMMARY).select(*_FIT, tested="people", tested_cases="cases").unique(maintain_order=True)
