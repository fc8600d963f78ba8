"""Random draws that the generators share."""

import numpy as np
from numpy.typing import NDArray

NO_SUBTYPE = -1
YEAR = 365.25
NEVER = 1_000_000  # A day after every record has ended.

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def zipf_weights(count: int, *, offset: float = 10) -> Floats:
    """Probabilities that fall with rank as code frequencies do; `offset` flattens the head.

    >>> zipf_weights(2, offset=1).round(2)
    array([0.67, 0.33])
    """
    weights = 1 / (np.arange(count) + offset)
    return weights / weights.sum()


def draw_from_groups(rng: np.random.Generator, members: Ints, groups: Ints) -> Ints:
    """For each of `groups`, one entry from that row of `members`, the first columns being the likeliest."""
    size = members.shape[1]
    return members[groups, rng.choice(size, groups.size, p=zipf_weights(size))]


def choose_by_row(rng: np.random.Generator, weights: Floats) -> Ints:
    """For each row of `weights`, a column drawn in proportion to them."""
    bounds = weights.cumsum(axis=1)
    return (rng.random(len(weights))[:, None] * bounds[:, -1:] > bounds).sum(axis=1)


def waiting_days(rng: np.random.Generator, yearly_rate: Floats) -> Ints:
    """Whole days, at least one, until an event of constant hazard."""
    years = rng.exponential(size=yearly_rate.size) / np.maximum(yearly_rate, 1e-12)
    return np.minimum(1 + years * YEAR, NEVER).astype(np.int64)
