"""Worlds for the subtyping that are built unlike those of `omop_t2d.synthetic.matrices`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse, special

from omop_t2d.incidence import code_matrix
from omop_t2d.synthetic.matrices import World

FIVE = (0.3, 0.25, 0.2, 0.15, 0.1)


def factor_world(
    people: int = 6000,
    codes: int = 1000,
    *,
    shares: Sequence[float] = FIVE,
    blank: int = 0,
    gradients: int = 0,
    comorbidity: float = 1.0,
    factors: int = 20,
    carriers: float = 0.0,
    longer: float = 0.0,
    effect: float = 2.4,
    seed: int = 0,
) -> World:
    """Every influence adds to a code's log odds: record size, normal comorbidity factors and the subtype.

    Signatures may overlap, and the last `blank` subtypes have none. Each of `gradients` is a skewed, continuous
    severity that raises its own codes in cases. `longer` is added to the log odds of every code of a case.
    """
    rng = np.random.default_rng(seed)
    is_case = rng.random(people) < 1 / 3
    log_odds = rng.normal(-4.3, 1.1, codes) + (rng.normal(0, 0.6, people) + longer * is_case)[:, None]
    loadings = comorbidity * rng.gamma(4, 1 / 4, (factors, codes)) * (rng.random((factors, codes)) < 50 / codes)
    log_odds += rng.normal(size=(people, factors)) @ loadings

    def signatures(count: int) -> np.ndarray:
        return effect * rng.uniform(0.5, 1.5, (count, codes)) * (rng.random((count, codes)) < 30 / codes)

    log_odds += (rng.gamma(2, 0.35, (people, gradients)) * is_case[:, None]) @ signatures(gradients)
    subtypes = np.full(people, -1)
    if shares:
        subtypes = rng.choice(len(shares), people, p=np.divide(shares, sum(shares)))
        signed = (is_case | (rng.random(people) < carriers)) & (subtypes < len(shares) - blank)
        log_odds += signatures(len(shares))[subtypes] * signed[:, None]
    present = sparse.csr_array(rng.random(log_odds.shape) < special.expit(log_odds))
    return World(present.astype(np.float32), is_case.astype(np.int64), np.where(is_case, subtypes, -1))


def nhanes_matrix(data: Path) -> World:
    """Real drugs and recalled conditions of NHANES adults who have three or more. Cases report diabetes."""
    drugs = pl.read_parquet(data / "nhanes/prescriptions.parquet").filter(antidiabetic=0)
    conditions = pl.read_parquet(data / "nhanes/conditions.parquet").filter(~pl.col("condition").str.contains("diab"))
    named = [(drugs, "drug_id"), (drugs, "class_2"), (conditions, "condition")]
    features = pl.concat(frame.select(person_id="seqn", concept_id=name) for frame, name in named).drop_nulls().unique()
    features = features.filter(pl.len().over("person_id") >= 3).filter(pl.len().over("concept_id") >= 10)
    adults = pl.read_parquet(data / "nhanes/adults.parquet").filter(
        pl.col("seqn").is_in(features["person_id"].implode())
    )
    codes = code_matrix(features, adults["seqn"], features["concept_id"].unique().sort())
    labels = (adults["diabetes_told"] == "yes").fill_null(False).cast(pl.Int64).to_numpy()
    return World(codes, labels, np.full(len(labels), -1))


def planted_in(real: World, people: int = 6000, *, shares: Sequence[float] = FIVE, seed: int = 0) -> World:
    """Real controls' records, of which a third are made cases by adding a few codes of a subtype's signature."""
    rng = np.random.default_rng(seed)
    codes = real.codes[rng.choice(np.flatnonzero(real.labels == 0), people, replace=False)].toarray() > 0
    is_case = rng.random(people) < 1 / 3
    subtypes = np.where(is_case, rng.choice(len(shares), people, p=np.divide(shares, sum(shares))), -1)
    commonest = np.argsort(-codes.sum(axis=0), kind="stable")[:250]
    for subtype, signature in enumerate(rng.choice(commonest, (len(shares), 15), replace=False)):
        cells = np.ix_(subtypes == subtype, signature)
        codes[cells] |= rng.random(codes[cells].shape) < 0.2
    labels = is_case.astype(np.int64)
    return World(sparse.csr_array(codes).astype(np.float32), labels, subtypes if len(shares) > 1 else 0 * labels - 1)
