"""The problems on which prediction is measured: simulated worlds, some made to suit other models, and NHANES."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.incidence import Genotypes, code_matrix
from omop_t2d.synthetic.genotypes import draw_populations, panel_counts
from omop_t2d.synthetic.matrices import additive_world, interacting_world, subtype_world

Problem = tuple[dict, np.ndarray]
"""Matrices by modality, and labels."""

MEASURES = (
    *("age_years", "bmi_kg_m2", "waist_cm", "sbp_mmhg", "dbp_mmhg", "total_chol_mmol_l", "hdl_mmol_l"),
    *("triglycerides_mmol_l", "creatinine_mg_dl", "alt_u_l", "uacr_mg_g"),
)


def simulated(world, people: int, seed: int, **options) -> Problem:
    made = world(people, seed=seed, **options)
    return {"ehr": made.codes}, made.labels


def relabelled(score, people: int, seed: int) -> Problem:
    """Records with strong comorbidity, whose labels follow `score` of their codes, commonest first."""
    rng = np.random.default_rng([seed, 7])
    codes = additive_world(people, comorbidity="strong", seed=seed).codes
    values = score(rng, codes[:, np.argsort(-codes.sum(axis=0))].toarray())
    log_odds = 2 * (values - values.mean()) / values.std() - 1
    return {"ehr": codes}, (rng.random(people) < special.expit(log_odds)).astype(int)


def few_codes(rng, codes):
    return codes[:, rng.choice(300, 8, replace=False)] @ rng.normal(1, 0.5, 8)


def every_code(rng, codes):
    return codes @ rng.normal(size=codes.shape[1])


def code_pairs(rng, codes):
    first, second = rng.choice(60, (2, 12), replace=False)
    return (codes[:, first] * codes[:, second]) @ rng.choice([-2.0, 2.0], 12) + 0.1 * every_code(rng, codes)


def exclusive_pairs(rng, codes):
    first, second = rng.choice(40, (2, 6), replace=False)
    return (codes[:, first] != codes[:, second]).sum(axis=1)


def rules(rng, codes):
    """Any one of five rules, each asking for two codes and the absence of a third."""
    first, second, third = rng.choice(30, (3, 5), replace=False)
    return (codes[:, first] * codes[:, second] * (1 - codes[:, third])).max(axis=1)


def group_pairs(rng, codes):
    """Any code of one group together with any of another, where a group's codes do not otherwise go together."""
    first, second = codes[:, rng.choice(np.arange(30, 500), (2, 4, 6), replace=False)].max(axis=3).transpose(1, 0, 2)
    return (first * second).sum(axis=1)


def record_length(rng, codes):
    """Short and long records are both at risk."""
    length = np.log1p(codes.sum(axis=1))
    return 6 * abs(length - length.mean()) + few_codes(rng, codes)


def with_genotypes(people: int, seed: int, *, codes: bool = True) -> Problem:
    """The world of `weak comorbidity`, with 1,289 SNPs of weak effect."""
    world = subtype_world(people, seed=seed)
    populations = draw_populations(people, seed=seed)
    counts = panel_counts(packaged_panel(), world.labels, world.subtypes, populations, subtype_effect=0, seed=seed)
    return {"gene": Genotypes(counts)} | ({"ehr": world.codes} if codes else {}), world.labels


def nhanes(people: int, seed: int) -> Problem:
    """Diagnosed diabetes, from other drugs, conditions and measures in fifths, with two controls a case."""
    folder = Path(os.environ["OMOP_T2D_TEST_DATA"]) / "nhanes"
    adults = pl.read_parquet(folder / "adults.parquet")
    groups = [adults.filter(diabetes_told=told) for told in ("yes", "no")]
    chosen = pl.concat(group.sample(share * people // 3, seed=seed) for share, group in enumerate(groups, 1))
    fifths = ((pl.col(MEASURES).rank("min") - 1) * 5 // pl.col(MEASURES).count()).cast(pl.String)
    facts = adults.select("seqn", "sex", "race_ethnicity", "smoking", fifths).unpivot(index="seqn").drop_nulls()
    drugs = pl.read_parquet(folder / "prescriptions.parquet").filter(antidiabetic=0)
    conditions = pl.read_parquet(folder / "conditions.parquet").filter(~pl.col("condition").str.contains("diabet"))
    parts = [(facts, pl.concat_str("variable", "value")), (drugs, pl.col("drug_id")), (conditions, pl.col("condition"))]
    features = pl.concat(frame.select(person_id="seqn", concept_id=code) for frame, code in parts).drop_nulls().unique()
    vocabulary = features.group_by("concept_id").len().filter(pl.col("len") >= 5)["concept_id"].sort()
    codes = code_matrix(features, chosen["seqn"], vocabulary)
    return {"ehr": codes}, (chosen["diabetes_told"] == "yes").to_numpy().astype(int)


WORLDS: dict[str, Callable[[int, int], Problem]] = {
    "additive": partial(simulated, additive_world),
    "additive, strong comorbidity": partial(simulated, additive_world, comorbidity="strong"),
    "interacting": partial(simulated, interacting_world),
    "interacting, strong comorbidity": partial(simulated, interacting_world, comorbidity="strong"),
    "weak comorbidity": partial(simulated, subtype_world),
    "strong comorbidity": partial(simulated, subtype_world, comorbidity="strong"),
    **{
        score.__name__.replace("_", " "): partial(relabelled, score)
        for score in (few_codes, every_code, code_pairs, exclusive_pairs, rules, group_pairs, record_length)
    },
    "weak comorbidity, with genotypes": with_genotypes,
    "genotypes alone": partial(with_genotypes, codes=False),
    "NHANES": nhanes,
}
