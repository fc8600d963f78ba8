"""The docs say what the code does."""

import re
import runpy
from pathlib import Path

import pytest

from docs.reference import PAGES
from omop_t2d import Study
from omop_t2d.cli import main
from omop_t2d.settings.choices import read_choices

ROOT = Path(__file__).parents[1]
DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(block, id=f"{path.name}-{number}")
        for path in DOCUMENTS
        for number, block in enumerate(pattern.findall(path.read_text(encoding="utf-8")))
    ]


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "Run `make docs`."


@pytest.mark.parametrize("sql", blocks("sql"))
def test_each_query_returns_rows(finished_study, sql):
    assert finished_study.query(sql).height


@pytest.mark.parametrize("toml", blocks("toml"))
def test_each_study_file_is_accepted(tmp_path, toml):
    (tmp_path / "study.toml").write_text(toml, encoding="utf-8")
    assert read_choices(tmp_path / "study.toml")
    assert Study(tmp_path, config=tmp_path / "study.toml").sql(step="concept_set")


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: path.name)
def test_links_commands_and_options_exist(path):
    text = path.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (path.parent / target).exists(), target
    for command, rest in re.findall(r"(?:^|`)omop-t2d ([a-z]+)([^`\n#|>]*)", text, re.MULTILINE):
        options = {
            name for parameter in main.commands[command].params for name in parameter.opts + parameter.secondary_opts
        }
        assert set(re.findall(r"--[a-z-]+", rest)) <= options | {"--help"}, command


def test_the_worked_study_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = runpy.run_path(str(ROOT / "examples/worked_study.py"))
    assert "subtypes" in made["study"]._repr_html_()
    assert (tmp_path / "worked-study/results/export/report.html").is_file()
    assert made["elsewhere"].table("subtype").height
