import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score

from omop_t2d.biomarkers import validity
from omop_t2d.biomarkers.ahlqvist import andis_centres, fit_centres
from omop_t2d.biomarkers.homa2 import homa2
from omop_t2d.biomarkers.nulls import copula_null, lognormal_null
from omop_t2d.biomarkers.subtyping import Group, Stratum, structure_rows
from omop_t2d.biomarkers.tables import FULL_SET, VARIABLE_SETS
from omop_t2d.biomarkers.virtual import paper_data_sets, virtual_patients
from omop_t2d.settings.biomarkers import BiomarkerSettings
from tests.biomarkers.cohorts import planted

ANDIS = andis_centres(VARIABLE_SETS[FULL_SET])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def four_groups(rng):
    return ANDIS[np.arange(240) % 4] + rng.normal(0, 0.15, (240, 5))


def p_values(people, seed=0):
    group = Group(Stratum(FULL_SET, "male", "insulin"), people, BiomarkerSettings(null_samples=19), seed)
    return [row["p_value"] for row in structure_rows(group)]


def test_silhouette_equals_scikit_learns_even_with_a_cluster_of_one(rng):
    points, labels = rng.normal(size=(80, 3)), np.append(rng.integers(3, size=79), 7)
    assert validity.silhouette(cdist(points, points), labels) == pytest.approx(silhouette_score(points, labels))


def test_the_silhouette_finds_four_planted_groups(rng):
    curve = validity.elbow(four_groups(rng), max_clusters=6, starts=30, rng=rng)
    assert max(curve[1:], key=lambda point: point["silhouette"])["clusters"] == 4
    assert (np.diff([point["unexplained"] for point in curve]) < 0).all()


def test_planted_groups_are_stable_and_a_round_cloud_is_not(rng):
    def stability(values):
        fitted = fit_centres(values, ANDIS, starts=50, rng=rng)
        return validity.bootstrap(values, np.arange(0, 200), fitted, resamples=30, rng=rng)

    groups, cloud = stability(four_groups(rng)), stability(rng.normal(size=(240, 5)))
    assert groups.jaccard.min() > 0.98
    assert groups.certainty.mean() > 0.99
    assert cloud.jaccard.max() < 0.75
    assert cloud.certainty.mean() < 0.8


def test_planted_groups_are_tighter_than_both_nulls():
    people = planted(400, spread=0.1)
    b, ir = homa2(people["glucose_mmol_l"], people["insulin_pmol_l"])
    assert p_values(people.with_columns(homa2_b=b, homa2_ir=ir).drop_nans()) == [0.05, 0.05]


def test_virtual_patients_seldom_beat_a_null(rng):
    draws = [pl.DataFrame(virtual_patients(paper_data_sets()["3"], 400, rng=rng)).cast(pl.Float64) for _ in range(12)]
    found = np.array([p_values(people, seed) for seed, people in enumerate(draws)])
    assert ((found <= 0.05).sum(axis=0) <= 2).all()
    assert (np.median(found, axis=0) > 0.2).all()


def test_the_lognormal_null_matches_a_cohort_that_lost_its_tails(rng):
    def cut(values):
        return np.where(values[:, :1] < 3, values, np.nan)

    measured = rng.lognormal(0, 0.7, (20_000, 2))
    measured = measured[measured[:, 0] < 3]
    drawn = lognormal_null(measured, cut, rng=rng)(rng)
    assert drawn.shape == measured.shape
    assert drawn.std(axis=0) == pytest.approx(measured.std(axis=0), rel=0.05)


def test_the_copula_null_keeps_each_variable_and_their_rank_correlations(rng):
    values = np.exp(rng.normal(size=(3000, 3)) @ [[1, 1, 0], [0, 1, -1], [0, 0, 1]])
    drawn = copula_null(values)(rng)
    assert np.array_equal(np.sort(drawn, axis=0), np.sort(values, axis=0))
    assert np.allclose(spearmanr(drawn).statistic, spearmanr(values).statistic, atol=0.06)
