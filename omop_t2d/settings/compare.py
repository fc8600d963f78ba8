"""Settings of the compare stage."""

from omop_t2d.settings.section import Section


class CompareSettings(Section):
    """Baselines and intervals."""
