"""What an answer is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from omop_t2d.report.listing import Listing


class Item(NamedTuple):
    """A line about one subtype."""

    colour: str
    name: str
    text: str


@dataclass(frozen=True)
class Answer:
    """One sentence that answers, and what a careful reader should know beside it."""

    headline: str
    details: Sequence[str] = ()
    verdict: str = ""
    items: Sequence[Item] = ()
    table: Listing | None = None
