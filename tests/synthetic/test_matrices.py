import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize

from omop_t2d.synthetic.matrices import additive_world, interacting_world, subtype_world, uniform_world, zipf_world


def held_out_auroc(model, features, labels):
    model.fit(features[1500:], labels[1500:])
    return roc_auc_score(labels[:1500], model.predict_proba(features[:1500])[:, 1])


@pytest.mark.parametrize("make", [additive_world, interacting_world, subtype_world, uniform_world])
def test_a_world_is_binary_and_follows_its_seed(make):
    first, again, other = (make(400, seed=seed) for seed in (1, 1, 2))
    assert set(first.codes.data) == {1}
    assert (first.codes != again.codes).nnz == 0
    assert np.array_equal(first.labels, again.labels)
    assert (first.codes != other.codes).nnz > 0


@pytest.mark.parametrize("make", [additive_world, uniform_world])
def test_a_linear_model_finds_additive_signal(make):
    world = make()
    assert held_out_auroc(LogisticRegression(C=0.1), world.codes, world.labels) > 0.78
    assert set(world.subtypes) == {-1}


def test_only_a_non_linear_model_finds_interacting_signal():
    world = interacting_world()
    assert held_out_auroc(LogisticRegression(C=0.1), world.codes, world.labels) == pytest.approx(0.5, abs=0.04)
    components = TruncatedSVD(12, random_state=0).fit_transform(world.codes)
    network = MLPClassifier(32, learning_rate_init=0.01, early_stopping=True, random_state=0)
    assert held_out_auroc(network, components, world.labels) > 0.7


@pytest.mark.parametrize(("comorbidity", "k_means_works"), [("weak", True), ("strong", False)])
def test_strong_comorbidity_hides_subtypes_from_k_means_alone(comorbidity, k_means_works):
    world = subtype_world(comorbidity=comorbidity, seed=4)
    codes, subtypes = world.codes[world.labels == 1], world.subtypes[world.labels == 1]
    told = LogisticRegression(C=0.3).fit(codes[500:], subtypes[500:]).predict(codes[:500])
    assert adjusted_rand_score(subtypes[:500], told) == pytest.approx(0.8, abs=0.1)
    components = normalize(TruncatedSVD(16, random_state=0).fit_transform(TfidfTransformer().fit_transform(codes)))
    found = adjusted_rand_score(subtypes, KMeans(5, n_init=3, random_state=0).fit_predict(components))
    assert found > 0.7 if k_means_works else found < 0.1


def test_carriers_blur_the_label_and_record_length_never_gives_it():
    clean, blurred = subtype_world(), subtype_world(carriers=0.5)
    clean_auroc, blurred_auroc = (
        held_out_auroc(LogisticRegression(C=0.1), w.codes, w.labels) for w in (clean, blurred)
    )
    assert blurred_auroc < clean_auroc - 0.1
    assert set(blurred.subtypes[blurred.labels == 0]) == {-1}
    assert roc_auc_score(clean.labels, clean.codes.sum(axis=1)) == pytest.approx(0.5, abs=0.03)


def test_subtypes_have_the_shares_asked_for():
    world = subtype_world(shares=(6, 3, 1))
    sizes = np.bincount(world.subtypes[world.labels == 1])
    assert sizes / sizes.sum() == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_the_benchmark_matrix_is_exact_and_skewed():
    codes = zipf_world(2000, 800, 60_000).codes
    assert (codes.shape, codes.nnz) == ((2000, 800), 60_000)
    assert codes.sum(axis=0).max() > 10 * np.median(codes.sum(axis=0))
    with pytest.raises(ValueError, match="fewer incidences"):
        zipf_world(10, 10, 90)
