"""The answers with which the report opens, which a notebook also shows. This needs no plotting library."""

from collections.abc import Callable
from typing import NamedTuple

from omop_t2d.report.answers import study, subtypes
from omop_t2d.report.answers.answer import Answer
from omop_t2d.report.source import Source, Tables
from omop_t2d.report.templating import environment


class Question(NamedTuple):
    """A question, the section that holds the evidence, and the stage that may have been skipped."""

    text: str
    section: str
    answer: Callable[[Source], Answer | None]
    stage: str = ""


QUESTIONS = (
    Question("Who is in the study?", "cohort", study.cohort),
    Question("How well does the model predict?", "risk", study.prediction, "train"),
    Question("Which subtypes are there?", "subtypes", subtypes.hypergraph_subtypes),
    Question("Are the subtypes stable?", "subtypes", subtypes.stability),
    Question("Do the saved subtypes replicate?", "subtypes", subtypes.replication),
    Question("Do subtypes beat ordinary risk scores?", "outcomes", subtypes.usefulness, "outcomes"),
    Question("Are Ahlqvist's subtypes found?", "biomarkers", subtypes.ahlqvist_subtypes, "biomarkers"),
    Question("Do Ahlqvist's subtypes appear in random data?", "virtual", subtypes.virtual_subtypes),
    Question("What do the genetic scores rest on?", "genetics", study.genotypes, "genotypes"),
)


def answers(source: Source) -> list[tuple[Question, Answer]]:
    """Each question that the results answer, or that was skipped for a reason."""
    found = []
    for question in QUESTIONS:
        if answer := question.answer(source):
            found.append((question, answer))
        elif reason := source.why_skipped(question.stage):
            found.append((question, Answer("These data cannot tell.", [reason], "skipped")))
    return found


def summary_html(tables: Tables) -> str:
    """The answers as a piece of HTML that brings its own style and leaves the page around it alone."""
    return environment().get_template("summary.html").render(answers=answers(Source(tables)))
