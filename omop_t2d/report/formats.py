"""Numbers as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Formats:
    """How numbers are written. `missing` stands for NULL.

    >>> show = Formats("hidden")
    >>> show.count(42256), show.percent(0.787, 1), show.number(None), show.p(0.00002)
    ('42,256', '78.7%', 'hidden', '<0.001')
    >>> show.estimate({"value": 2.02, "lower": 1.28, "upper": 3.17}, "value")
    '2.02 (1.28 to 3.17)'
    """

    missing: str

    def count(self, value: float | None) -> str:
        return self._written(value, ",.0f")

    def number(self, value: float | None, digits: int = 2, *, signed: bool = False) -> str:
        return self._written(value, f"{'+' if signed else ''}z.{digits}f")

    def percent(self, share: float | None, digits: int = 0) -> str:
        return self._written(share, f"z.{digits}%")

    def p(self, value: float | None) -> str:
        return "<0.001" if value is not None and value < 0.001 else self.number(value, 3)

    def interval(self, row: Mapping[str, Any], digits: int = 2, *, signed: bool = False) -> str:
        """A row's `lower` and `upper`, or nothing if it lacks one."""
        ends = (row["lower"], row["upper"])
        return "" if None in ends else " to ".join(self.number(end, digits, signed=signed) for end in ends)

    def estimate(self, row: Mapping[str, Any], column: str, digits: int = 2, *, signed: bool = False) -> str:
        """A row's value with its interval."""
        value, interval = self.number(row[column], digits, signed=signed), self.interval(row, digits, signed=signed)
        return f"{value} ({interval})" if interval and row[column] is not None else value

    def spread(self, row: Mapping[str, Any]) -> str:
        """A row's `mean` with its `sd`."""
        digits = 0 if (row["sd"] or 0) >= 100 else 1
        mean = self.number(row["mean"], digits)
        return mean if None in (row["mean"], row["sd"]) else f"{mean} ({self.number(row['sd'], digits)})"

    def _written(self, value: float | None, style: str) -> str:
        return self.missing if value is None else format(value, style).replace("-", "\N{MINUS SIGN}")


def listed(items: list[str]) -> str:
    """Items joined as in a sentence.

    >>> listed(["SIDD", "SIRD", "MOD"])
    'SIDD, SIRD and MOD'
    """
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capital(text: str) -> str:
    """The text with a capital first letter, and its other letters as they are."""
    return text[:1].upper() + text[1:]


def uncapital(name: str) -> str:
    """A name as it stands within a sentence.

    >>> uncapital("Age at diagnosis"), uncapital("HbA1c"), uncapital("C-peptide")
    ('age at diagnosis', 'HbA1c', 'C-peptide')
    """
    return name[0].lower() + name[1:] if name[1:3].isalpha() and name[1:3].islower() else name
