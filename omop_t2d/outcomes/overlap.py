"""How hypergraph and Ahlqvist subtypes overlap."""

import numpy as np
import polars as pl
from scipy.stats import random_table
from scipy.stats.contingency import crosstab, expected_freq
from sklearn.metrics import adjusted_rand_score

from omop_t2d.outcomes.tables import SUBTYPE_OVERLAP, SUBTYPE_OVERLAP_SUMMARY
from omop_t2d.store import Table

PERMUTATIONS = 1999


def overlap(both: pl.DataFrame, *, seed: int) -> dict[Table, pl.DataFrame]:
    """Cross-tabulate `hypergraph_subtype` with `ahlqvist_subtype` for each `variable_set`, empty cells included."""
    cells, summaries = [], []
    for (name,), people in both.group_by("variable_set", maintain_order=True):
        rows, columns = people["hypergraph_subtype"].to_numpy(), people["ahlqvist_subtype"].to_numpy()
        (row_names, column_names), counts = crosstab(rows, columns)
        expected = expected_freq(counts)
        cells += [
            {
                "variable_set": name,
                "hypergraph_subtype": str(row_names[row]),
                "ahlqvist_subtype": column_names[column],
                "people": count,
                "share": count / counts[row].sum(),
                "enrichment": count / expected[row, column],
            }
            for (row, column), count in np.ndenumerate(counts)
        ]
        agreement = _agreement(counts, expected, adjusted_rand_score(rows, columns), seed)
        summaries.append({"variable_set": name, "people": len(people), **agreement})
    return {SUBTYPE_OVERLAP: SUBTYPE_OVERLAP.of(cells), SUBTYPE_OVERLAP_SUMMARY: SUBTYPE_OVERLAP_SUMMARY.of(summaries)}


def _agreement(counts: np.ndarray, expected: np.ndarray, adjusted_rand: float, seed: int) -> dict:
    """Pearson's chi-square is referred to random tables with the same margins, since cells can be small."""
    if min(counts.shape) < 2:
        return {"verdict": "no variation"}
    shuffled = random_table(counts.sum(axis=1), counts.sum(axis=0), seed=seed).rvs(PERMUTATIONS)
    chi_square = ((np.concatenate((counts[None], shuffled)) - expected) ** 2 / expected).sum(axis=(1, 2))
    p_value = np.mean(chi_square.round(9) >= chi_square[0].round(9))
    strength = "much the same" if adjusted_rand >= 0.5 else "related"
    return {
        "adjusted_rand": adjusted_rand,
        "cramers_v": np.sqrt(chi_square[0] / counts.sum() / (min(counts.shape) - 1)),
        "p_value": p_value,
        "verdict": strength if p_value < 0.05 else "no clear relation",
    }
