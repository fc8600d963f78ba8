"""Settings of the subtyping."""

from omop_t2d.settings.section import Section


class SubtypeSettings(Section):
    """Subtypes of cases, and the tests of them."""
