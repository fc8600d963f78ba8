import numpy as np
import polars as pl
import pytest
from scipy.stats.contingency import association, chi2_contingency

from omop_t2d.outcomes.overlap import overlap
from omop_t2d.outcomes.tables import SUBTYPE_OVERLAP, SUBTYPE_OVERLAP_SUMMARY

AHLQVIST = np.random.default_rng(0).integers(0, 4, 800)


def tables(hypergraph):
    names = np.array(["SIDD", "SIRD", "MOD", "MARD"])[AHLQVIST]
    both = pl.DataFrame({"variable_set": "ahlqvist", "hypergraph_subtype": hypergraph, "ahlqvist_subtype": names})
    found = overlap(both, seed=0)
    return found[SUBTYPE_OVERLAP], found[SUBTYPE_OVERLAP_SUMMARY].row(0, named=True)


def test_the_same_groups_under_other_names():
    cells, summary = tables(4 - AHLQVIST)
    assert (summary["verdict"], summary["adjusted_rand"]) == ("much the same", 1)
    assert (len(cells), cells["people"].sum()) == (16, 800)
    assert cells.filter(hypergraph_subtype="4", ahlqvist_subtype="SIDD")["share"].item() == 1


def test_unrelated_groups_agree_with_scipy():
    cells, summary = tables(np.random.default_rng(1).integers(1, 6, 800))
    counts = cells["people"].to_numpy().reshape(5, 4)
    assert summary["verdict"] == "no clear relation"
    assert summary["cramers_v"] == pytest.approx(association(counts))
    assert summary["p_value"] == pytest.approx(chi2_contingency(counts).pvalue, abs=0.04)


def test_one_hypergraph_subtype_has_nothing_to_compare():
    assert tables(np.ones(800, int))[1]["verdict"] == "no variation"
