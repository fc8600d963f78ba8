"""Settings of the outcomes stage."""

from omop_t2d.settings.section import Section


class OutcomeSettings(Section):
    """Endpoints, risk scores and Cox models."""
