"""Whether `outcomes` recovers planted hazard ratios from a synthetic CDM, over many seeds.

The cohort, baseline and endpoints are found by the SQL. The subtypes are the planted ones, so that the errors of
clustering do not blur the ratios.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.measure import print_table
from omop_t2d.biomarkers import stage as biomarkers
from omop_t2d.biomarkers.tables import BIOMARKER_SUBTYPE, FULL_SET
from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import stage as cohort
from omop_t2d.outcomes import stage as outcomes
from omop_t2d.outcomes.groupings import HYPERGRAPH
from omop_t2d.outcomes.tables import HAZARD_RATIO
from omop_t2d.settings import Resources, Settings
from omop_t2d.stage import Context, Outcome
from omop_t2d.subtypes.tables import SUBTYPE
from omop_t2d.synthetic.cdm import generate
from omop_t2d.synthetic.recipe import HAZARD_RATIOS, SUBTYPES
from tests.stages import MemoryResults

ENDPOINTS = tuple(HAZARD_RATIOS)
QUICK_CLUSTERS = {"resamples": 0, "null_samples": 0, "starts": 2}
SCENARIOS: dict[str, tuple[str, str, float, dict[str, Any]]] = {
    "SIDD at 2": (FULL_SET, "SIDD", 2, {"hazard_ratios": {endpoint: {"SIDD": 2} for endpoint in ENDPOINTS}}),
    "Hypergraph subtype at 2": (HYPERGRAPH, "2", 2, {"hazard_ratios": {name: {SUBTYPES[1]: 2} for name in ENDPOINTS}}),
    "SIRD has its labs late": (FULL_SET, "SIRD", 1, {"late_subtype": "SIRD", "late_by": "labs"}),
    "SIRD enrols late": (FULL_SET, "SIRD", 1, {"late_subtype": "SIRD", "late_by": "enrolment"}),
    "Hypergraph subtype qualifies late": (HYPERGRAPH, "2", 1, {"late_subtype": SUBTYPES[1], "late_by": "qualifying"}),
    "Hypergraph subtype enrols late": (HYPERGRAPH, "2", 1, {"late_subtype": SUBTYPES[1], "late_by": "enrolment"}),
}
"""The grouping and level to look at, its true ratio, and the generator's options."""


def planted_study(
    people: int, seed: int, *, with_biomarkers: bool = True, **options: Any
) -> tuple[Outcome, pl.DataFrame]:
    """The outcomes stage on a CDM in which nothing but `options` bears on the hazards, and that CDM's truth."""
    recipe = {"hazard_ratios": {}, "risk_factor_effect": 0, "event_rate": 3, "case_share": 0.6, "rows_per_person": 60}
    frames = generate(people, seed=seed, **recipe | options)
    truth, results = frames.pop("truth"), MemoryResults()
    settings, resources = Settings.of(biomarkers=QUICK_CLUSTERS), Resources(threads=1)
    with tempfile.TemporaryDirectory() as folder, Extract(frames, resources=resources) as extract:
        context = Context(settings, resources, results, Path(folder))
        results.tables |= cohort.run(context, extract, genotyped=None, dropped=None, cohort_table=None).tables
        cases = truth.filter("is_case")
        number = pl.col("subtype").replace_strict(SUBTYPES, range(1, len(SUBTYPES) + 1))
        results.tables[SUBTYPE] = cases.select("person_id", number, probability=1.0, matched=True)
        if with_biomarkers:
            results.tables |= biomarkers.run(context, extract=extract).tables
            clustered = results.tables[BIOMARKER_SUBTYPE].join(cases.select("person_id", "ahlqvist"), on="person_id")
            results.tables[BIOMARKER_SUBTYPE] = clustered.with_columns(subtype="ahlqvist")
        return outcomes.run(context, extract=extract), truth


def estimates(scenario: str, people: int, seed: int) -> pl.DataFrame:
    """The scenario's row of `hazard_ratio` for each endpoint."""
    grouping, level, _, options = SCENARIOS[scenario]
    outcome, _ = planted_study(people, seed, with_biomarkers=grouping != HYPERGRAPH, **options)
    return outcome.tables[HAZARD_RATIO].filter(grouping=grouping, level=level)


def _rows(people: int, seeds: int) -> Iterator[list[str]]:
    for scenario, (_, _, planted, _) in SCENARIOS.items():
        found = pl.concat(estimates(scenario, people, seed) for seed in range(seeds))
        means = [np.exp(found.filter(endpoint=name)["hazard_ratio"].log().to_numpy().mean()) for name in ENDPOINTS]
        covered = ((found["lower"] < planted) & (planted < found["upper"])).sum()
        yield [scenario, str(planted), *(f"{mean:.2f}" for mean in means), f"{covered} of {len(found)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=6000)
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    print_table(["Scenario", "Planted", *ENDPOINTS, "Intervals that cover it"], _rows(options.people, options.seeds))


if __name__ == "__main__":
    main()
