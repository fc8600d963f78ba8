import numpy as np
import pytest
import torch
from scipy import special
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from omop_t2d.hypergraph.additive import fit_additive
from omop_t2d.hypergraph.conjunctions import screen
from omop_t2d.hypergraph.shrinkage import Group, Regression
from tests.hypergraph.reference import CPU


def draw(people=3000, codes=60, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((people, codes)) < 0.3, lambda log_odds: 1.0 * (rng.random(people) < special.expit(log_odds))


def regress(dense, labels, **prior):
    group = Group(CPU.incidence([csr_array(dense)]), **prior)
    regression = Regression([group], labels)
    regression.refine(8)
    return regression, group.weights


def test_with_a_set_prior_it_is_ridge_regression_and_knows_its_leave_one_out_fits():
    dense, label = draw(300, 20)
    labels = label(dense[:, :5].sum(axis=1) - 2)
    regression, weights = regress(dense, labels, variance=0.5)
    np.testing.assert_allclose(weights, LogisticRegression(C=0.5, tol=1e-8).fit(dense, labels).coef_[0], atol=2e-3)
    refits = [LogisticRegression(C=0.5).fit(np.delete(dense, one, 0), np.delete(labels, one)) for one in range(20)]
    truth = np.array([model.decision_function(dense[[one]])[0] for one, model in enumerate(refits)])
    assert abs(regression.left_out[:20] - truth).mean() < 0.25 * abs(regression.log_odds[:20] - truth).mean()


def test_a_learned_prior_spares_the_few_real_weights_and_silences_the_rest():
    dense, label = draw(codes=200)
    _, weights = regress(dense, label(1.5 * dense[:, :4].sum(axis=1) - 2))
    np.testing.assert_allclose(weights[:4], 1.5, atol=0.25)
    assert abs(weights[4:]).mean() < 0.01


def test_screening_finds_little_in_noise():
    found = 0
    for seed in range(10):
        dense, label = draw(1000, seed=seed)
        found += len(screen(csr_array(dense).tocsc(), [], label(np.full(1000, -1)), np.full(1000, -1.0), CPU.device))
    assert found <= 5


def test_the_terms_recover_a_rule_of_three_codes():
    dense, label = draw(6000)
    truth = 3 * dense[:, :3].all(axis=1) + 2 * dense[:, :2].all(axis=1) - dense[:, 7] - 1
    labels, matrix = label(truth), csr_array(dense)
    (terms,), intercept = fit_additive({"ehr": matrix}, labels, CPU)
    fitted = terms(CPU.incidence([matrix])) + intercept
    assert abs(fitted.numpy() - truth).mean() < 0.15
    assert torch.sigmoid(fitted).mean().item() == pytest.approx(labels.mean(), abs=2e-3)
    assert fitted[dense[:, :3].all(axis=1)].mean() > 2.5
