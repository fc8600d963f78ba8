"""Ahlqvist subtypes: k-means beside scikit-learn's, the stages' times, and how often the test of structure errs."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.measure import median_seconds, print_table
from omop_t2d import Study
from omop_t2d.biomarkers.ahlqvist import standardised
from omop_t2d.biomarkers.kmeans import kmeans
from omop_t2d.biomarkers.subtyping import Group, Stratum, structure_rows
from omop_t2d.biomarkers.tables import FULL_SET, VARIABLE_SETS
from omop_t2d.biomarkers.virtual import paper_data_sets, virtual_patients
from omop_t2d.settings.biomarkers import BiomarkerSettings


def one_cloud(people, seed=0):
    """Virtual data set 3, which has no groups in it."""
    return pl.DataFrame(virtual_patients(paper_data_sets()["3"], people, rng=np.random.default_rng(seed))).cast(
        pl.Float64
    )


def kmeans_row(people, starts):
    points = standardised(one_cloud(people).select(VARIABLE_SETS[FULL_SET]).to_numpy())[0]
    peer = KMeans(4, init="random", n_init=starts, random_state=0)

    def ours():
        return kmeans(points, 4, starts=starts, rng=np.random.default_rng(0))

    with threadpool_limits(1):
        own, other = median_seconds(ours), median_seconds(partial(peer.fit, points))
    left = f"{ours().unexplained:.4f}", f"{peer.inertia_ / np.square(points).sum():.4f}"
    return people, starts, own * 1000, other * 1000, other / own, *left


def stage_rows(folder):
    for people in (1500, 17_000):
        table = one_cloud(people).drop("homa2_b", "homa2_ir").with_row_index("person_id")
        sex = pl.when(pl.col("person_id") % 2 == 0).then(pl.lit("female")).otherwise(pl.lit("male"))
        table.with_columns(sex=sex).write_csv(folder / "people.csv")
        work = partial(Study(folder / "results", echo=None).biomarkers, table=folder / "people.csv")
        yield f"biomarkers, {people:,} people", median_seconds(work, repeats=1, warm_ups=0)
    yield "simulate", median_seconds(Study(folder / "results", echo=None).simulate, repeats=1, warm_ups=0)


def false_alarm_row(people, cohorts):
    stratum, settings = Stratum(FULL_SET, "male", "insulin"), BiomarkerSettings(null_samples=19)
    with threadpool_limits(1):
        tests = [structure_rows(Group(stratum, one_cloud(people, seed), settings, seed)) for seed in range(cohorts)]
    alarms = np.array([[row["verdict"] != "like the null" for row in rows] for rows in tests])
    return people, cohorts, *alarms.sum(axis=0), alarms.all(axis=1).sum()


def main():
    header = ["People", "Starts", "Ours, ms", "scikit-learn, ms", "Ratio", "Unexplained, ours", "scikit-learn's"]
    print_table(header, (kmeans_row(*size) for size in [(400, 20), (5000, 20), (100_000, 10)]))
    print()
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Stage", "Seconds"], stage_rows(Path(folder)))
    print()
    header = ["People", "Cohorts with no groups", "Tighter than log-normal", "Than copula", "Than both"]
    print_table(header, (false_alarm_row(*size) for size in [(500, 200), (5000, 60)]))


if __name__ == "__main__":
    main()
