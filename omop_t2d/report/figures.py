"""The report's sections in order, and its figures one at a time."""

from matplotlib.figure import Figure

from omop_t2d.errors import UsageError
from omop_t2d.report.exhibit import Exhibit
from omop_t2d.report.sections import (
    audit,
    biomarker_checks,
    biomarkers,
    cohort,
    genetics,
    outcomes,
    risk,
    subtypes,
    virtual,
)
from omop_t2d.report.source import Source, Tables

SECTIONS = tuple(
    module.SECTION
    for module in (cohort, risk, subtypes, genetics, biomarkers, biomarker_checks, virtual, outcomes, audit)
)


def figure_names(tables: Tables) -> dict[str, str]:
    """The title of each figure that the results support, by name. Nothing is drawn."""
    return {name: exhibit.title for name, exhibit in _figures(Source(tables)).items()}


def figure(tables: Tables, name: str) -> Figure:
    """A figure of the report. It shows inline in Jupyter, and `savefig` writes it in any format."""
    source = Source(tables)
    found = _figures(source, name).get(name)
    if found is None:
        raise UsageError(f"These results have no figure {name!r}. They have: {', '.join(_figures(source)) or 'none'}.")
    chart = found.build(source)
    assert isinstance(chart, Figure)
    return chart


def _figures(source: Source, wanted: str | None = None) -> dict[str, Exhibit]:
    declared = [exhibit for section in SECTIONS for exhibit in section.exhibits if exhibit.kind == "Figure"]
    likely = [exhibit for exhibit in declared if wanted is None or wanted.startswith(exhibit.name)]
    return {variant.name: variant for exhibit in likely for variant in exhibit.variants(source)}
