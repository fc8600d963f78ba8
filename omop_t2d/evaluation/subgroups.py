"""Whether a model ranks as well in one group of people as in another."""

from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from omop_t2d.evaluation.scoring import Scoreboard
from omop_t2d.evaluation.tables import MODEL_SUBGROUP


def age_band(age: pl.Expr, edges: Sequence[int]) -> pl.Expr:
    """Name each age's band. A band includes its lower edge.

    >>> pl.select(age_band(pl.lit(pl.Series([44.9, 45.0, 65.0])), [45, 65])).to_series().to_list()
    ['under 45', '45 to 64', '65 and over']
    """
    edges = sorted(set(edges))
    names = [f"under {edges[0]}", *(f"{low} to {high - 1}" for low, high in pairwise(edges)), f"{edges[-1]} and over"]
    passed = pl.sum_horizontal(age >= edge for edge in edges)
    return pl.when(age.is_not_null()).then(passed.replace_strict(dict(enumerate(names))))


def auroc_by_subgroup(
    predictions: pl.DataFrame, people: pl.DataFrame, characteristics: Sequence[str], *, seed: int
) -> pl.DataFrame:
    """AUROC within each level of each of the columns `characteristics` of `people`."""
    parts = [MODEL_SUBGROUP.of([])]
    for characteristic in characteristics:
        groups = people.drop_nulls(characteristic).partition_by(characteristic, as_dict=True)
        for (level,), group in sorted(groups.items()):
            aurocs = Scoreboard(predictions, group, seed=seed).summary().filter(metric="auroc")
            named = aurocs.with_columns(characteristic=pl.lit(characteristic), level=pl.lit(level), auroc="value")
            parts.append(MODEL_SUBGROUP.conform(named))
    return pl.concat(parts)
