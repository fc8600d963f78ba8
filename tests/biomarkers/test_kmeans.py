import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from omop_t2d.biomarkers.ahlqvist import andis_centres, fit_centres, standardised
from omop_t2d.biomarkers.kmeans import kmeans, nearest
from omop_t2d.biomarkers.tables import FULL_SET, VARIABLE_SETS


def skewed(people, variables, seed):
    return standardised(np.random.default_rng(seed).lognormal(0, 0.5, (people, variables)))[0]


@given(st.integers(20, 300), st.integers(1, 5), st.integers(2, 6), st.integers(0, 99))
def test_each_centre_is_the_mean_of_its_nearest_points(people, variables, clusters, seed):
    points = skewed(people, variables, seed)
    centres, unexplained = kmeans(points, clusters, starts=10, rng=np.random.default_rng(seed))
    squares = np.square(points[:, None] - centres).sum(axis=2)
    labels = nearest(points, centres)
    assert labels.tolist() == squares.argmin(axis=1).tolist()
    assert np.allclose(centres, [points[labels == label].mean(axis=0) for label in range(clusters)], atol=1e-3)
    assert unexplained == pytest.approx(squares.min(axis=1).sum() / np.square(points).sum(), abs=1e-5)


@pytest.mark.parametrize("people", [500, 30_000])
def test_clusters_are_as_tight_as_scikit_learns(people):
    points = skewed(people, 5, 0)
    expected = KMeans(4, n_init=10, tol=0, random_state=0).fit(points).inertia_ / np.square(points).sum()
    assert kmeans(points, 4, starts=30, rng=np.random.default_rng(0)).unexplained < expected + 1e-3


def test_repeated_rows_do_not_merge_centres():
    points = standardised(np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 25, axis=0))[0]
    centres, unexplained = kmeans(points, 4, starts=50, rng=np.random.default_rng(0))
    assert np.bincount(nearest(points, centres)).tolist() == [25] * 4
    assert unexplained == pytest.approx(0, abs=1e-5)


@given(st.integers(0, 99), st.sampled_from(["female", "male"]))
def test_clusters_around_the_andis_centres_get_their_names(seed, sex):
    rng, andis = np.random.default_rng(seed), andis_centres(VARIABLE_SETS[FULL_SET], sex)
    truth = rng.integers(4, size=200)
    values = (andis[truth] + rng.normal(0, 0.1, (200, 5))) * [1.5, 6, 11, 40, 1.3] + 100
    assert fit_centres(values, andis, starts=30, rng=rng).assign(values).tolist() == truth.tolist()
