import random
import re

import polars as pl
import polars.selectors as cs
import pytest

from omop_t2d.report import page
from omop_t2d.report.figures import SECTIONS
from omop_t2d.report.source import Source
from omop_t2d.report.summary import answers
from tests.report.pages import Page, only


class Watched(dict):
    def __init__(self, tables):
        super().__init__(tables)
        self.asked = set()

    def get(self, name):
        self.asked.add(name)
        return super().get(name)


def test_no_table_of_people_is_read_and_nothing_private_is_shown(tables, finished_study):
    watched = Watched(tables | {"manifest": tables["manifest"].with_columns(findings=["A private finding."])})
    found = Page(page.render(watched, shareable=True, notice=["Counts are rounded."]))
    of_people = {name for name, rows in tables.items() if {"person_id", "subject_id"} & set(rows.columns)}
    assert "biomarker_ellipse" in watched.asked
    assert not watched.asked & of_people
    assert "biomarker_densities" in found.figures
    assert "biomarker_3d" not in found.figures
    assert "Counts are rounded." in found.text
    for private in ("A private finding.", str(finished_study.out), "Not for sharing"):
        assert private not in found.text


def test_a_hidden_count_reads_hidden_and_is_not_worked_out(tables):
    cohort = only(tables, "attrition|baseline$")
    cohort["attrition"] = cohort["attrition"].with_columns(excluded_subjects=None)
    cohort["baseline"] = cohort["baseline"].with_columns(positive=None)
    found = Page(page.render(cohort, shareable=True))
    assert {label for label in found.labels("cohort_flow") if label.startswith("Left")} == {"Left out: hidden"}
    assert "Femalehidden (" in found.text


def damaged(rows, draw):
    """The rows with some columns gone, some values NULL and some rows left out."""
    share = draw.choice([0.1, 0.5, 1])
    for name in rows.select(cs.numeric() | cs.boolean()).columns:
        if draw.random() < 0.3:
            kept = pl.Series([draw.random() >= share for _ in range(len(rows))], dtype=pl.Boolean)
            rows = rows.with_columns(pl.when(kept).then(name))
    rows = rows.drop([name for name in rows.columns if draw.random() < 0.05][: rows.width - 1])
    return draw.choice([rows, rows, rows.head(1), rows.sample(fraction=0.5, seed=0) if len(rows) else rows])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_any_table_column_row_or_value_may_be_missing(tables, seed):
    draw = random.Random(seed)
    left = {name: damaged(rows, draw) for name, rows in tables.items() if draw.random() < 0.9}
    found = Page(page.render(left, shareable=seed > 0))
    text = " ".join([found.text, *(label or "" for name in found.figures for label in found.labels(name))])
    assert len(found.figures) > 5
    assert re.findall(r".{30}\b(?:None(?! of|\. No way)|nan|inf)\b", text) == []


def test_with_no_table_at_all_every_section_says_so():
    source = Source({}, shareable=True)
    assert answers(source) == []
    assert page.render({}, shareable=True).count('<p class="lacking">') >= len(SECTIONS)


def test_the_arms_are_not_called_balanced_while_a_difference_is_hidden(tables):
    def verdict(*gaps):
        balance = pl.DataFrame({"covariate": ["age", "smoker"], "smd_after": gaps})
        ((_, answer),) = answers(Source({"attrition": tables["attrition"], "balance": balance}, shareable=True))
        return answer.verdict

    assert [verdict(0.01, 0.02), verdict(0.01, None), verdict(-0.2, None)] == ["balanced", "", "not balanced"]
