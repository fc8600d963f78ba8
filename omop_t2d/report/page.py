"""The report as one HTML page that needs no other file and no network."""

import base64
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omop_t2d.biomarkers.tables import BIOMARKER_SET
from omop_t2d.cohort.tables import COHORT_SUMMARY
from omop_t2d.report import names
from omop_t2d.report.exhibit import Exhibit, Section
from omop_t2d.report.figures import SECTIONS
from omop_t2d.report.formats import listed
from omop_t2d.report.listing import Listing
from omop_t2d.report.sections.biomarkers import variables_of
from omop_t2d.report.source import Source, Tables
from omop_t2d.report.summary import answers
from omop_t2d.report.templating import environment

PAGE, FIGURES = "report.html", "figures"


@dataclass(frozen=True)
class Shown:
    """An exhibit as it stands on the page: a figure's SVG, or a table."""

    exhibit: Exhibit
    number: int
    notes: Sequence[str]
    svg: str = ""
    table: Listing | None = None

    @property
    def image(self) -> str:
        # As an image, a figure keeps its own ids and styles, and cannot run a script.
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


@dataclass(frozen=True)
class Part:
    """A section as it stands on the page, with the reasons for whatever it lacks."""

    section: Section
    shown: Sequence[Shown]
    lacking: Sequence[str]


def render(tables: Tables, *, shareable: bool = False, notice: Sequence[str] = ()) -> str:
    """The page. Any table or column may be absent, and any count or statistic NULL.

    With `shareable` it reads no table of people, plots no person, and shows no findings, input or path. It hides
    nothing else: small counts must already be NULL. `notice` is paragraphs of plain text for the top of the page.
    """
    source = Source(tables, shareable=shareable)
    return _html(source, _parts(source), notice)


def write(tables: Tables, folder: Path, *, shareable: bool = False, notice: Sequence[str] = ()) -> list[str]:
    """Write the page of `render` into `folder`, and each figure under `figures/`. Returns the figures' names."""
    source = Source(tables, shareable=shareable)
    parts = _parts(source)
    (folder / PAGE).write_text(_html(source, parts, notice), encoding="utf-8")
    figures = {shown.exhibit.name: shown.svg for part in parts for shown in part.shown if shown.svg}
    for name, svg in figures.items():
        (folder / FIGURES).mkdir(exist_ok=True)
        (folder / FIGURES / f"{name}.svg").write_text(svg, encoding="utf-8")
    return list(figures)


def _parts(source: Source) -> list[Part]:
    """The sections, those with nothing to show last."""
    numbers, parts = Counter[str](), []
    for section in SECTIONS:
        shown, absent = [], []
        for declared in section.exhibits:
            variants = list(declared.variants(source))
            if not variants:
                absent.append(declared)
            for exhibit in variants:
                numbers[exhibit.kind] += 1
                shown.append(_build(exhibit, numbers[exhibit.kind], source))
        parts.append(Part(section, shown, _lacking(section, absent, source)))
    return sorted(parts, key=lambda part: not part.shown)


def _build(exhibit: Exhibit, number: int, source: Source) -> Shown:
    made = exhibit.build(source)
    if isinstance(made, Listing):
        return Shown(exhibit, number, made.notes, table=made)
    return Shown(exhibit, number, made.notes, svg=made.svg())


def _lacking(section: Section, absent: Sequence[Exhibit], source: Source) -> list[str]:
    is_empty = len(absent) == len(section.exhibits)
    if reason := source.why_skipped(section.stage):
        return [f"This stage was skipped. {reason}"]
    if source.stages and section.stage not in source.stages:
        if "predict" in source.stages:
            return (
                ["These results come from `omop-t2d predict`, which had nothing for this section."] if is_empty else []
            )
        if is_empty:
            return [f"These results do not include this analysis. `omop-t2d {section.stage}` makes it."]
    reasons: dict[str, list[str]] = {}
    for exhibit in absent:
        if exhibit.absent:
            reason = "the data are hidden, or were not exported" if source.shareable else exhibit.absent
            reasons.setdefault(reason, []).append(f"“{exhibit.title}”")
    lines = [f"Not shown, as {reason}: {listed(titles)}." for reason, titles in reasons.items()]
    if is_empty and not lines:
        return ["There is nothing to show here, as no table of it is among these results."]
    return lines


def _html(source: Source, parts: Sequence[Part], notice: Sequence[str]) -> str:
    stages = list(source.stages.values())
    return (
        environment()
        .get_template("report.html")
        .render(
            answers=answers(source),
            parts=parts,
            shareable=source.shareable,
            notice=notice,
            stages=stages,
            done=[stage["stage"] for stage in stages if stage["status"] != "skipped"],
            settings=source.settings,
            names=names,
            main_variables=[names.in_words(name) for name in variables_of(source)],
            supplied_cases=source.row(COHORT_SUMMARY, case_definition="cohort table"),
            saved_centres=source.row(BIOMARKER_SET, is_main=True, verdict="saved centres"),
            as_text=lambda value: json.dumps(value, ensure_ascii=False),
        )
    )
