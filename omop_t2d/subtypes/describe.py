"""Who and what is in each subtype. These are descriptions: what formed the subtypes cannot also test them."""

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.sparse import csr_array
from scipy.stats.contingency import association

from omop_t2d.subtypes.tables import SUBTYPE_ANCESTRY, SUBTYPE_PROFILE

UNKNOWN = "unknown"


def by_size(probabilities: np.ndarray) -> np.ndarray:
    """The columns of `probabilities`, people by clusters, from the cluster with the most people to the fewest."""
    sizes = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
    return np.argsort(-sizes, kind="stable")


def assignments(person_ids: pl.Series, probabilities: np.ndarray) -> pl.DataFrame:
    """Each person's most probable `subtype`, from 1, and its `probability`."""
    subtype, probability = probabilities.argmax(axis=1) + 1, probabilities.max(axis=1)
    return pl.DataFrame({"person_id": person_ids, "subtype": subtype, "probability": probability})


def memberships(person_ids: pl.Series, probabilities: np.ndarray) -> pl.DataFrame:
    """`subtype_membership`."""
    person, subtype = np.indices(probabilities.shape).reshape(2, -1)
    return pl.DataFrame({"person_id": person_ids[person], "subtype": subtype + 1, "probability": probabilities.ravel()})


def summary(assigned: pl.DataFrame, count: int) -> pl.DataFrame:
    """`subtype_summary`, in which an empty subtype has a row too."""
    found = assigned.group_by("subtype").agg(people=pl.len(), mean_probability=pl.col("probability").mean())
    return (
        pl.select(subtype=pl.int_range(1, count + 1))
        .join(found, on="subtype", how="left", maintain_order="left")
        .with_columns(pl.col("people").fill_null(0))
        .with_columns(share=pl.col("people") / max(assigned.height, 1))
    )


def enriched_codes(
    cases: csr_array, subtypes: np.ndarray, controls: csr_array, concepts: pl.DataFrame, *, listed: int
) -> pl.DataFrame:
    """`subtype_code`. Codes are ranked by standardised difference, which a rare code cannot top by chance."""
    concepts = concepts.with_columns(
        cases_with_code=cases.count_nonzero(axis=0),
        controls=controls.shape[0],
        controls_with_code=controls.count_nonzero(axis=0),
    )
    counts = pl.concat(
        concepts.with_columns(subtype=subtype, people=len(rows), people_with_code=cases[rows].count_nonzero(axis=0))
        for subtype in range(1, subtypes.max(initial=1) + 1)
        for rows in [np.flatnonzero(subtypes == subtype)]
    ).with_columns(
        other_cases=len(subtypes) - pl.col("people"),
        other_cases_with_code=pl.col("cases_with_code") - pl.col("people_with_code"),
    )
    return (
        counts.filter(pl.col("people") > 0, pl.col("other_cases") > 0)
        .with_columns(
            prevalence=_prevalence("people"),
            other_prevalence=_prevalence("other_cases"),
            control_prevalence=_prevalence("controls"),
            **effect_sizes(),
        )
        .filter(pl.col("standardized_difference") > 0)
        .sort("subtype", -pl.col("standardized_difference"), "concept_id")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("subtype"))
        .filter(pl.col("rank") <= listed)
    )


def effect_sizes() -> dict[str, pl.Expr]:
    """The effect sizes of `subtype_code`, from `people`, `other_cases` and their `_with_code` counts alone."""
    own, other = _prevalence("people"), _prevalence("other_cases")
    pooled_sd = ((own * (1 - own) + other * (1 - other)) / 2).sqrt().clip(0.01)
    return {"odds_ratio": _odds("people") / _odds("other_cases"), "standardized_difference": (own - other) / pooled_sd}


def _prevalence(group: str) -> pl.Expr:
    return pl.col(f"{group}_with_code") / pl.col(group)


def _odds(group: str) -> pl.Expr:
    with_code = pl.col(f"{group}_with_code")
    return (with_code + 0.5) / (pl.col(group) - with_code + 0.5)


def profile(assigned: pl.DataFrame, characteristics: pl.DataFrame) -> pl.DataFrame:
    """`subtype_profile`, of every column of `characteristics` but `person_id`."""
    people = _beside(assigned, characteristics)
    parts = [SUBTYPE_PROFILE.of([])]
    for name in characteristics.drop("person_id").columns:
        value = pl.col(name)
        if name in cs.expand_selector(characteristics, cs.numeric()):
            part = (
                people.group_by("subtype").agg(people=value.count(), mean=value.mean(), sd=value.std()).sort("subtype")
            )
        else:
            part = _make_up(people, value.alias("level"))
        parts.append(part.with_columns(characteristic=pl.lit(name)))
    return pl.concat(parts, how="diagonal_relaxed")


def ancestry_make_up(assigned: pl.DataFrame, ancestry: pl.DataFrame) -> pl.DataFrame:
    """`subtype_ancestry`, from people's `ancestry` labels."""
    people = _beside(assigned, ancestry)
    return _make_up(people, pl.col("ancestry")) if people["ancestry"].count() else SUBTYPE_ANCESTRY.of([])


def ancestry_association(make_up: pl.DataFrame) -> float | None:
    """Cramér's V between subtype and known ancestry, if there are at least two of each."""
    known = make_up.filter(pl.col("ancestry") != UNKNOWN)
    if min(known["subtype"].n_unique(), known["ancestry"].n_unique()) < 2:
        return None
    counts = known.pivot("ancestry", index="subtype", values="people").drop("subtype").fill_null(0)
    return float(association(counts.to_numpy().astype(np.int64)))


def _beside(assigned: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return assigned.select("person_id", "subtype").join(other, on="person_id", how="left", maintain_order="left")


def _make_up(people: pl.DataFrame, category: pl.Expr) -> pl.DataFrame:
    return (
        people.group_by("subtype", category.cast(pl.String).fill_null(UNKNOWN))
        .len("people")
        .with_columns(share=pl.col("people") / pl.col("people").sum().over("subtype"))
        .sort("subtype", category.meta.output_name())
    )
