"""Progress of long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(items: Iterable[Item], label: str, *, total: int | None = None) -> Iterable[Item]:
    """Yield `items`, with a bar on a terminal once the work has lasted two seconds."""
    return tqdm(items, desc=label, total=total, delay=2, leave=False, disable=None)
