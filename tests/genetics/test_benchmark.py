import shutil

import pytest

from benchmarks.genotype_scoring import compare


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_the_benchmark_gives_plink2s_scores_with_missing_calls(tmp_path):
    *_, largest_gap = compare(tmp_path, 1_500, 101, repeats=1)
    assert largest_gap < 1e-4  # plink2 prints six digits of a total near 40.
