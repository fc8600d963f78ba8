"""The compare stage: baselines beside the hypergraph, on the same people."""

import json
from collections.abc import Iterator

import numpy as np
import polars as pl

from omop_t2d.cohort.tables import PERSON_PROFILE
from omop_t2d.dataset import Dataset, load_dataset
from omop_t2d.evaluation.baselines import Tuned, tune_baseline
from omop_t2d.evaluation.scoring import NOT_ABSOLUTE_RISKS, Scoreboard, describe_auroc, held_out
from omop_t2d.evaluation.subgroups import age_band, auroc_by_subgroup
from omop_t2d.evaluation.tables import (
    BASELINE_TUNING,
    HYPERGRAPH,
    MODEL_DIFFERENCE,
    MODEL_SUBGROUP,
    MODEL_SUMMARY,
    PREDICTION,
    RECORD_LENGTH,
)
from omop_t2d.genetics.tables import PERSON_ANCESTRY
from omop_t2d.progress import track
from omop_t2d.stage import Context, Outcome

RECORD_SHAPE = ("history_days", "care_days", "days_since_last_care", "index_year")


def run(context: Context) -> Outcome:
    """Fit the baselines on every modality, and compare them with the stored hypergraph on the test split."""
    results, seed = context.results, context.settings.seed
    dataset = load_dataset(results, context.settings)
    fits = dict(_fit_all(context, dataset))
    predictions = _predictions(fits, dataset.people["person_id"][dataset.rows()])
    everything = pl.concat([results.read(PREDICTION).filter(model=HYPERGRAPH), PREDICTION.conform(predictions)])

    people = _with_characteristics(held_out(results), context)
    scoreboard = Scoreboard(everything, people, seed=seed)
    performance = scoreboard.tables()
    differences = scoreboard.differences(HYPERGRAPH)
    tables = {
        PREDICTION: predictions,
        **{table: frame.filter(pl.col("model") != HYPERGRAPH) for table, frame in performance.items()},
        MODEL_DIFFERENCE: differences,
        MODEL_SUBGROUP: auroc_by_subgroup(everything, people, ("sex", "age", "ancestry"), seed=seed),
        BASELINE_TUNING: _tuning(fits),
    }
    return Outcome(tables, _findings(performance[MODEL_SUMMARY], differences, dataset.modalities))


def _fit_all(context: Context, dataset: Dataset) -> Iterator[tuple[tuple[str, str], Tuned]]:
    settings, study = context.settings, dataset.rows()
    train, validation = (np.searchsorted(study, dataset.rows(split)) for split in ("train", "validation"))
    record_shape = dataset.people[study].join(
        context.results.read(PERSON_PROFILE, "person_id", *RECORD_SHAPE), on="person_id", maintain_order="left"
    )
    jobs = [(model, modality) for modality in dataset.modalities for model in settings.compare.baselines]
    for model, modality in track([*dict.fromkeys(jobs), (RECORD_LENGTH, "ehr")], "Baselines"):
        if model == RECORD_LENGTH:
            method, inputs = "xgb", {"record": record_shape.select(RECORD_SHAPE).to_numpy()}
        else:
            method, inputs = model, dataset.inputs(modality, study)
        tuned = tune_baseline(
            method,
            inputs,
            dataset.labels[study],
            train=train,
            validation=validation,
            seed=settings.seed,
            repeats=settings.model.repeats,
            threads=context.resources.threads,
        )
        yield (model, modality), tuned


def _predictions(fits: dict[tuple[str, str], Tuned], person_ids: pl.Series) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame(
            {
                "person_id": person_ids,
                "model": model,
                "modality": modality,
                "repeat": repeat,
                "probability": probability,
            }
        )
        for (model, modality), tuned in fits.items()
        for repeat, probability in enumerate(tuned.probabilities)
    )


def _tuning(fits: dict[tuple[str, str], Tuned]) -> pl.DataFrame:
    return BASELINE_TUNING.of(
        [
            {"model": model, "modality": modality, "parameters": json.dumps(point)}
            | {"validation_auroc": auroc, "chosen": point == tuned.chosen}
            for (model, modality), tuned in fits.items()
            for point, auroc in tuned.trials
        ]
    )


def _with_characteristics(people: pl.DataFrame, context: Context) -> pl.DataFrame:
    results = context.results
    profile = results.read(PERSON_PROFILE).select(
        "person_id", "sex", age=age_band(pl.col("age"), context.settings.compare.age_bands)
    )
    ancestry = results.read(PERSON_ANCESTRY) if results.has(PERSON_ANCESTRY) else PERSON_ANCESTRY.of([])
    for characteristics in (profile, ancestry.select("person_id", "ancestry")):
        people = people.join(characteristics, on="person_id", how="left", maintain_order="left")
    return people


def _findings(summary: pl.DataFrame, differences: pl.DataFrame, modalities: tuple[str, ...]) -> list[str]:
    findings = []
    baselines = differences.filter(pl.col("model") != RECORD_LENGTH, metric="auroc")
    for modality in modalities:
        closest = baselines.filter(modality=modality).sort("difference", maintain_order=True).row(0, named=True)
        verdict = "ahead of" if closest["lower"] > 0 else "behind" if closest["upper"] < 0 else "not clearly apart from"
        findings.append(
            f"{modality}: the hypergraph's test AUROC is {describe_auroc(summary, HYPERGRAPH, modality)}, {verdict} "
            "the best baseline, {model} ({difference:+.3f}, {lower:+.3f} to {upper:+.3f}).".format(**closest)
        )
    findings.append(f"Record length and recency alone reach {describe_auroc(summary, RECORD_LENGTH, 'ehr')}.")
    return [*findings, NOT_ABSOLUTE_RISKS]
