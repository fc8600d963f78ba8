import polars as pl
import pytest

from omop_t2d.report.summary import summary_html
from tests.report.pages import Page


def said(**tables):
    return Page(summary_html({name: pl.DataFrame(rows) for name, rows in tables.items()})).text


def auroc(model, value):
    return {
        "model": model,
        "modality": "ehr",
        "metric": "auroc",
        "value": value,
        "lower": value - 0.02,
        "upper": value + 0.02,
    }


@pytest.mark.parametrize(
    ("lower", "upper", "standing"),
    [(0.01, 0.03, "ahead of"), (-0.01, 0.03, "not clearly different from"), (-0.03, -0.01, "behind")],
)
def test_the_standing_follows_the_paired_interval_against_the_best_baseline(lower, upper, standing):
    gaps = [auroc("lr", 0.2), auroc("xgb", 0) | {"lower": lower, "upper": upper}]
    text = said(model_summary=[auroc("hypergraph", 0.8), auroc("lr", 0.6), auroc("xgb", 0.79)], model_difference=gaps)
    assert f"0.800 (0.780 to 0.820) from codes alone, {standing} the best baseline (XGBoost, 0.790)" in text


@pytest.mark.parametrize(("model", "length", "leaks"), [(0.9, 0.55, False), (0.9, 0.95, True), (0.51, 0.52, False)])
def test_a_result_that_record_length_matches_is_called_out(model, length, leaks):
    text = said(model_summary=[auroc("hypergraph", model), auroc("record_length", length)])
    assert ("may be leakage" in text) == leaks
    assert ("no better than chance" in text) == (model < 0.52)


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        ("stable", "Yes. They come back"),
        ("not all distinct", "Partly."),
        ("unstable", "No. Not all of them come back"),
        ("no better than null", "Do not interpret them."),
        ("collapsed", "Do not interpret them."),
        ("no subtypes", "None. No way of dividing"),
        ("too few people", "Too few cases"),
    ],
)
def test_every_verdict_on_subtypes_is_put_in_words(verdict, words):
    text = said(subtype_verdict=[{"verdict": verdict, "subtypes": 5, "people": 900}])
    assert words in text
    assert ("into 5 subtypes." in text) == (verdict == "stable")


@pytest.mark.parametrize(
    ("alone", "added", "words"),
    [
        (["better"], ["adds"], "Yes. Alone they do better; on top of a score they add something."),
        (["no clear difference"] * 2, ["no clear gain"] * 2, "Not clearly. Alone they are not clearly different;"),
        (["worse", "no clear difference"], ["adds", "adds"], "In part. Alone they do worse in 1 of 2 comparisons;"),
        (["better", "worse", "worse"], ["no clear gain"] * 3, "Seldom. Alone they do better in 1 of 3 and worse in 2"),
    ],
)
def test_subtypes_get_no_more_credit_than_the_comparisons_give(alone, added, words):
    common = {"grouping": "hypergraph", "comparator": "score", "difference": 0.0, "headline": True}
    rows = [
        common | {"endpoint": f"event_{place}", "comparison": comparison, "verdict": verdict}
        for comparison, verdicts in {"head to head": alone, "added": added}.items()
        for place, verdict in enumerate(verdicts)
    ]
    assert words in said(concordance_difference=[*rows, rows[0] | {"headline": False, "verdict": "better"}])
