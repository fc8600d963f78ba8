"""Test AUROC of the default model beside the tuned baselines.

    python -m benchmarks.prediction_quality [--people 6000] [--seeds 1 2 3 4 5] [--jobs 2] [--worlds NAME ...]

Seeds from 100 up were used to choose the defaults. NHANES needs OMOP_T2D_TEST_DATA.
"""

import argparse
import os
from itertools import product
from multiprocessing import Pool

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table
from benchmarks.prediction_worlds import WORLDS
from omop_t2d.evaluation.baselines import BASELINES, tune_baseline
from omop_t2d.hypergraph.classifier import HypergraphClassifier

TEST_PEOPLE = 5000
"""More than a study's fifth, so that a difference of 0.005 is not lost in the noise of testing."""


def aurocs(world: str, people: int, seed: int, baselines=tuple(BASELINES)) -> dict[str, float]:
    """Each model's test AUROC, trained and tuned on the same 70% and 10% of a study of `people`."""
    cuts = people * 7 // 10, people * 8 // 10
    matrices, labels = WORLDS[world](cuts[1] + TEST_PEOPLE, seed)
    train, validation, test = np.split(np.random.default_rng(seed).permutation(len(labels)), cuts)

    def sample(rows):
        return {name: matrix[rows] for name, matrix in matrices.items()}, labels[rows]

    model = HypergraphClassifier(device="cpu", random_state=seed).fit(*sample(train), validation=sample(validation))
    risks = {"default": model.decision_function(sample(test)[0])}
    for name in baselines:
        tuned = tune_baseline(name, matrices, labels, train=train, validation=validation, seed=seed)
        risks[name] = tuned.probabilities[0][test]
    return {name: roc_auc_score(labels[test], risk) for name, risk in risks.items()}


def summary(world: str, runs: list[dict[str, float]]) -> list[str]:
    """Means over the seeds, and the lead over whichever baseline did best on each seed's test people."""
    leads = [run["default"] - max(run[name] for name in BASELINES) for run in runs]
    means = [f"{np.mean([run[name] for run in runs]):.3f}" for name in (*BASELINES, "default")]
    return [world, *means, f"{np.mean(leads):+.3f}", f"{min(leads):+.3f}"]


def _one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)


def main() -> None:
    available = [name for name in WORLDS if name != "NHANES" or "OMOP_T2D_TEST_DATA" in os.environ]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=6000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--worlds", nargs="+", choices=available, default=available)
    options = parser.parse_args()
    with Pool(options.jobs, _one_thread) as pool:
        started = {
            (world, seed): pool.apply_async(aurocs, (world, options.people, seed))
            for world, seed in product(options.worlds, options.seeds)
        }
        rows = (summary(world, [started[world, seed].get() for seed in options.seeds]) for world in options.worlds)
        print_table(["World", *BASELINES, "default", "Mean lead", "Worst lead"], rows)


if __name__ == "__main__":
    main()
