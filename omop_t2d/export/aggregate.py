"""How a table is declared aggregate, and what is then done to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from omop_t2d.export.rounding import Rounding, statistic
from omop_t2d.stage import Results
from omop_t2d.store import Table

Rework = Callable[[pl.DataFrame, Results, Rounding], pl.DataFrame]

_TINY_STATISTICS = ("p_value", "p_holm", "importance")


@dataclass(frozen=True)
class Aggregate:
    """A table that may be exported. Column names in one string are separated by spaces.

    Text is kept. Unless declared otherwise, a whole number is a count of people and a fraction is a statistic, so a
    column that is added later is blurred and not exposed.
    """

    table: Table
    plain: str = ""
    """Numbers that say nothing of people, such as ranks and numbers of SNPs."""
    omit: str = ""
    shares: Mapping[str, str] = field(default_factory=dict)
    """Each share, with the count that is its numerator."""
    rests_on: Sequence[pl.Expr] = ()
    """Counts besides `people` that the statistics rest on. If any is small, the row's statistics are hidden."""
    names_rare_things: bool = False
    """A row with few `people` is left out whole, since even naming the code or place would point to them.

    So is one with none, which may name a place that is in the table only for a few people of another row.
    """
    rework: Rework | None = None
    """Treatment of its own, applied to the exact rows before all else."""

    @property
    def counts(self) -> list[str]:
        return self._undeclared("INTEGER", "BIGINT")

    @property
    def statistics(self) -> list[str]:
        return self._undeclared("DOUBLE")

    def blurred(self, results: Results, rounding: Rounding) -> pl.DataFrame:
        """The table's rows as they may be shown."""
        rows = results.read(self.table)
        if self.rework:
            rows = self.rework(rows, results, rounding)
        if self.names_rare_things:
            rows = rows.remove(pl.col("people") < rounding.step)
        size = [pl.col("people")] if "people" in self.counts else []
        is_shown = ~rounding.is_small(*size, *self.rests_on)
        shown = rows.with_columns(
            **{name: rounding.count(pl.col(name)) for name in self.counts},
            **{name: rounding.share(pl.col(part), pl.col(part) / pl.col(name)) for name, part in self.shares.items()},
            **{name: pl.when(is_shown).then(_rounded(name)) for name in self.statistics},
        )
        return self.table.conform(shown).drop(self.omit.split())

    def _undeclared(self, *kinds: str) -> list[str]:
        declared = {*self.plain.split(), *self.omit.split(), *self.shares}
        return [name for name, (kind, _) in self.table.columns.items() if kind in kinds and name not in declared]


def impersonal(table: Table) -> Aggregate:
    """A table with nothing of any participant in it, which is exported as it is."""
    return Aggregate(table, plain=" ".join(table.columns))


def with_and_without(part: str, whole: str = "people") -> tuple[pl.Expr, pl.Expr]:
    """A count and the rest of its group."""
    return pl.col(part), pl.col(whole) - pl.col(part)


def _rounded(name: str) -> pl.Expr:
    return pl.col(name).round_sig_figs(2) if name in _TINY_STATISTICS else statistic(pl.col(name))
