"""How a SNP is written must not change its calls, and a SNP that cannot be used has its reason."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omop_t2d.errors import DataError
from omop_t2d.genetics import tables
from omop_t2d.genetics.panel import packaged_panel
from tests.genetics.filesets import (
    MULTIALLELIC_WRITERS,
    WRITERS,
    Row,
    called,
    copies,
    panel_rows,
    run,
    write_bed,
    write_table,
    write_vcf,
)


def swapped(row):
    return row._replace(alleles=row.alleles[::-1], calls=np.where(row.calls < 0, -1, 1 - row.calls))


def padded(row, before, after):
    return row._replace(position=row.position - len(before), alleles=tuple(before + a + after for a in row.alleles))


def split(row):
    """As bcftools splits a site: in each row, any other ALT becomes REF."""
    return [
        row._replace(alleles=(row.alleles[0], alt), calls=np.where(row.calls < 0, -1, row.calls == number))
        for number, alt in enumerate(row.alleles[1:], 1)
    ]


def fates(results):
    return dict(results.read(tables.PANEL_SNP, "rsid", "fate").rows())


def one_snp(folder, risk, other):
    columns = {"rsid": ["rs1"], "chrom": ["1"], "pos": [100], "risk_allele": [risk], "other_allele": [other]}
    return write_table(folder / "panel.tsv", **columns, beta=[0.1])


bases = st.text("ACGT", max_size=4)
spellings = st.lists(st.tuples(st.booleans(), bases, bases), min_size=12, max_size=12)


@given(st.sampled_from(WRITERS), spellings, st.sampled_from(["", "chr"]), st.permutations(range(9)), st.integers(0, 99))
def test_spelling_and_sample_order_change_nothing(tmp_path_factory, write, spelled, prefix, order, seed):
    rows, truth = panel_rows(9, seed=seed, missing=0.05)
    rows = [
        padded(swapped(row) if swap else row, before, after)
        for row, (swap, before, after) in zip(rows, spelled, strict=True)
    ]
    rows = [row._replace(chrom=prefix + row.chrom, calls=row.calls[order]) for row in rows]
    path = write(tmp_path_factory.mktemp("spelled") / "calls", rows, np.array(order) + 1)
    assert called(run(path, genetics={"min_call_rate": 0})) == truth


@pytest.mark.parametrize("alleles", [("T", "G", "C"), ("T", "C", "G"), ("G", "C", "T"), ("TATG", "T", "CATG")])
@pytest.mark.parametrize(("risk", "other"), [("T", "C"), ("C", "T")])
def test_joint_and_split_multiallelic_rows_give_the_true_counts(tmp_path, alleles, risk, other):
    row = Row("1", 100, alleles, np.random.default_rng(0).integers(0, 3, (60, 2)))
    truth = {"rs1": copies(row, risk + alleles[0][1:]).tolist()}
    panel = one_snp(tmp_path, risk, other)
    paths = [write(tmp_path / write.__name__, [row]) for write in MULTIALLELIC_WRITERS]
    paths += [write_bed(tmp_path / "split", split(row)), write_vcf(tmp_path / "reversed", split(row)[::-1])]
    for path in paths:
        assert called(run(path, panel=panel)) == truth, path.name
    with pytest.raises(DataError, match="1 multiallelic"):
        run(paths[0], panel=panel, protocol="paper")
    with pytest.raises(DataError, match="1 multiallelic"):
        run(paths[-1], panel=panel, protocol="paper")


def test_an_unrelated_row_at_the_same_position_is_not_subtracted(tmp_path):
    rng = np.random.default_rng(0)
    rows = [Row("1", 100, alleles, rng.integers(0, 2, (60, 2))) for alleles in [("TA", "T"), ("T", "C")]]
    results = run(write_bed(tmp_path / "calls", rows), panel=one_snp(tmp_path, "T", "C"))
    assert called(results) == {"rs1": copies(rows[1], "T").tolist()}


@pytest.mark.parametrize(("write", "blank"), [(write_bed, "0"), (write_vcf, ".")])
@pytest.mark.parametrize(("risk", "other", "count"), [("T", "C", 2), ("C", "T", 0)])
def test_a_site_with_one_allele_is_called_and_has_no_standardised_score(tmp_path, write, blank, risk, other, count):
    path = write(tmp_path / "calls", [Row("1", 100, ("T", blank), np.zeros((3, 2), int))])
    results = run(path, panel=one_snp(tmp_path, risk, other))
    assert called(results) == {"rs1": [count] * 3}
    assert results.read(tables.GENETIC_SCORE)["standardized"].null_count() == 3


def test_every_snp_gets_its_fate(tmp_path):
    panel = packaged_panel()
    snps = panel.filter(risk_allele="A", other_allele="G").head(7).rows(named=True)
    snps.append(panel.filter(risk_allele="A", other_allele="T").row(0, named=True))
    rng = np.random.default_rng(0)
    rows = [Row(str(snp["chrom"]), snp["pos_grch38"], ("G", "A"), rng.integers(0, 2, (40, 2))) for snp in snps]
    rows[1] = rows[1]._replace(alleles=("G", "T"))
    rows[2] = rows[2]._replace(alleles=("C", "T"))
    rows[3].calls[:10] = -1
    rows[7] = rows[7]._replace(alleles=("T", "A"))
    written = [*rows[:6], rows[7], rows[4]._replace(calls=1 - rows[4].calls), swapped(rows[5])]
    results = run(write_bed(tmp_path / "calls", written))
    assert [fates(results)[snp["rsid"]] for snp in snps] == [
        *("matched", "allele mismatch", "opposite strand", "poorly called"),
        *("duplicate", "matched", "absent", "matched"),
    ]
    assert called(results) == {snps[i]["rsid"]: copies(rows[i], "A").tolist() for i in (0, 5, 7)}
    stored = results.read(tables.PANEL_SNP)
    assert stored.height == 1289
    assert stored.filter(rsid=snps[3]["rsid"])["call_rate"].item() == 0.75
    assert stored.filter(rsid=snps[0]["rsid"])["frequency"].item() == rows[0].calls.mean()
    assert stored.filter(rsid=snps[6]["rsid"])["call_rate"].item() is None
    assert stored["palindromic"].sum() == 203


@pytest.mark.parametrize("build", ["GRCh37", "GRCh38"])
def test_the_build_is_found_from_the_whole_panel(tmp_path, build):
    rows, truth = panel_rows(4, 1289, build=f"pos_{build.lower()}")
    results = run(write_bed(tmp_path / "calls", rows))
    assert results.read(tables.GENOTYPE_SUMMARY)["build"].item() == build
    assert called(results) == truth
    assert not results.read(tables.GENETIC_COVERAGE)["low_coverage"].any()


def test_mixed_builds_stop_unless_the_build_is_set(tmp_path):
    rows, truth = panel_rows()
    path = write_bed(tmp_path / "calls", rows + panel_rows(seed=1, build="pos_grch37")[0])
    with pytest.raises(DataError, match=r"build .* is not clear"):
        run(path)
    assert called(run(path, genetics={"build": "GRCh38"})) == truth


def test_chance_matches_in_another_build_stop(tmp_path):
    rows = panel_rows(4, 60)[0]
    rows = rows[:3] + [row._replace(alleles=("A", "ACC")) for row in rows[3:]]
    with pytest.raises(DataError, match="Only 3 SNPs of the panel fit"):
        run(write_bed(tmp_path / "calls", rows))


@pytest.mark.parametrize("protocol", ["recommended", "paper"])
def test_a_missing_call_counts_as_the_protocol_says_and_an_absent_site_as_nothing(tmp_path, protocol):
    rows, truth = panel_rows(200, missing=0.03)
    expected = np.zeros(200)
    for rsid, beta in packaged_panel().filter(pl.col("rsid").is_in(list(truth))).select("rsid", "beta").rows():
        counts = np.array(truth[rsid])
        expected += beta * np.where(counts < 0, counts[counts >= 0].mean() if protocol == "recommended" else 0, counts)
    scores = run(write_bed(tmp_path / "calls", rows), protocol=protocol).read(tables.GENETIC_SCORE)
    np.testing.assert_allclose(scores.filter(cluster="total")["raw"], expected)
