"""Settings for reading files."""

from omop_t2d.settings.section import Section


class FileSettings(Section):
    """How text files spell their values, where the files cannot tell."""
