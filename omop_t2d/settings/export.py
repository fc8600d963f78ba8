"""Settings of the export."""

from omop_t2d.settings.section import Section, setting


class ExportSettings(Section):
    """What may leave the secure environment."""

    min_cell: int = setting(
        20,
        "No count of people from 1 to this is shown. Larger counts are rounded to the next multiple of 5 above it.",
        ge=1,
        le=10_000,
    )
