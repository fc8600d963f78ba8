"""How numbers are blurred.

Hiding small cells is not enough: a total, a neighbouring table or a percentage gives them back. So no count is
shown exactly, and whatever a reader works out from shown counts is as uncertain as they are.
"""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Rounding:
    """Counts go to the nearest multiple of `step`, and those from 1 to just under it are hidden.

    >>> pl.select(Rounding(min_cell=20).count(pl.lit(pl.Series([0, 1, 24, 25, 37, 38])))).to_series().to_list()
    [0, None, None, 25, 25, 50]
    """

    min_cell: int

    @property
    def step(self) -> int:
        """Above `min_cell`, so that no difference of two shown counts is itself a small count."""
        return (self.min_cell // 5 + 1) * 5

    def is_small(self, *counts: pl.Expr) -> pl.Expr:
        """Whether any of the counts, which may have been worked out from shares, must be hidden."""
        small = (count.is_between(0.5, self.step - 0.5, closed="none").fill_null(False) for count in counts)
        return pl.any_horizontal(pl.lit(False), *small)

    def count(self, count: pl.Expr) -> pl.Expr:
        nearest = (count.round().cast(pl.Int64, strict=False) + self.step // 2) // self.step * self.step
        return pl.when(~self.is_small(count)).then(nearest)

    @property
    def fewest_for_share(self) -> int:
        """Of fewer people, rounded counts could make a share only 1/3, 1/2, 2/3 or 1, whatever it really is."""
        return 4 * self.step

    def bears_shares(self, whole: pl.Expr) -> pl.Expr:
        return self.count(whole) >= self.fewest_for_share

    def share(self, part: pl.Expr, whole: pl.Expr) -> pl.Expr:
        """The ratio of the two rounded counts.

        >>> parts, wholes = pl.lit(pl.Series([0, 40, 40])), pl.lit(pl.Series([60, 60, 160]))
        >>> pl.select(Rounding(min_cell=20).share(parts, wholes)).to_series().to_list()
        [0.0, None, 0.333]
        """
        ratio = (self.count(part) / self.count(whole)).round(3)
        return pl.when(part == 0).then(0.0).when(self.bears_shares(whole)).then(ratio)


def statistic(value: pl.Expr) -> pl.Expr:
    """Three significant figures and at most three decimals, too few to tell a mean's denominator."""
    return pl.when(value.abs() >= 100).then(value.round()).otherwise(value.round_sig_figs(3).round(3))


def proportion(value: pl.Expr, people: pl.Expr) -> pl.Expr:
    """As many decimals as leave one person unseen: one under 100 people, two under 1,000, and otherwise three.

    >>> pl.select(proportion(pl.lit(0.8571), pl.lit(pl.Series([70, 700, 7000])))).to_series().to_list()
    [0.9, 0.86, 0.857]
    """
    return pl.when(people < 100).then(value.round(1)).when(people < 1000).then(value.round(2)).otherwise(value.round(3))
