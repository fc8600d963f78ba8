"""From predictions to the tables that say how good they are."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import polars as pl

from omop_t2d.cohort.tables import STUDY_MEMBER
from omop_t2d.evaluation.curves import calibration, curves
from omop_t2d.evaluation.metrics import interval, resample_weights, weighted_metrics
from omop_t2d.evaluation.tables import (
    MODEL_CALIBRATION,
    MODEL_CURVE,
    MODEL_DIFFERENCE,
    MODEL_METRIC,
    MODEL_SUMMARY,
    PREDICTION,
)
from omop_t2d.settings import Settings
from omop_t2d.stage import Results
from omop_t2d.store import Table

NOT_ABSOLUTE_RISKS = "Probabilities come from a matched sample: they rank people, and are not absolute risks."


class Scoreboard:
    """Every model's predictions for the same people, scored on the same resamples of their matched sets.

    `people` has `person_id`, `is_case` and `match_set`, and every fit in `predictions` covers them all.
    """

    def __init__(self, predictions: pl.DataFrame, people: pl.DataFrame, *, seed: int) -> None:
        self._is_case = people["is_case"].to_numpy()
        self._weights = resample_weights(people["match_set"].to_numpy(), seed=seed)
        self.counts = {"people": people.height, "cases": int(self._is_case.sum())}
        theirs = people.select("person_id").join(predictions, on="person_id", maintain_order="left")
        self._probabilities: dict[tuple[str, str], dict[int, np.ndarray]] = {}
        fits = theirs.partition_by("model", "modality", "repeat", as_dict=True)
        for (model, modality, repeat), fit in sorted(fits.items()):
            self._probabilities.setdefault((model, modality), {})[repeat] = fit["probability"].to_numpy()

    def tables(self) -> dict[Table, pl.DataFrame]:
        """Metrics by repeat and on average, curves and calibration."""
        return {
            MODEL_METRIC: MODEL_METRIC.of(list(self._by_repeat())),
            MODEL_SUMMARY: self.summary(),
            MODEL_CURVE: self._of_first_repeat(curves),
            MODEL_CALIBRATION: self._of_first_repeat(calibration),
        }

    def summary(self) -> pl.DataFrame:
        """Each metric averaged over repeats."""
        return MODEL_SUMMARY.of(
            [
                {"model": model, "modality": modality, "metric": metric, "repeats": len(values), **self.counts}
                | _estimate(values.mean(axis=0))
                | {"sd": values[:, 0].std(ddof=1) if len(values) > 1 else None}
                for (model, modality, metric), values in self._metrics.items()
            ]
        )

    def differences(self, reference: str) -> pl.DataFrame:
        """The model `reference` minus each other model of the same modality."""
        means = {key: values.mean(axis=0) for key, values in self._metrics.items()}
        return MODEL_DIFFERENCE.of(
            [
                {"model": model, "modality": modality, "metric": metric}
                | _estimate(means[reference, modality, metric] - values, "difference")
                for (model, modality, metric), values in means.items()
                if model != reference and (reference, modality, metric) in means
            ]
        )

    @cached_property
    def _metrics(self) -> dict[tuple[str, str, str], np.ndarray]:
        """Repeats by (1 + resamples), for each model, modality and metric."""
        metrics: dict[tuple[str, str, str], np.ndarray] = {}
        for (model, modality), repeats in self._probabilities.items():
            found = [weighted_metrics(self._is_case, probability, self._weights) for probability in repeats.values()]
            metrics |= {(model, modality, metric): np.stack([each[metric] for each in found]) for metric in found[0]}
        return metrics

    def _by_repeat(self) -> Iterator[dict]:
        for (model, modality, metric), values in self._metrics.items():
            for repeat, resampled in zip(self._probabilities[model, modality], values, strict=True):
                yield {"model": model, "modality": modality, "repeat": repeat, "metric": metric} | _estimate(resampled)

    def _of_first_repeat(self, describe: Callable[[np.ndarray, np.ndarray], pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            describe(self._is_case, repeats[min(repeats)]).with_columns(model=pl.lit(model), modality=pl.lit(modality))
            for (model, modality), repeats in self._probabilities.items()
        )


def evaluate(predictions: pl.DataFrame, results: Results, settings: Settings) -> dict[Table, pl.DataFrame]:
    """The predictions, with the tables of their performance on the test split."""
    return {PREDICTION: predictions, **Scoreboard(predictions, held_out(results), seed=settings.seed).tables()}


def held_out(results: Results) -> pl.DataFrame:
    """The study members of the test split."""
    return results.read(STUDY_MEMBER).filter(split="test").sort("person_id")


def describe_auroc(summary: pl.DataFrame, model: str, modality: str) -> str:
    """A model's AUROC in `model_summary` with its interval, as words for a finding."""
    row = summary.filter(model=model, modality=modality, metric="auroc").row(0, named=True)
    return "{value:.3f} (95% interval {lower:.3f} to {upper:.3f})".format(**row)


def _estimate(values: np.ndarray, name: str = "value") -> dict:
    return dict(zip((name, "lower", "upper"), interval(values), strict=True))
