"""Settings of the biomarkers and simulate stages."""

from omop_t2d.settings.section import Section


class BiomarkerSettings(Section):
    """Ahlqvist subtypes."""


class SimulationSettings(Section):
    """Virtual patients."""
