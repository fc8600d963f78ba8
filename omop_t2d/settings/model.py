"""Settings of the risk model."""

from omop_t2d.settings.section import Section


class ModelSettings(Section):
    """The hypergraph model and its training."""
