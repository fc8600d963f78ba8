import numpy as np
import pytest

from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.synthetic.genotypes import SUBTYPE_CLUSTERS, draw_populations, panel_counts

PEOPLE = 3000
NOBODY = np.zeros(PEOPLE, dtype=np.int64)


def test_without_structure_counts_follow_the_panel_in_hardy_weinberg_proportions():
    panel = packaged_panel()
    counts = np.ma.masked_less(panel_counts(panel, NOBODY, NOBODY - 1, draw_populations(PEOPLE), fst=0), 0)
    frequency = panel["risk_allele_frequency"].to_numpy()
    assert np.abs(counts.mean(axis=0) / 2 - frequency).max() < 0.03
    assert np.abs((counts == 1).mean(axis=0) - 2 * frequency * (1 - frequency)).max() < 0.04
    assert counts.mask.mean() == pytest.approx(0.002, rel=0.1)


@pytest.mark.parametrize("fst", [0.02, 0.2])
def test_populations_lie_as_far_apart_as_asked(fst):
    populations = draw_populations(PEOPLE)
    counts = panel_counts(packaged_panel(), NOBODY, NOBODY - 1, populations, fst=fst, missing=0)
    p, q = (counts[populations == population].mean(axis=0) / 2 for population in (0, 1))
    hudson = ((p - q) ** 2).sum() / (p * (1 - q) + q * (1 - p)).sum()
    assert hudson == pytest.approx(fst, rel=0.15)


def test_each_subtype_scores_highest_in_its_own_cluster():
    panel, subtypes = packaged_panel(), np.arange(PEOPLE) % 5
    counts = panel_counts(panel, NOBODY + 1, subtypes, NOBODY, missing=0)
    for subtype, cluster in enumerate(SUBTYPE_CLUSTERS):
        score = counts @ (panel["beta"] * (panel["cluster"] == cluster)).to_numpy()
        assert score[subtypes == subtype].mean() - score[subtypes != subtype].mean() > 0.1 * score.std()
