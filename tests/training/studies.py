"""A matrix world laid out as the tables that the train stage reads."""

import numpy as np
import polars as pl

from omop_t2d.cohort.tables import CODE_FEATURE, CONCEPT_NAME, PERSON_PROFILE, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.genetics import tables as genetic
from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.genetics.scores import cluster_weights
from omop_t2d.genetics.stored import as_lists
from omop_t2d.synthetic.genotypes import POPULATIONS, draw_populations, panel_counts
from omop_t2d.training import stage
from tests.stages import context

FIRST_ID = 7_700_000_001
FIRST_CONCEPT = 1000
QUICK_MODEL = {"epochs": 2, "warmup_epochs": 1, "width": 8, "node_width": 8, "layers": 1, "min_cases": 10}


def study_tables(world, *, snps=0):
    """One case in ten has no match. With `snps`, all but one person in seven are genotyped."""
    rng = np.random.default_rng(0)
    row = np.arange(len(world.labels))
    people = pl.DataFrame({"person_id": FIRST_ID + row, "is_case": world.labels == 1, "match_set": row})
    people = people.with_columns(split=np.array(["train"] * 7 + ["validation", "test", "test"])[row // 10 % 10])
    rows, columns = world.codes.nonzero()
    names = [{"concept_id": FIRST_CONCEPT + code, "concept_name": f"Code {code}"} for code in np.unique(columns)]
    profile = people.with_columns(sex=rng.choice(["female", "male"], len(row)), age=rng.normal(60, 10, len(row)))
    tables = {
        PERSON_STATUS: PERSON_STATUS.of(
            people.with_columns(status=np.where(world.labels, "case", "control_pool")).to_dicts()
        ),
        STUDY_MEMBER: STUDY_MEMBER.of(people.filter((world.labels == 0) | (row % 10 > 0)).to_dicts()),
        CODE_FEATURE: pl.DataFrame({"person_id": FIRST_ID + row[rows], "concept_id": FIRST_CONCEPT + columns}),
        CONCEPT_NAME: CONCEPT_NAME.of(names),
        PERSON_PROFILE: PERSON_PROFILE.of(profile.to_dicts()),
    }
    return tables | _genetic_tables(world, snps, row[row % 7 > 0]) if snps else tables


def _genetic_tables(world, snps, rows):
    panel = packaged_panel().sort("beta", "rsid").tail(snps)
    populations = draw_populations(len(rows))
    counts = panel_counts(panel, world.labels[rows], world.subtypes[rows], populations, subtype_effect=4)
    people = pl.DataFrame({"person_id": FIRST_ID + rows, "sample_id": None})
    clusters, weights = cluster_weights(panel)
    raw = counts.clip(0) @ weights
    within = raw - np.stack([raw[populations == one].mean(axis=0) for one in range(len(POPULATIONS))])[populations]
    forms = {"raw": raw, "standardized": (raw - raw.mean(axis=0)) / raw.std(axis=0), "adjusted": within / within.std(0)}
    scores = pl.concat(
        people.with_columns(cluster=pl.lit(name), low_coverage=True, **{form: x[:, n] for form, x in forms.items()})
        for n, name in enumerate(clusters)
    )
    coverage = [{"cluster": name, "coverage": 0.2, "low_coverage": True} for name in clusters]
    return {
        genetic.GENOTYPE: people.with_columns(call_rate=1.0, risk_alleles=as_lists(counts)),
        genetic.PANEL_SNP: genetic.PANEL_SNP.of(panel.with_row_index("snp_index", offset=1).to_dicts()),
        genetic.GENETIC_SCORE: scores,
        genetic.GENETIC_COVERAGE: genetic.GENETIC_COVERAGE.of(coverage),
        genetic.PERSON_ANCESTRY: people.with_columns(
            ancestry=np.array(list(POPULATIONS))[populations], components=None
        ),
        genetic.GENETIC_SCORE_SCALE: genetic.GENETIC_SCORE_SCALE.of([]),
        genetic.ANCESTRY_SNP: genetic.ANCESTRY_SNP.of([]),
    }


class Trained:
    """The train stage's result with a small, briefly trained network. Index it by table."""

    def __init__(self, folder, tables, protocol="recommended", *, model=None, **subtypes):
        chosen = {"model": QUICK_MODEL | (model or {}), "subtypes": {"stability_runs": 3} | subtypes}
        self.context = context(folder, tables, protocol, **chosen)
        outcome = stage.run(self.context)
        self.folder, self.findings = folder / "model", " ".join(outcome.findings)
        self.tables = {table: table.conform(frame) for table, frame in outcome.tables.items()}

    def __getitem__(self, table):
        return self.tables[table]
