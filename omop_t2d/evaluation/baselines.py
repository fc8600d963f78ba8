"""The baselines of Zhang's Table 1, each tuned over a small grid on the validation split."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid
from sklearn.svm import LinearSVC

from omop_t2d.evaluation.features import Features
from omop_t2d.evaluation.perceptron import Perceptron

# A SNP's effect is far smaller than a code's, so a model with one penalty for both may also shrink the genotypes.
GENOTYPE_SCALES = (1.0, 0.15)
MAX_PEOPLE_A_TREE = 10_000


class Task(NamedTuple):
    """All that a fit may see."""

    train: tuple[Any, np.ndarray]
    validation: tuple[Any, np.ndarray]
    seed: int
    threads: int


def _logistic_regression(task: Task, *, C: float) -> Any:
    return LogisticRegression(C=C, tol=3e-4).fit(*task.train)


def _linear_svm(task: Task, *, C: float) -> Any:
    machine = LinearSVC(C=C, dual=False, tol=1e-2).fit(*task.train)
    everyone = np.arange(len(task.validation[1]))
    return CalibratedClassifierCV(FrozenEstimator(machine), cv=[(everyone, everyone)]).fit(*task.validation)


def _random_forest(task: Task, *, min_samples_leaf: int) -> Any:
    forest = RandomForestClassifier(
        n_estimators=100,
        min_samples_leaf=min_samples_leaf,
        max_samples=min(len(task.train[1]) // 2, MAX_PEOPLE_A_TREE),
        random_state=task.seed,
        n_jobs=task.threads,
    )
    # Threads would add up the trees' votes in a different order each time.
    return forest.fit(*task.train).set_params(n_jobs=1)


class _BoostedTrees:
    """XGBoost by its own interface. Its scikit-learn one scores wide sparse validation data forty times slower."""

    def __init__(self, task: Task, *, max_depth: int) -> None:
        settings = {"objective": "binary:logistic", "max_depth": max_depth, "eta": 0.5 / max_depth}
        settings |= {"subsample": 0.8, "colsample_bytree": 0.5, "seed": task.seed, "nthread": task.threads}
        watched = [(task.validation[0], "validation")]
        for matrix, labels in (task.train, task.validation):
            matrix.set_label(labels)
        trees = xgboost.train(
            settings, task.train[0], 1000, evals=watched, early_stopping_rounds=20, verbose_eval=False
        )
        self._trees = trees[: trees.best_iteration + 1]

    def predict_proba(self, matrix: xgboost.DMatrix) -> np.ndarray:
        probability = self._trees.predict(matrix)
        return np.column_stack([1 - probability, probability])


def _perceptron(task: Task, *, weight_decay: float) -> Any:
    return Perceptron(weight_decay=weight_decay, seed=task.seed).fit(*task.train, task.validation)


@dataclass(frozen=True)
class Baseline:
    fit: Callable[..., Any]
    grid: Mapping[str, Sequence[Any]]
    penalised: bool = False
    """Whether the scale of a feature matters."""
    random: bool = True
    """Whether the seed matters."""
    layout: Callable[[Features, float], Any] = Features.matrix


BASELINES = {
    "lr": Baseline(_logistic_regression, {"C": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)}, True, random=False),
    "svm": Baseline(_linear_svm, {"C": (0.0001, 0.001, 0.01, 0.1)}, True, random=False),
    "rf": Baseline(_random_forest, {"min_samples_leaf": (2, 10)}),
    "xgb": Baseline(_BoostedTrees, {"max_depth": (2, 5)}, layout=lambda rows, _: xgboost.DMatrix(rows.matrix())),
    "mlp": Baseline(_perceptron, {"weight_decay": (1e-4, 3e-3)}, True, layout=Features.blocks),
}


@dataclass(frozen=True)
class Tuned:
    """A baseline at the best point of its grid."""

    probabilities: list[np.ndarray]
    """For each repeat, the probability of every row."""
    trials: list[tuple[dict[str, Any], float]]
    """Each grid point with its validation AUROC."""
    chosen: dict[str, Any]


def tune_baseline(
    name: str,
    inputs: Mapping[str, Any],
    labels: np.ndarray,
    *,
    train: np.ndarray,
    validation: np.ndarray,
    seed: int = 0,
    repeats: int = 1,
    threads: int = 1,
) -> Tuned:
    """Fit a baseline on the rows `train`, choose its settings on the rows `validation`, and predict every row.

    `inputs` holds a matrix for each layer. Further repeats fit the chosen settings again from the next seeds.
    """
    baseline = BASELINES[name]
    features = Features.of(inputs, training=train)

    def fits(scale: float, points: Sequence[tuple[dict[str, Any], int]]) -> Iterator[tuple[Any, float]]:
        samples = [(baseline.layout(features[rows], scale), labels[rows]) for rows in (train, validation)]
        for point, its_seed in points:
            task = Task(samples[0], samples[1], its_seed, threads)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = baseline.fit(task, **point)
            yield model, roc_auc_score(task.validation[1], model.predict_proba(task.validation[0])[:, 1])

    grid = list(ParameterGrid(dict(baseline.grid)))
    scales = GENOTYPE_SCALES if baseline.penalised and features.is_mixed else (1.0,)
    trials = [
        (auroc, scale, point, model)
        for scale in scales
        for point, (model, auroc) in zip(grid, fits(scale, [(point, seed) for point in grid]), strict=True)
    ]
    _, scale, point, model = max(trials, key=lambda trial: trial[0])
    later = [(point, seed + repeat) for repeat in range(1, repeats)]
    models = [model, *(again for again, _ in fits(scale, later))] if later and baseline.random else [model] * repeats

    def described(scale: float, point: dict[str, Any]) -> dict[str, Any]:
        return point | ({"genotype_scale": scale} if len(scales) > 1 else {})

    everyone = baseline.layout(features, scale)
    return Tuned(
        [each.predict_proba(everyone)[:, 1].astype(np.float64) for each in models],
        [(described(its_scale, its_point), auroc) for auroc, its_scale, its_point, _ in trials],
        described(scale, point),
    )
