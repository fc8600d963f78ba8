"""Settings of the export."""

from omop_t2d.settings.section import Section


class ExportSettings(Section):
    """What may leave the secure environment."""
