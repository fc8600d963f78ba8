"""The events of a group of people, gathered as they are drawn."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from omop_t2d.synthetic.sampling import Flags, Floats, Ints
from omop_t2d.synthetic.vocabulary import Vocabulary


@dataclass(frozen=True)
class Days:
    """Pairs of a person's position and a day number. `days[mask]` keeps some of them."""

    person: Ints
    day: Ints

    @classmethod
    def of(cls, chosen: Flags, day: Ints) -> "Days":
        """One day for each chosen person, from arrays that cover everyone."""
        return cls(np.flatnonzero(chosen), day[chosen])

    def __len__(self) -> int:
        return self.person.size

    def __getitem__(self, kept: Flags | Ints) -> "Days":
        return Days(self.person[kept], self.day[kept])

    def __add__(self, other: "Days") -> "Days":
        return Days(np.concatenate([self.person, other.person]), np.concatenate([self.day, other.day]))

    def among(self, chosen: Flags) -> "Days":
        return self[chosen[self.person]]

    def since(self, first: Ints) -> "Days":
        """Those on or after each person's `first` day."""
        return self[self.day >= first[self.person]]

    def before(self, limit: Ints) -> "Days":
        return self[self.day < limit[self.person]]

    def sample(self, rng: np.random.Generator, share: float) -> "Days":
        return self[rng.random(len(self)) < share]

    def repeat(self, counts: Ints) -> "Days":
        return Days(np.repeat(self.person, counts), np.repeat(self.day, counts))


class Chart:
    """Collects codes and lab results. `laboratory`, from 0 to 1 for each person, decides the units of their results."""

    def __init__(self, vocabulary: Vocabulary, laboratory: Floats) -> None:
        self.vocabulary = vocabulary
        self._laboratory = laboratory
        self._parts: list[pl.DataFrame] = []

    def record(self, days: Days, code: str | Ints) -> None:
        """Add a code on each day: the one with this key, or a row of the vocabulary for each."""
        self._add(days, np.full(len(days), self.vocabulary[code]) if isinstance(code, str) else code)

    def measure(self, days: Days, analyte: str, values: Floats) -> None:
        """Add results, given in the analyte's unit of scale 1, as each person's laboratory would report them."""
        units = self.vocabulary.units.with_row_index("unit").filter(analyte=analyte)
        choice = np.searchsorted(units["share"].cum_sum().to_numpy()[:-1], self._laboratory[days.person])
        scale, offset, decimals, unit = (
            units[name].to_numpy()[choice] for name in ("scale", "offset", "decimals", "unit")
        )
        codes = np.array([self.vocabulary[key] for key in units["key"]])[choice]
        self._add(days, codes, value=np.round((values * scale + offset) * 10.0**decimals) / 10.0**decimals, unit=unit)

    def events(self, start: Ints, end: Ints) -> pl.DataFrame:
        """All that falls within each person's record and each code's era: person, day, code, value and unit."""
        events = pl.concat(self._parts, how="diagonal", rechunk=True)
        person, day, code = (events[name].to_numpy() for name in ("person", "day", "code"))
        first, last = (self.vocabulary.frame[name].to_physical().to_numpy() for name in ("first_date", "last_date"))
        return events.filter(
            (day >= np.maximum(start[person], first[code])) & (day <= np.minimum(end[person], last[code]))
        )

    def _add(self, days: Days, codes: Ints, **results: Floats | Ints) -> None:
        self._parts.append(pl.DataFrame({"person": days.person, "day": days.day, "code": codes, **results}))
