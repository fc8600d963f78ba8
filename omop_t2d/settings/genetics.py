"""Settings of the genotypes stage."""

from omop_t2d.settings.section import Section


class GeneticsSettings(Section):
    """Genotype calls and genetic scores."""
