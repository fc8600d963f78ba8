import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from omop_t2d.evaluation.curves import calibration, curves
from omop_t2d.evaluation.metrics import interval, resample_weights, weighted_metrics

# Few distinct scores, so that ties are common.
people = st.lists(st.tuples(st.booleans(), st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0]), st.integers(0, 3)), max_size=40)


@given(people)
def test_weighted_metrics_equal_scikit_learn_on_repeated_rows(rows):
    is_case, probability, weight = map(np.array, zip(*rows, (True, 0.6, 1), (False, 0.4, 1), strict=True))
    truth, score = np.repeat(is_case, weight), np.repeat(probability, weight)
    called = score >= 0.5
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "auroc": metrics.roc_auc_score(truth, score),
        "aupr": metrics.average_precision_score(truth, score),
        "f1": metrics.f1_score(truth, called),
        "f1_macro": metrics.f1_score(truth, called, average="macro"),
        "brier": metrics.brier_score_loss(truth, score),
    }
    found = weighted_metrics(is_case, probability, weight[:, None].astype(np.float32))
    assert {name: values[0] for name, values in found.items()} == pytest.approx(expected)


def test_a_resample_takes_a_matched_set_whole():
    sets = np.array([5, 9, 5, 2, 9, 9])
    weights = resample_weights(sets, seed=1)
    assert (weights[:, 0] == 1).all()
    assert (weights[0] == weights[2]).all()
    assert (weights[1] == weights[4]).all()
    assert (weights[[0, 1, 3]].sum(axis=0) == 3).all()


def test_the_interval_covers_the_true_auroc_about_95_times_in_100():
    generator = np.random.default_rng(0)
    is_case, sets = np.tile([True, False, False], 150), np.repeat(np.arange(150), 3)
    weights = resample_weights(sets, seed=0, resamples=200)
    true_auroc = 0.7602  # Two unit normals one apart: Phi(1 / sqrt 2).
    covered = 0
    for _ in range(200):
        _, lower, upper = interval(weighted_metrics(is_case, generator.normal(is_case * 1.0), weights)["auroc"])
        covered += lower <= true_auroc <= upper
    assert 178 <= covered <= 198


def test_a_group_without_controls_has_no_auroc():
    found = weighted_metrics(np.array([True, True]), np.array([0.1, 0.9]), np.ones((2, 3)))
    assert np.isnan(interval(found["auroc"])).all()


def test_curves_enclose_the_areas_and_true_probabilities_are_calibrated():
    generator = np.random.default_rng(0)
    probability = generator.random(20_000)
    is_case = generator.random(20_000) < probability
    areas = dict(curves(is_case, probability).group_by("curve").mean().select("curve", "y").rows())
    assert areas["roc"] == pytest.approx(metrics.roc_auc_score(is_case, probability), abs=0.01)
    assert areas["precision_recall"] == pytest.approx(metrics.average_precision_score(is_case, probability), abs=0.01)
    tenths = calibration(is_case, probability)
    assert tenths["people"].to_list() == [2000] * 10
    assert (tenths["observed"] - tenths["predicted"]).abs().max() < 0.03
