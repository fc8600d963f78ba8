"""Test AUROC where codes say nothing about diabetes: `python -m benchmarks.leakage`.

The synthetic CDM has no signal, but has a work-up before diagnosis, early metformin, codes bound to an era, and SGLT2
drugs for heart failure. A design that does not leak scores 0.5.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.measure import print_table
from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import stage
from omop_t2d.cohort.tables import BALANCE, CODE_FEATURE, STUDY_MEMBER
from omop_t2d.evaluation.baselines import tune_baseline
from omop_t2d.incidence import code_matrix
from omop_t2d.synthetic.cdm import generate
from tests.stages import context

DESIGNS = {
    "`recommended`": {},
    "without the 30-day gap": {"features": {"gap_days": 0}},
    "with the work-up among the features": {"features": {"remove_work_up": False}},
    "with controls' whole records": {"matching": {"control_index_date": False}},
    "`paper`": {"protocol": "paper"},
}
MODELS = ("lr", "xgb")


def cohort_tables(cdm, **settings):
    given = context(Path(), **settings)
    with Extract({name: frame for name, frame in cdm.items() if name != "truth"}, resources=given.resources) as extract:
        return stage.run(given, extract).tables


def held_out_aurocs(tables, models=MODELS):
    """Each model's AUROC on the test split, then that of the count of codes, signed on the training split."""
    members, features = tables[STUDY_MEMBER], tables[CODE_FEATURE]
    codes = code_matrix(features, members["person_id"], features["concept_id"].unique().sort())
    labels = members["is_case"].to_numpy()
    train, validation, test = (np.flatnonzero(members["split"] == name) for name in ("train", "validation", "test"))
    scores = [
        tune_baseline(name, {"ehr": codes}, labels, train=train, validation=validation).probabilities[0]
        for name in models
    ]
    length = codes.sum(axis=1)
    scores.append(length if roc_auc_score(labels[train], length[train]) >= 0.5 else -length)
    return [roc_auc_score(labels[test], score[test]) for score in scores]


def rows(people, seeds):
    cdms = [generate(people, seed=seed, signal=False) for seed in range(seeds)]
    for name, settings in DESIGNS.items():
        runs = [cohort_tables(cdm, seed=seed, **settings) for seed, cdm in enumerate(cdms)]
        aurocs = np.array([held_out_aurocs(tables) for tables in runs])
        errors = aurocs.std(axis=0, ddof=1) / np.sqrt(seeds)
        yield [
            name,
            f"{np.mean([tables[STUDY_MEMBER]['is_case'].sum() for tables in runs]):,.0f}",
            *(f"{mean:.3f} ± {error:.3f}" for mean, error in zip(aurocs.mean(axis=0), errors, strict=True)),
            f"{max(tables[BALANCE].select(pl.col('smd_after').abs().max()).item() for tables in runs):.3f}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    header = ["Design", "Matched cases", "Logistic regression", "XGBoost", "Count of codes", "Largest SMD"]
    print_table(header, rows(options.people, options.seeds))
