import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omop_t2d.biomarkers.homa2 import HORMONE_COLUMN, homa2


@pytest.mark.parametrize("hormone", HORMONE_COLUMN)
def test_median_error_against_the_oxford_calculator_is_under_a_fifth_of_a_percent(test_data, hormone):
    oxford = pl.read_csv(test_data / f"homa2/calculator_{hormone}.csv", infer_schema_length=None)
    b, ir = homa2(oxford["glucose_mmol_l"], oxford[HORMONE_COLUMN[hormone]], hormone=hormone)
    for found, expected in ((b, oxford["homa2_b"]), (ir, oxford["homa2_ir"])):
        error = np.abs(found / expected.to_numpy() - 1)
        assert np.isnan(error).mean() < 0.01
        assert np.nanmedian(error) < 0.002


@pytest.mark.parametrize(
    ("hormone", "inside", "outside"),
    [
        ("insulin", [(3, 20), (25, 400)], [(2.99, 50), (25.01, 50), (7, 19.9), (7, 400.1), (0, 0), (np.nan, 50)]),
        ("c_peptide", [(3, 0.2), (25, 3.5)], [(7, 0.19), (7, 3.51), (7, -1)]),
    ],
)
def test_there_is_a_value_just_within_the_range(hormone, inside, outside):
    assert (np.array(homa2(*np.transpose(inside), hormone=hormone)) > 0).all()
    assert np.isnan(homa2(*np.transpose(outside), hormone=hormone)).all()


@given(st.floats(3, 24), st.floats(20, 390))
def test_resistance_rises_with_both_and_secretion_only_with_insulin(glucose, insulin):
    b, ir = homa2([glucose, glucose + 1, glucose], [insulin, insulin, insulin + 10])
    assert b[1] < b[0] < b[2]
    assert ir[0] < min(ir[1:])
