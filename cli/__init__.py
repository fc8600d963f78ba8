"""The `omop-t2d` command. It parses, calls `Study` and prints."""

from . import analysis, inspection, outputs  # noqa: F401 - importing them adds their commands
from .group import main

__all__ = ["main"]
