"""How well planted subtypes are recovered, and whether any are claimed where none were planted.

python -m benchmarks.subtype_recovery [--seeds 5] [--people 3000] [--paper-worlds 3]
"""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_predict

from benchmarks.measure import print_table
from benchmarks.subtype_worlds import factor_world, nhanes_matrix, planted_in
from omop_t2d.settings import Resources, Settings
from omop_t2d.subtypes.coclustering import k_means
from omop_t2d.subtypes.discovery import Discovery, supported_count
from omop_t2d.subtypes.stability import match
from omop_t2d.subtypes.verdict import judge
from omop_t2d.synthetic.matrices import World, additive_world, interacting_world, subtype_world, uniform_world

COUNT = 5
FIRST_SEED = 100
"""The method was developed on seeds below this."""
DEFAULTS = Settings.of().subtypes

PLANTED: dict[str, Callable[..., World]] = {
    "Weak comorbidity": subtype_world,
    "Strong comorbidity": partial(subtype_world, comorbidity="strong"),
    "Strong, 30% of controls carry a subtype's codes": partial(subtype_world, comorbidity="strong", carriers=0.3),
    "Strong, sizes from 45% to 5%": partial(subtype_world, comorbidity="strong", shares=(45, 25, 15, 10, 5)),
    "Logistic factors, a severity gradient, longer records": partial(factor_world, gradients=1, longer=0.3),
    "Logistic factors, one subtype without codes": partial(factor_world, blank=1),
}
NOT_PLANTED: dict[str, Callable[..., World]] = {
    "No signal": partial(factor_world, shares=()),
    "One signature in every case": partial(uniform_world, comorbidity="strong"),
    "Additive risk": partial(additive_world, comorbidity="strong"),
    "Interacting risk": interacting_world,
    "One severity gradient": partial(factor_world, shares=(), gradients=1),
    "Three independent gradients": partial(factor_world, shares=(), gradients=3),
    "Longer records only": partial(factor_world, shares=(), longer=0.7),
}


def supervised_ari(world: World) -> float:
    """Logistic regression shown the true subtypes, out of ten folds, at its best penalty."""
    cases, truth = world.codes[world.labels == 1], world.subtypes[world.labels == 1]
    models = (LogisticRegression(C=inverse_penalty, max_iter=500) for inverse_penalty in (0.1, 0.3, 1, 3))
    return max(adjusted_rand_score(truth, cross_val_predict(model, cases, truth, cv=10)) for model in models)


def k_means_labels(world: World, seed: int) -> np.ndarray:
    """k-means on an SVD of the cases' TF-IDF."""
    weighted = TfidfTransformer().fit_transform(world.codes[world.labels == 1])
    return k_means(TruncatedSVD(16, random_state=seed).fit_transform(weighted), COUNT, seed=seed).labels_


def paper_labels(world: World, seed: int) -> np.ndarray:
    """The hypergraph's deep embedded clusters with the published settings, shown everyone's case status."""
    from omop_t2d.hypergraph.classifier import HypergraphClassifier

    settings = Settings.of("paper")
    classifier = HypergraphClassifier.from_settings(settings, Resources(device="cpu"), seed)
    classifier.set_params(clusters=COUNT, cluster_people=settings.subtypes.clustered_people)
    return classifier.fit(world.codes, world.labels).predict_clusters(world.codes[world.labels == 1]).argmax(axis=1)


def default_subtypes(world: World, seed: int) -> tuple[np.ndarray, str, int]:
    """The cases' probabilities of five subtypes, the verdict on those, and the number that `auto` chooses."""
    cases, controls = world.codes[world.labels == 1], world.codes[world.labels == 0]
    discovery = Discovery(cases, controls, runs=DEFAULTS.stability_runs, seed=seed)
    fit = discovery.fit(COUNT)
    verdict = judge(fit.labels, fit.model.shares, discovery.refit(COUNT), DEFAULTS)[0]["verdict"]
    return fit.model.probabilities(cases), verdict, supported_count(discovery.evidence_by_count(DEFAULTS.most))


def planted_row(worlds: dict[int, World], *, paper: bool) -> list[str]:
    figures, verdicts, counts = [], [], []
    for seed, world in worlds.items():
        truth = world.subtypes[world.labels == 1]
        probabilities, verdict, count = default_subtypes(world, seed)
        labels = probabilities.argmax(axis=1)
        ceiling, default = supervised_ari(world), adjusted_rand_score(truth, labels)
        peers = (paper_labels(world, seed) if paper else None, k_means_labels(world, seed))
        overconfidence = probabilities.max(axis=1).mean() - np.mean(match(labels, truth, COUNT)[0][labels] == truth)
        others = (np.nan if found is None else adjusted_rand_score(truth, found) for found in peers)
        figures.append([ceiling, default, *others, overconfidence, default / ceiling])
        verdicts.append(verdict)
        counts.append(count)
    means = ["not run" if np.isnan(mean) else f"{mean:.2f}" for mean in np.mean(figures, axis=0)]
    return [*means[:4], f"{np.min(figures, axis=0)[-1]:.0%}", means[4], *_tallies(verdicts, counts)]


def null_row(worlds: dict[int, World]) -> list[str]:
    _, verdicts, counts = zip(*(default_subtypes(world, seed) for seed, world in worlds.items()), strict=True)
    return _tallies(verdicts, counts)


def _tallies(verdicts: Sequence[str], counts: Sequence[int]) -> list[str]:
    said = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))
    return [" ".join("none" if count == 1 else str(count) for count in counts), said]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--people", type=int, default=3000)
    parser.add_argument("--paper-worlds", type=int, default=3, help="worlds on which to run the slow paper recipe")
    options = parser.parse_args()
    planted, not_planted = dict(PLANTED), dict(NOT_PLANTED)
    if data := os.environ.get("OMOP_T2D_TEST_DATA"):
        real = nhanes_matrix(Path(data))
        planted["Planted in real NHANES records"] = partial(planted_in, real)
        not_planted["One signature in real NHANES records"] = partial(planted_in, real, shares=(1,))

    def worlds(make: Callable[..., World]) -> dict[int, World]:
        return {seed: make(options.people, seed=seed) for seed in range(FIRST_SEED, FIRST_SEED + options.seeds)}

    methods = ["Supervised", "Default", "Paper", "k-means", "Default / supervised, worst seed", "Overconfidence"]
    judged = ["`auto`, by seed", "Verdict on five"]
    print_table(
        ["Five subtypes planted", *methods, *judged],
        (
            [name, *planted_row(worlds(make), paper=place < options.paper_worlds)]
            for place, (name, make) in enumerate(planted.items())
        ),
    )
    print()
    print_table(["None planted", *judged], ([name, *null_row(worlds(make))] for name, make in not_planted.items()))


if __name__ == "__main__":
    main()
