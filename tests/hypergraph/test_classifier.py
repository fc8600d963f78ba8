import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import VarianceThreshold
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from benchmarks.prediction_quality import aurocs
from benchmarks.training_step import PUBLISHED as BENCHMARKED
from omop_t2d.errors import DataError
from omop_t2d.hypergraph import modalities
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.incidence import Genotypes
from omop_t2d.settings.resources import Resources
from omop_t2d.settings.study import Settings
from tests.hypergraph.reference import PUBLISHED, random_codes, random_genotypes

CODES, GENOTYPES = random_codes(0, 800, 30), random_genotypes(0, 800, 9)
X = {"ehr": CODES, "gene": GENOTYPES}
# Code 0 raises risk, code 1 lowers it, and each risk allele of SNP 2 raises it.
LABELS = CODES[:, :2] @ [3, -3] + 1.5 * GENOTYPES.counts[:, 2].clip(0) + np.random.default_rng(0).logistic(size=800) > 1
RECIPES = {"default": {}, "published": PUBLISHED, "published in batches": PUBLISHED | {"batch_size": 300}}


def rows(which):
    return {name: matrix[which] for name, matrix in X.items()}


def quick(**options):
    return HypergraphClassifier(**{"epochs": 3, "random_state": 0} | options)


@pytest.fixture(scope="module", params=RECIPES)
def fitted(request):
    model = quick(**RECIPES[request.param], epochs=25, warmup_epochs=20, clusters=3)
    return model.fit(rows(slice(600)), LABELS[:600])


def test_it_learns_a_planted_signal(fitted):
    assert roc_auc_score(LABELS[600:], fitted.predict_proba(rows(slice(600, None)))[:, 1]) > 0.75


def test_a_score_does_not_depend_on_who_else_is_scored(fitted, monkeypatch):
    everyone, order = fitted.predict_proba(X), np.random.default_rng(0).permutation(800)
    np.testing.assert_array_equal(fitted.predict_proba(rows([17])), everyone[[17]])
    monkeypatch.setattr(modalities, "CHUNK", 97)
    np.testing.assert_array_equal(fitted.predict_proba(rows(order)), everyone[order])
    assert fitted.predict_proba(rows(slice(0))).shape == (0, 2)


def test_a_saved_model_is_plain_data_and_gives_the_same(fitted, tmp_path):
    fitted.save(tmp_path)
    loaded = HypergraphClassifier.load(tmp_path)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".safetensors"]
    assert loaded.get_params() == fitted.get_params()
    for method in ("predict", "predict_proba", "embed", "predict_clusters"):
        np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(fitted, method)(X))
    np.testing.assert_array_equal(loaded.node_clusters_["gene"], fitted.node_clusters_["gene"])


@pytest.mark.parametrize("name", ["hypergraph.json", "hypergraph.safetensors"])
def test_a_damaged_model_is_refused(name, tmp_path):
    quick(additive=False).fit(CODES, LABELS).save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    with pytest.raises(DataError, match="does not hold a whole model"):
        HypergraphClassifier.load(tmp_path)


def test_the_drivers_are_the_planted_ones(fitted):
    codes, snps = fitted.importance(X).values()
    assert set(np.argsort(-codes.magnitude)[:2]) == {0, 1}
    assert codes.effect[0] > 0 > codes.effect[1]
    assert snps.magnitude.argmax() == snps.effect.argmax() == 2
    np.testing.assert_array_equal(codes.people, CODES.sum(axis=0))
    by_person = fitted.attributions(X)
    np.testing.assert_allclose(abs(by_person["ehr"]).mean(axis=0), codes.magnitude, atol=1e-5)
    assert not by_person["gene"][GENOTYPES.counts < 0].any()


def test_a_codes_contribution_is_what_the_log_odds_lose_without_it():
    model = quick().fit(CODES, LABELS)
    without = CODES.toarray() & (np.arange(30) > 0)
    lost = model.decision_function(CODES) - model.decision_function(without)
    np.testing.assert_allclose(model.attributions(CODES)["ehr"].toarray()[:, 0], lost, atol=0.1)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_seed_decides_the_fit_and_torchs_own_generator_is_left_alone(recipe):
    state = torch.get_rng_state()
    first, again, other = (quick(**recipe, random_state=seed).fit(X, LABELS) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    assert not np.array_equal(first.embed(X), other.embed(X))
    assert torch.equal(state, torch.get_rng_state())


def test_validation_people_stay_out_of_the_graph_and_unlabelled_people_join_it():
    def embeddings(**others):
        return quick(**PUBLISHED, patience=None).fit(rows(slice(500)), LABELS[:500], **others).embed(X)

    alone, rest = embeddings(), rows(slice(500, None))
    np.testing.assert_array_equal(embeddings(validation=(rest, LABELS[500:])), alone)
    assert not np.allclose(embeddings(unlabelled=rest), alone, atol=1e-3)


def test_early_stopping_goes_back_to_the_best_epoch():
    options = {"X": CODES[:500], "y": LABELS[:500], "validation": (CODES[500:], LABELS[500:])}
    stopped = quick(additive=False, epochs=200, patience=3).fit(**options)
    exact = quick(additive=False, epochs=stopped.epochs_, patience=None).fit(**options)
    assert stopped.epochs_ < 100
    np.testing.assert_array_equal(stopped.predict_proba(CODES), exact.predict_proba(CODES))


def test_it_works_in_scikit_learn():
    pipeline = make_pipeline(VarianceThreshold(), clone(quick()))
    words = np.where(LABELS, "diabetes", "control")
    best = roc_auc_score(LABELS, CODES[:, :2] @ [3, -3])
    assert cross_val_score(pipeline, CODES.astype(float), words, cv=2, scoring="roc_auc").mean() > best - 0.03
    assert set(pipeline.fit(CODES.astype(float), words).predict(CODES.astype(float))) == set(words)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_matrix, sparse.dok_array, lambda dense: 3 * dense])
def test_any_form_of_matrix_gives_the_same(form):
    model = quick(additive=False).fit(CODES[:100], LABELS[:100])
    np.testing.assert_array_equal(model.predict_proba(form(CODES[:50].toarray())), model.predict_proba(CODES[:50]))


@pytest.mark.parametrize("recipe", [{}, PUBLISHED], ids=["default", "published"])
@pytest.mark.parametrize(
    "matrix",
    [np.zeros((40, 3)), np.ones((40, 1)), np.eye(2), Genotypes(np.full((40, 2), -1)), Genotypes(np.ones((3, 1), int))],
    ids=["no codes", "one constant code", "two people", "no calls", "one constant SNP"],
)
def test_degenerate_data_gives_probabilities(matrix, recipe):
    model = quick(**recipe, clusters=3, warmup_epochs=1).fit(matrix, np.arange(len(matrix)) % 2)
    assert np.isfinite(model.predict_proba(matrix)).all()
    assert np.isfinite(model.predict_clusters(matrix)).all()
    assert all(np.isfinite(one.effect).all() for one in model.importance(matrix).values())


@pytest.mark.parametrize(
    ("options", "matrix", "labels", "message"),
    [
        ({}, CODES, np.zeros(800), "one class"),
        ({}, CODES, np.arange(800) % 3, "binary"),
        ({}, CODES, LABELS[1:], "800 people, but y has 799"),
        ({}, -CODES.astype(float), LABELS, "Negative"),
        ({}, {"ehr": CODES, "gene": GENOTYPES[1:]}, LABELS, "same people"),
        ({}, Genotypes(GENOTYPES.counts + 1), LABELS, "risk alleles"),
        ({"heads": 5}, CODES, LABELS, "must divide"),
        ({"batch_size": 0}, CODES, LABELS, "batch_size"),
    ],
)
def test_bad_input_is_named(options, matrix, labels, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(matrix, labels)


def test_scoring_needs_a_fit_and_the_same_columns():
    with pytest.raises(NotFittedError):
        quick().predict(CODES)
    with pytest.raises(ValueError, match="29 codes as `ehr`, but the model takes 30"):
        quick(additive=False).fit(CODES, LABELS).predict(CODES[:, 1:])


def test_the_protocols_give_the_estimators_defaults_and_the_benchmarked_recipe():
    for protocol, expected in (("recommended", {}), ("paper", BENCHMARKED)):
        model = HypergraphClassifier.from_settings(Settings.of(protocol), Resources(), 7)
        assert model.get_params() == HypergraphClassifier(**expected, random_state=7).get_params()


@pytest.mark.parametrize(("world", "lead"), [("additive", 0), ("interacting", 0.15), ("code pairs", 0.03)])
def test_the_default_leads_tuned_logistic_regression(world, lead):
    found = aurocs(world, 3000, seed=100, baselines=["lr"])
    assert found["default"] > found["lr"] + lead
