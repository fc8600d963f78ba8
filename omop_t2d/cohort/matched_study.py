"""From eligible cases and the dates that the pool offers to matched sets and their split."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from omop_t2d.cohort.balance import standardised_differences
from omop_t2d.cohort.matching import Limit, match
from omop_t2d.cohort.propensity import fit_logits, probability
from omop_t2d.settings.cohort import MatchingSettings

HEALTH = ("female", "age", "bmi", "hypertension", "hypercholesterolaemia", "smoker", "kidney_disease")
RECORD = ("index_year", "history_days", "care_days")

# Logits beyond this come from a covariate that separates the arms, and would stretch the caliper for everyone.
_SEPARATED_LOGIT = 10
# Balance must not be bought by dropping people.
_KEPT_SHARE = 0.95


@dataclass(frozen=True)
class MatchedStudy:
    """The outcome of matching."""

    eligible: pl.DataFrame
    """Eligible cases, and each eligible pool member at one date, with `propensity`."""
    members: pl.DataFrame
    """The matched people, with `match_set`, `weight` and `split` too."""
    balance: pl.DataFrame
    caliper: float | None

    @property
    def imbalance(self) -> float:
        """The largest standardised difference after matching."""
        return max(self.balance["smd_after"].drop_nulls().abs(), default=0)


def match_study(offers: pl.DataFrame, settings: MatchingSettings, *, seed: int) -> MatchedStudy:
    """Match among the rows of the step `offer_profile` that are eligible.

    Limits on date and history, and the choice among a person's dates, can leave an imbalance that the score does not
    see. The score is then corrected by a second fit, on the matched sample, and everyone is matched afresh. That looks
    only at covariates, never at features.
    """
    offers, covariates = _with_terms(offers.sort("draw", "person_id", "slot"), settings)
    is_case = offers["is_case"].to_numpy()
    if is_case.all() or not is_case.any():
        unscored = offers.with_columns(propensity=pl.lit(None, pl.Float64))
        return _assemble(unscored, np.empty((0, 2), dtype=np.int64), None, covariates, settings, seed)

    design = _design(offers, covariates)
    logits = fit_logits(design, is_case)
    tries: list[MatchedStudy] = []
    while True:
        scores, caliper = _scale(logits, settings)
        pairs = _pairs(offers, scores, caliper, settings)
        scored = offers.with_columns(propensity=probability(logits))
        tries.append(_assemble(scored, pairs, caliper, covariates, settings, seed))
        if len(tries) > settings.refinements or tries[-1].imbalance <= settings.refine_above:
            break
        logits = logits + fit_logits(design, is_case, rows=pairs.ravel())
    full_size = [study for study in tries if len(study.members) >= _KEPT_SHARE * len(tries[0].members)]
    return min(full_size, key=lambda study: study.imbalance)


def _with_terms(offers: pl.DataFrame, settings: MatchingSettings) -> tuple[pl.DataFrame, list[str]]:
    """The offers with age squared and an indicator for each covariate with gaps, and the names of all covariates."""
    names = [*HEALTH, *(RECORD if settings.control_index_date else ())]
    flags = {f"{name}_missing": pl.col(name).is_null() for name in names if offers[name].has_nulls()}
    return offers.with_columns(age_squared=pl.col("age") ** 2, **flags), [*names[:2], "age_squared", *names[2:], *flags]


def _design(offers: pl.DataFrame, covariates: list[str]) -> np.ndarray:
    """The model's terms. Counts of days are skewed, so they enter both as they are and as logarithms."""
    terms = [pl.col(name).cast(pl.Float64) for name in covariates]
    terms += [pl.col(name).log1p().alias(f"log_{name}") for name in covariates if name in RECORD[1:]]
    return offers.select(terms).fill_null(0).to_numpy()


def _scale(logits: np.ndarray, settings: MatchingSettings) -> tuple[np.ndarray, float]:
    """The scores to match on, and the caliper in their unit."""
    if settings.caliper_scale == "score":
        return probability(logits), settings.caliper
    return logits, settings.caliper * float(logits.clip(-_SEPARATED_LOGIT, _SEPARATED_LOGIT).std(ddof=1))


def _pairs(offers: pl.DataFrame, scores: np.ndarray, caliper: float, settings: MatchingSettings) -> np.ndarray:
    """Pairs of a case's and a control's row in `offers`."""
    is_case = offers["is_case"].to_numpy()
    cases, pool = np.flatnonzero(is_case), np.flatnonzero(~is_case)
    limits = []
    if settings.control_index_date:
        day, history = (offers[name].cast(pl.Int32).to_numpy() for name in ("index_date", "history_days"))
        slack = np.maximum(settings.history_tolerance_days, settings.history_tolerance_share * history[cases])
        limits = [
            Limit(day[cases], day[pool], np.full(len(cases), settings.index_tolerance_days)),
            Limit(history[cases], history[pool], slack.astype(np.int64)),
        ]
    owners = offers["person_id"].to_numpy()[pool]
    found = match(
        scores[cases], scores[pool], caliper=caliper, controls=settings.controls, owners=owners, limits=limits
    )
    return np.column_stack([cases[found[:, 0]], pool[found[:, 1]]])


def _assemble(
    offers: pl.DataFrame,
    pairs: np.ndarray,
    caliper: float | None,
    covariates: list[str],
    settings: MatchingSettings,
    seed: int,
) -> MatchedStudy:
    cases, set_of_pair, controls = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
    sets = np.concatenate([np.arange(len(cases)), set_of_pair])
    splits = split_sets(len(cases), settings.validation_share, settings.test_share, seed=seed)
    members = offers[np.concatenate([cases, pairs[:, 1]])].with_columns(
        match_set=pl.Series(sets + 1),
        weight=pl.Series(np.concatenate([np.ones(len(cases)), 1 / controls[set_of_pair]])),
        split=pl.Series(splits[sets], dtype=pl.String),
    )
    eligible = offers.filter(pl.col("person_id").ne_missing(pl.col("person_id").shift()))
    return MatchedStudy(eligible, members, standardised_differences(eligible, members, covariates), caliper)


def split_sets(sets: int, validation_share: float, test_share: float, *, seed: int) -> np.ndarray:
    """The split of each matched set, by lot.

    >>> sorted(split_sets(10, 0.1, 0.2, seed=0).tolist())
    ['test', 'test', 'train', 'train', 'train', 'train', 'train', 'train', 'train', 'validation']
    """
    place = (np.random.default_rng(seed).permutation(sets) + 0.5) / max(sets, 1)
    return np.select([place < test_share, place < test_share + validation_share], ["test", "validation"], "train")
