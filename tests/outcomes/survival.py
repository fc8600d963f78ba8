"""Survival times with a known model."""

import numpy as np


def censored_times(rng, log_hazard, *, scale=300):
    """Whole days, so that a small `scale` gives many ties, and whether each ended in the event."""
    event_day, last_day = rng.exponential(scale / np.exp(log_hazard)), rng.exponential(scale, len(log_hazard))
    return np.ceil(np.minimum(event_day, last_day)), event_day <= last_day
