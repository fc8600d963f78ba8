import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import roc_auc_score

from omop_t2d.evaluation.baselines import BASELINES, tune_baseline
from omop_t2d.incidence import Genotypes

TRAIN, VALIDATION, TEST = np.split(np.arange(1500), [900, 1100])


@pytest.fixture(scope="module")
def world():
    """Code 0 and SNP 0 each raise the risk."""
    generator = np.random.default_rng(0)
    codes = (generator.random((1500, 12)) < 0.3).astype(np.float32)
    counts = generator.binomial(2, 0.4, (1500, 8)).astype(np.int8)
    log_odds = 2.5 * codes[:, 0] + 1.5 * counts[:, 0] - 2.5
    labels = (generator.logistic(size=1500) < log_odds).astype(int)
    counts[generator.random(counts.shape) < 0.01] = -1
    return {"ehr": csr_array(codes), "gene": Genotypes(counts)}, labels, log_odds


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_finds_both_signals_without_seeing_test_people(world, name):
    inputs, labels, log_odds = world
    tuned = tune_baseline(name, inputs, labels, train=TRAIN, validation=VALIDATION, repeats=2)
    assert (
        roc_auc_score(labels[TEST], tuned.probabilities[0][TEST]) > roc_auc_score(labels[TEST], log_odds[TEST]) - 0.04
    )
    assert np.array_equal(*tuned.probabilities) != BASELINES[name].random

    flipped = labels.copy()
    flipped[TEST] = 1 - flipped[TEST]
    again = tune_baseline(name, inputs, flipped, train=TRAIN, validation=VALIDATION)
    assert np.array_equal(again.probabilities[0], tuned.probabilities[0])
