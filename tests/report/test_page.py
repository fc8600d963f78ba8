import json
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from omop_t2d import Study
from omop_t2d.errors import UsageError
from omop_t2d.report import page
from omop_t2d.report.figures import figure, figure_names
from omop_t2d.report.summary import summary_html
from tests.report.pages import Page, only

HOSTILE = '<script>alert("x")</script> $x$ =1+1'


@pytest.fixture(scope="module")
def report(finished_study):
    return Page((finished_study.out / "report.html").read_text(encoding="utf-8"))


def test_every_figure_and_table_of_both_papers_is_there(report):
    zhang = [f"Zhang, {name}" for name in ("Table 1", "Table 2", "Table 3", "Figure 1")]
    aoki = [f"Aoki, {name}" for name in (*(f"Fig {n}" for n in range(1, 10)), "S1 Fig", "S2 and S3", "S4", "S1 Table")]
    assert [name for name in zhang + aoki if name not in report.text] == []
    assert report.text.index("Not for sharing") < report.text.index("Who is in the study?")


def test_the_figures_on_the_page_are_the_saved_files(report, finished_study, tables):
    saved = {path.stem: path.read_text(encoding="utf-8") for path in (finished_study.out / "figures").iterdir()}
    assert saved == report.figures
    assert list(figure_names(tables)) == list(report.figures)


def test_the_answers_agree_with_the_tables_of_people(report, tables):
    cases = tables["study_member"]["is_case"].sum()
    assert f"{cases:,} cases of type 2 diabetes, matched to {len(tables['study_member']) - cases:,}" in report.text
    assert f"among them {len(tables['person_status'].filter(status='case')):,} cases" in report.text
    tested = (
        tables["prediction"].filter(model="hypergraph", modality="ehr+gene").join(tables["study_member"], "person_id")
    )
    case, control = (tested.filter(split="test", is_case=arm)["probability"].to_numpy() for arm in (True, False))
    auroc = (np.sign(case[:, None] - control).mean() + 1) / 2
    assert f"reaches an AUROC of {auroc:.3f}" in report.text


def test_a_forest_plot_prints_the_stored_ratios(report, tables):
    rows = tables["hazard_ratio"].filter(endpoint="mace", grouping="hypergraph", status="estimated")
    expected = {"{hazard_ratio:.2f} ({lower:.2f} to {upper:.2f})".format(**row) for row in rows.iter_rows(named=True)}
    assert expected
    assert expected <= set(report.labels("hazard_ratios_mace"))


def test_the_methods_give_the_settings_used(report, tables):
    assert "(not recorded)" not in report.text
    assert "at most 20 epochs" in report.text
    changed = pl.col("settings").str.replace('"controls": 2', '"controls": 7', literal=True)
    text = Page(page.render({"manifest": tables["manifest"].with_columns(changed)})).text
    assert "at most 7 controls" in text


def test_the_same_results_give_the_same_figure_whatever_the_users_style(report, tables):
    with mpl.rc_context({"font.size": 30, "axes.grid": True, "text.usetex": True, "xtick.labelsize": 20}):
        for name in ("balance", "biomarker_3d", "kaplan_meier_mace"):
            assert figure(tables, name)._repr_svg_() == report.figures[name]
        assert mpl.rcParams["font.size"] == 30


def test_a_figure_saves_in_other_formats_and_a_wrong_name_lists_the_right_ones(tables, tmp_path):
    figure(tables, "balance").savefig(tmp_path / "balance.pdf")
    assert (tmp_path / "balance.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(UsageError, match="cohort_flow, balance"):
        figure(tables, "balanse")


def test_users_text_stays_text(tables):
    named = only(tables, "subtype_(code|verdict|summary)|code_cluster")
    named = {name: rows.with_columns(concept_name=pl.lit(HOSTILE)) for name, rows in named.items()}
    named["driver"] = tables["driver"].with_columns(name=pl.lit("$x$ \x00 <b> 糖尿病"), rsid=pl.lit(None, pl.String))
    named["manifest"] = tables["manifest"].with_columns(
        findings=pl.lit([HOSTILE, f"`{HOSTILE}`"]), inputs=pl.lit(json.dumps({"cdm": HOSTILE}))
    )
    found = Page(page.render(named, notice=[HOSTILE]))
    assert "script" not in found.tags
    assert HOSTILE in found.text
    assert HOSTILE in found.labels("subtype_codes")
    assert "$x$   <b> 糖尿病" in found.labels("drivers")
    assert "script" not in Page(summary_html(named)).tags


def test_an_endpoint_named_by_a_user_is_not_a_path(tables, tmp_path):
    ratios = tables["hazard_ratio"].filter(endpoint="mace").with_columns(endpoint=pl.lit("../a b/$x$"))
    assert page.write({"hazard_ratio": ratios}, tmp_path) == ["hazard_ratios_1"]
    assert "Hazard ratios: ../a b/$x$" in Page((tmp_path / "report.html").read_text(encoding="utf-8")).text


def test_empty_sections_say_why(tables):
    skipped = (
        tables["manifest"].filter(stage="train").with_columns(status=pl.lit("skipped"), findings=["Skipped. Too few."])
    )
    text = Page(page.render({"manifest": skipped})).text
    assert "This stage was skipped. Too few." in text
    assert "These results do not include this analysis. omop-t2d biomarkers makes it." in text


def test_a_folder_without_results_is_refused_and_left_alone(tmp_path):
    with pytest.raises(UsageError, match="no results"):
        Study(tmp_path / "nothing", echo=None).report()
    assert not (tmp_path / "nothing").exists()


def test_the_page_does_not_grow_with_people_or_codes(finished_study, tables):
    """Two figures have a mark for each row of a table. Give them 42,256, beside all the others."""
    noise = np.random.default_rng(0).normal(size=(2, 42_256))
    subtyped = (
        tables["biomarker_subtype"].filter(variable_set="ahlqvist").select("person_id", "variable_set", "subtype")
    )
    people = tables["biomarker_baseline"].join(subtyped, "person_id").sample(42_256, with_replacement=True, seed=0)
    people = people.with_columns(cs.float() * np.exp(0.05 * noise[0]), person_id=pl.int_range(pl.len()))
    codes = tables["code_cluster"].sample(42_256, with_replacement=True, seed=0).with_columns(x=noise[0], y=noise[1])
    added = page.render({"biomarker_baseline": people, "biomarker_subtype": people, "code_cluster": codes})
    assert set(Page(added).figures) == {"biomarker_3d", "code_map"}
    assert (finished_study.out / "report.html").stat().st_size + len(added) < 10_000_000


def test_the_summary_loads_no_plotting_library():
    code = "import sys, omop_t2d.report.summary as s; s.summary_html({}); sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
