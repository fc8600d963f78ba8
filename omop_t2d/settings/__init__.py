"""Every setting of a study. A protocol is only a named set of their values."""

from omop_t2d.settings.resources import Resources
from omop_t2d.settings.study import Settings

__all__ = ["Resources", "Settings"]
