"""The Jinja environment, in which every value is escaped."""

import re
from functools import cache

from jinja2 import ChainableUndefined, Environment, PackageLoader
from markupsafe import Markup, escape

from omop_t2d.report.formats import listed
from omop_t2d.report.listing import verdict


class _NotRecorded(ChainableUndefined):
    """A setting that the manifest lacks, as it may in results from another release."""

    def __str__(self) -> str:
        return "(not recorded)"


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("omop_t2d.report"),
        autoescape=True,
        undefined=_NotRecorded,
        finalize=lambda value: f"{value:g}" if isinstance(value, float) else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"prose": _prose, "verdict": verdict, "listed": listed}
    return templates


def _prose(text: str) -> Markup:
    """Escaped text, in which what stands in backticks is code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
