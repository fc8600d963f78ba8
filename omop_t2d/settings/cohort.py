"""Settings of the cohort stage."""

from omop_t2d.settings.section import Section


class PhenotypeSettings(Section):
    """Who is a case, and who may be a control."""


class MatchingSettings(Section):
    """Who enters the matched study."""


class FeatureSettings(Section):
    """Which codes the model sees."""
