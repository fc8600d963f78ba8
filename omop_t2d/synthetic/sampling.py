"""Random draws that the generators share."""

import numpy as np
from numpy.typing import NDArray

NO_SUBTYPE = -1


def zipf_weights(count: int, *, offset: float = 10) -> NDArray[np.float64]:
    """Probabilities that fall with rank as code frequencies do; `offset` flattens the head.

    >>> zipf_weights(2, offset=1).round(2)
    array([0.67, 0.33])
    """
    weights = 1 / (np.arange(count) + offset)
    return weights / weights.sum()


def draw_from_groups(
    rng: np.random.Generator, members: NDArray[np.int64], groups: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each of `groups`, one entry from that row of `members`, the first columns being the likeliest."""
    size = members.shape[1]
    return members[groups, rng.choice(size, groups.size, p=zipf_weights(size))]
