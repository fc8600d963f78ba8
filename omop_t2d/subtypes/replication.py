"""Whether saved subtypes replicate in another extract: the step that Zhang et al. name as missing.

A frozen model puts anyone somewhere, so that proves nothing. Two things must hold in the new people: the saved
signatures exclude one another, and subtypes learned afresh are the saved ones again.
"""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from omop_t2d.stage import Outcome
from omop_t2d.subtypes.coclustering import k_means
from omop_t2d.subtypes.discovery import FEWEST_PEOPLE, Discovery, rows_to_learn_from
from omop_t2d.subtypes.model import SubtypeModel
from omop_t2d.subtypes.separation import separation
from omop_t2d.subtypes.stability import agreement
from omop_t2d.subtypes.tables import SUBTYPE_REPLICATION, SUBTYPE_REPLICATION_VERDICT
from omop_t2d.subtypes.verdict import NO_SUBTYPES, TOO_FEW_PEOPLE, separation_columns

REPLICATED_JACCARD = 0.6
"""Hennig's (2007) level for a real pattern. It is below that of stability, as the two fits share no people."""

_EVIDENCE = (
    " (adjusted Rand index {ari:.2f} against subtypes learned afresh; separation {separation:.1f}, where "
    "{separation_needed} is needed)."
)
_MEANING = {
    "replicated": "The saved subtypes replicate here" + _EVIDENCE,
    "partly replicated": "Only some of the saved subtypes replicate here" + _EVIDENCE,
    "not replicated": "The saved subtypes do not replicate here" + _EVIDENCE,
    NO_SUBTYPES: "The model has no subtypes to replicate.",
    TOO_FEW_PEOPLE: f"Testing whether the subtypes replicate needs {FEWEST_PEOPLE} cases and as many controls with "
    "codes that the model knows.",
}


def replication(
    model: SubtypeModel | None,
    saved_shares: np.ndarray,
    cases: csr_array,
    controls: csr_array,
    labels: np.ndarray,
    *,
    points: np.ndarray | None = None,
    seed: int = 0,
) -> Outcome:
    """Test the saved subtypes, which put `cases` in `labels` (from 0), in the saved vocabulary.

    Subtypes are learned afresh by contrast with `controls`, or by k-means of `points`, the cases' embeddings, if given.
    """
    count = len(saved_shares)
    case_rows, control_rows = (rows_to_learn_from(group, seed=seed) for group in (cases, controls))
    overall: dict[str, Any] = {"subtypes": count, "people": len(case_rows), "controls": len(control_rows)}
    sizes = np.bincount(labels, minlength=count)
    each = pl.DataFrame({"people": sizes, "share": sizes / max(len(labels), 1), "saved_share": saved_shares})
    each = each.with_row_index("subtype", offset=1)
    if model is None or min(len(case_rows), len(control_rows)) < FEWEST_PEOPLE:
        overall["verdict"] = NO_SUBTYPES if model is None else TOO_FEW_PEOPLE
        return _outcome(overall, each.with_columns(jaccard=None, verdict=pl.lit(overall["verdict"])))

    cases, controls = cases[case_rows], controls[control_rows]
    if points is None:
        afresh = Discovery(cases, controls, seed=seed).fit(count).labels
    else:
        afresh = k_means(points[case_rows], count, seed=seed).labels_
    found, apart = agreement(labels[case_rows], [afresh], count), separation(model, cases, controls)
    again = (found.jaccard[0] >= REPLICATED_JACCARD) & apart.better_than_null
    overall |= {"ari": found.ari, **separation_columns(apart)}
    overall["verdict"] = "replicated" if again.all() else "partly replicated" if again.any() else "not replicated"
    verdicts = pl.Series(np.where(again, "replicated", "not replicated"))
    return _outcome(overall, each.with_columns(jaccard=found.jaccard[0], verdict=verdicts))


def _outcome(overall: dict[str, Any], each: pl.DataFrame) -> Outcome:
    tables = {
        SUBTYPE_REPLICATION_VERDICT: SUBTYPE_REPLICATION_VERDICT.of([overall]),
        SUBTYPE_REPLICATION: SUBTYPE_REPLICATION.conform(each),
    }
    return Outcome(tables, [_MEANING[overall["verdict"]].format(**overall)])
