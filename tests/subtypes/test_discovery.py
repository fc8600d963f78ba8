from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_predict

from benchmarks.subtype_worlds import factor_world, nhanes_matrix, planted_in
from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.genetics.scores import cluster_weights
from omop_t2d.subtypes.discovery import FEWEST_PEOPLE, Discovery, supported_count
from omop_t2d.subtypes.node_clusters import marker_clusters
from omop_t2d.subtypes.signatures import Alleles
from omop_t2d.subtypes.stability import match
from omop_t2d.synthetic.genotypes import SUBTYPE_CLUSTERS, draw_populations, panel_counts
from omop_t2d.synthetic.matrices import additive_world, subtype_world, uniform_world


def discover(world):
    return Discovery(world.codes[world.labels == 1], world.codes[world.labels == 0], runs=3)


def truth_of(world):
    return world.subtypes[world.labels == 1]


def assert_recovered(world):
    discovery, truth = discover(world), truth_of(world)
    probabilities = discovery.fit(5).model.probabilities(discovery.cases)
    labels = probabilities.argmax(axis=1)
    supervised = cross_val_predict(LogisticRegression(C=0.5), discovery.cases, truth)
    assert adjusted_rand_score(truth, labels) >= 0.9 * adjusted_rand_score(truth, supervised) > 0.5
    right = match(labels, truth, 5)[0][labels] == truth
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.05)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (subtype_world, {}),
        (subtype_world, {"comorbidity": "strong"}),
        (subtype_world, {"comorbidity": "strong", "carriers": 0.3}),
        (subtype_world, {"comorbidity": "strong", "shares": (45, 25, 15, 10, 5)}),
        (factor_world, {"gradients": 2, "longer": 0.3}),
        (factor_world, {"blank": 1}),
    ],
)
def test_planted_subtypes_are_recovered_with_calibrated_probabilities(make, options):
    assert_recovered(make(3600, seed=7, **options))


def test_subtypes_planted_in_real_records_are_recovered(test_data):
    assert_recovered(planted_in(nhanes_matrix(test_data), 3600))


@pytest.mark.parametrize(("count", "draws"), [(2, 5), (4, 5), (2, 25)])
def test_the_number_is_chosen_from_the_data(count, draws):
    world = subtype_world(2400, shares=(1,) * count, comorbidity="strong", signature_draws=draws)
    assert supported_count(discover(world).evidence_by_count(6)) == count


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (factor_world, {"shares": ()}),
        (factor_world, {"shares": (), "gradients": 1}),
        (factor_world, {"shares": (), "gradients": 3}),
        (factor_world, {"shares": (), "longer": 0.7}),
        (uniform_world, {"comorbidity": "strong"}),
        (additive_world, {"comorbidity": "strong"}),
    ],
)
def test_cases_who_differ_only_by_degree_have_no_subtypes(make, options):
    evidence = discover(make(3000, 600, seed=7, **options)).evidence_by_count(4)
    assert not any(found.better_than_null for found in evidence.values())
    assert supported_count(evidence) == 1


def test_additive_risk_does_not_pass_for_subtypes_in_a_large_study():
    assert supported_count(discover(additive_world(30_000, 400, comorbidity="strong")).evidence_by_count(3)) == 1


def test_a_code_cluster_is_the_signature_of_its_subtype():
    world = subtype_world(3000, comorbidity="strong")
    discovery, truth = discover(world), truth_of(world)
    fit = discovery.fit(5)
    clusters = marker_clusters(fit.codes, match(truth, fit.labels, 5)[0])["cluster"].to_numpy()
    prevalence = np.stack([discovery.cases[truth == subtype].mean(axis=0) for subtype in range(5)])
    planted = prevalence.max(axis=0) - np.median(prevalence, axis=0) > 0.12
    assert planted.sum() > 80
    assert np.mean(clusters[planted] == prevalence.argmax(axis=0)[planted] + 1) > 0.95
    assert np.mean(clusters[~planted] == 0) > 0.9


@pytest.mark.parametrize("effect", [0, 8])
def test_snps_help_where_they_differ_by_subtype_and_ancestry_is_never_followed(effect):
    world, panel = subtype_world(3000, comorbidity="strong", signature_draws=4), packaged_panel()
    populations, rng = draw_populations(3000), np.random.default_rng(0)
    by_ancestry = rng.random((3000, 100)) < 0.25 * (np.arange(100) % 4 == populations[:, None])
    world = replace(world, codes=sparse.hstack([world.codes, by_ancestry], format="csr"))
    counts = panel_counts(panel, world.labels, world.subtypes, populations, fst=0.25, subtype_effect=effect)
    is_case, discovery, truth = world.labels == 1, discover(world), truth_of(world)

    joint = discovery.fit(5, Alleles.of(counts[is_case], counts[~is_case], cluster_weights(panel)[1][:, :-1]))

    assert adjusted_rand_score(populations[is_case], joint.labels) < 0.01
    gain = adjusted_rand_score(truth, joint.labels) - adjusted_rand_score(truth, discovery.fit(5).labels)
    assert gain > (0.05 if effect else -0.02)
    assert np.mean(joint.model.probabilities(discovery.cases, counts[is_case]).argmax(axis=1) == joint.labels) > 0.999
    clusters = marker_clusters(joint.snps, match(truth, joint.labels, 5)[0])["cluster"].to_numpy()
    planted = [
        SUBTYPE_CLUSTERS.index(name) + 1 if effect and name in SUBTYPE_CLUSTERS else 0 for name in panel["cluster"]
    ]
    assert np.mean(clusters == planted) > 0.9


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 30), st.sampled_from([0.0, 0.05, 0.5, 1.0]), st.integers(2, 20), st.integers(0, 99))
def test_any_small_matrix_gives_probabilities_and_a_finite_test(codes, density, count, seed):
    present = np.random.default_rng(seed).random((2 * FEWEST_PEOPLE, codes)) < density
    present[:, 0] |= ~present.any(axis=1)
    matrix = sparse.csr_array(present.astype(np.float32))
    discovery = Discovery(matrix[:FEWEST_PEOPLE], matrix[FEWEST_PEOPLE:], runs=1)
    np.testing.assert_allclose(discovery.fit(count).model.probabilities(matrix).sum(axis=1), 1)
    assert np.isfinite(discovery.refit(count).separation.overall)
