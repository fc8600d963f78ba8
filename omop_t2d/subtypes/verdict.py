"""What the refits say of the subtypes, as tables and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from omop_t2d.settings.subtypes import SubtypeSettings
from omop_t2d.subtypes.discovery import Refits
from omop_t2d.subtypes.separation import NEEDED, Separation
from omop_t2d.subtypes.stability import agreement
from omop_t2d.subtypes.tables import SUBTYPE_CHOICE, SUBTYPE_STABILITY

NO_SUBTYPES = "no subtypes"
TOO_FEW_PEOPLE = "too few people"

_MEANING = {
    "collapsed": "The {subtypes} subtypes have collapsed: the largest holds {largest_share:.0%} of the cases and the "
    "smallest {smallest_share:.1%}. Do not interpret them.",
    "no better than null": "The {subtypes} subtypes are no better than null: cases who differ only by degree could be "
    "divided as well. Do not interpret them.",
    "unstable": "The {subtypes} subtypes are unstable: not all come back in refits.",
    "not all distinct": "The {subtypes} subtypes come back in refits but are not all distinct: one has no codes of its "
    "own, or two are halves of one.",
    "stable": "The {subtypes} subtypes are stable and better than the null.",
    NO_SUBTYPES: "There are no subtypes: no division of the cases is better than the null.",
    TOO_FEW_PEOPLE: "Too few matched cases and controls have codes to look for subtypes.",
}
_EVIDENCE = (
    "Adjusted Rand index {seed_ari:.2f} over seeds and {resample_ari:.2f} over resamples; separation {separation:.1f}, "
    "where {separation_needed} is needed."
)


def judge(
    labels: np.ndarray, shares: np.ndarray, refits: Refits, settings: SubtypeSettings
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The judging columns of `subtype_verdict`, and `subtype_stability`. `labels` count from 0."""
    count = len(shares)
    runs = {"seed": refits.by_seed, "resample": refits.by_resample}
    agreements = {name: agreement(labels, others, count) for name, others in runs.items()}
    stability = SUBTYPE_STABILITY.of(
        [
            {"subtype": subtype + 1, "perturbation": name, "runs": len(jaccard), "people": (labels == subtype).sum()}
            | {"jaccard": jaccard.mean(), "lowest_jaccard": jaccard.min()}
            | {"verdict": "stable" if jaccard.mean() >= settings.stable_jaccard else "unstable"}
            for name, found in agreements.items()
            for subtype, jaccard in enumerate(found.jaccard.T)
        ]
    )
    faults = {
        "collapsed": bool(shares.max() > settings.collapsed_share or shares.min() <= settings.smallest_share),
        "no better than null": not refits.separation.better_than_null,
        "unstable": "unstable" in stability["verdict"],
        "not all distinct": not refits.separation.all_distinct,
    }
    columns = {
        **{f"{name}_ari": found.ari for name, found in agreements.items()},
        **separation_columns(refits.separation),
        "collapsed": faults["collapsed"],
        "no_better_than_null": faults["no better than null"],
        "unstable": faults["unstable"],
        "verdict": next((name for name, found in faults.items() if found), "stable"),
    }
    return columns, stability


def separation_columns(separation: Separation) -> dict[str, Any]:
    """A separation as the tables give it."""
    return {"separation": separation.overall, "separation_needed": NEEDED, "all_distinct": separation.all_distinct}


def choice_table(evidence: Mapping[int, Separation], chosen: int, people: int) -> pl.DataFrame:
    """`subtype_choice`."""
    return SUBTYPE_CHOICE.of(
        [
            {"subtypes": count, "people": people, "supported": found.supported, "chosen": count == chosen}
            | separation_columns(found)
            for count, found in evidence.items()
        ]
    )


def describe_verdict(row: Mapping[str, Any]) -> str:
    """The row of `subtype_verdict` as a finding."""
    sentences = [_MEANING[row["verdict"]]]
    if row["subtypes"] > 1:
        sentences.append(_EVIDENCE)
        if row["automatic"]:
            sentences.append("Their number was chosen from the data.")
        elif row["supported_subtypes"] == 1:
            sentences.append("`--subtypes auto` finds that there are none.")
        elif row["supported_subtypes"] != row["subtypes"]:
            sentences.append("The data support {supported_subtypes}, which `--subtypes auto` would take.")
    return " ".join(sentences).format(**row)
