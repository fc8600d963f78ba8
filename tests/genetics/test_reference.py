"""Against plink2's results and public files."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.errors import DataError
from omop_t2d.genetics import tables
from omop_t2d.genetics.extraction import read_counts
from omop_t2d.genetics.files import open_filesets
from omop_t2d.genetics.matching import MATCHED, Match, Source
from omop_t2d.genetics.readers import vcf
from omop_t2d.genetics.readers.fileset import Search
from omop_t2d.genetics.samples import Samples
from omop_t2d.settings import Settings
from tests.genetics.filesets import called, run


@pytest.fixture(scope="module")
def genomes(test_data):
    return test_data / "genetics/1000g_t2d27_grch38"


@pytest.fixture(scope="module")
def from_bed(genomes):
    return run(genomes / "kg.bed")


def every_call(path):
    """The copies of the last allele at every site of a file."""
    filesets = open_filesets(path, Settings.of())
    samples = Samples.of(filesets)
    sites = sorted(filesets[0].sites(Search(frozenset(), spread=10_000)))
    matches = [Match(MATCHED, [Source(0, site, len(site.alleles) - 1)]) for site in sites]
    return sites, read_counts(filesets, samples, matches)[0]


@pytest.mark.parametrize("name", ["kg.pgen", "kg.bgen", "kg.vcf.gz", "kg", "."])
def test_every_format_gives_the_same_calls_and_scores(genomes, from_bed, name):
    results = run(genomes / name)
    assert called(results) == called(from_bed)
    assert_frame_equal(results.read(tables.GENETIC_SCORE), from_bed.read(tables.GENETIC_SCORE))


def test_a_large_vcf_is_read_through_its_index(genomes, from_bed, monkeypatch):
    monkeypatch.setattr(vcf, "SCAN_BYTES", 0)
    results = run(genomes / "kg.vcf.gz")
    assert called(results) == called(from_bed)
    assert results.read(tables.GENOTYPE_SUMMARY)["components"][0] >= 3


@pytest.mark.parametrize("protocol", ["recommended", "paper"])
def test_scores_equal_plink2s(genomes, protocol):
    scores = run(genomes / "kg.bed", protocol=protocol).read(tables.GENETIC_SCORE)
    ours = scores.with_columns(pl.col("cluster").str.replace_all("[ /]", "_") + "_SUM")
    ours = ours.pivot("cluster", index="person_id", values="raw")
    theirs = pl.read_csv(genomes / "expected_plink2.sscore", separator="\t").rename({"#IID": "person_id"})
    assert_frame_equal(ours, theirs, check_column_order=False, abs_tol=1e-5, rel_tol=0)
    moments = scores.group_by("cluster").agg(mean=pl.mean("standardized"), sd=pl.std("standardized", ddof=0))
    np.testing.assert_allclose(moments.select("mean", "sd"), [[0, 1]] * 7, atol=1e-9)


def test_low_coverage_is_stated(from_bed):
    coverage = from_bed.read(tables.GENETIC_COVERAGE)
    assert coverage.filter(cluster="total").select("panel_snps", "usable_snps").row(0) == (1289, 27)
    assert coverage.filter(usable_snps=0)["cluster"].to_list() == ["Beta cell +PI", "Beta cell -PI"]
    assert from_bed.read(tables.GENETIC_SCORE)["low_coverage"].all()
    assert "Low coverage" in from_bed.findings
    assert "chromosome 1, 3, 5" in from_bed.findings


def test_adjustment_removes_variance_between_populations_and_keeps_that_within(genomes, from_bed):
    populations = pl.read_csv(genomes / "populations.tsv", separator="\t").rename({"research_id": "person_id"})
    scores = from_bed.read(tables.GENETIC_SCORE).join(populations, on="person_id")
    scores = scores.join(from_bed.read(tables.GENETIC_SCORE_SCALE), on="cluster")
    before, after = pl.col("raw"), pl.col("adjusted") * pl.col("residual_sd")
    means = scores.with_columns(
        before=before.mean().over("cluster", "superpopulation"), after=after.mean().over("cluster", "superpopulation")
    )
    shares = means.group_by("cluster").agg(
        removed=1 - pl.var("after") / pl.var("before"),
        kept=(after - pl.col("after")).var() / (before - pl.col("before")).var(),
    )
    assert shares["removed"].min() >= 0.8
    assert shares["kept"].min() >= 0.9


def test_grch37_is_recognised_and_linkage_is_not_taken_for_ancestry(test_data):
    results = run(test_data / "genetics/1000g_eur_chr22_grch37")
    summary = results.read(tables.GENOTYPE_SUMMARY).row(0, named=True)
    assert (summary["build"], summary["matches_grch37"], summary["matches_grch38"]) == ("GRCh37", 4, 0)
    assert summary["components"] <= 2


def test_every_valid_vcf_is_read(test_data):
    paths = sorted((test_data / "genetics/hts_specs_valid").glob("*.vcf"))
    assert len(paths) > 20
    for path in paths:
        with pytest.raises(DataError, match=r"No SNP of the panel|has no samples") as refusal:
            run(path)
        if "no samples" not in str(refusal.value):
            assert set(every_call(path)[1].ravel()) <= {-1, 0, 1, 2}


@pytest.mark.parametrize("kind", ["phased", "unphased", "missing"])
def test_plink2s_bgen_equals_the_vcf_on_the_autosomes(test_data, kind):
    folder = test_data / "genetics/tiny1000g"
    expected = {site[:3]: counts for site, counts in zip(*every_call(folder / "tiny1000G.vcf.gz"), strict=True)}
    sites, calls = every_call(folder / kind)
    assert (calls < 0).mean() == pytest.approx(0.3 if kind == "missing" else 0, abs=0.01)
    for (chrom, position, alleles, _), counts in zip(sites, calls, strict=True):
        if chrom.isdigit():  # plink2 writes ALT first.
            assert np.array_equal(2 - counts[counts >= 0], expected[chrom, position, alleles[::-1]][counts >= 0])


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_a_pgs_catalog_score_equals_plink2s(test_data, tmp_path):
    fileset = test_data / "genetics/1000g_eur_chr22_grch37/1000G_eur_chr22"
    scoring_file = test_data / "genetics/pgs_catalog/PGS001229_22.txt"
    results = run(fileset, panel=scoring_file)
    weights = pl.read_csv(scoring_file, separator="\t", comment_prefix="#")
    variants = pl.read_csv(f"{fileset}.bim", separator="\t", has_header=False, new_columns=list("cidpab"))
    weights.join(variants, left_on="chr_position", right_on="p").select(
        "i", "effect_allele", "effect_weight"
    ).write_csv(tmp_path / "weights", separator="\t", include_header=False)
    command = ["plink2", "--bfile", fileset, "--score", "weights", "cols=scoresums", "--threads", "1"]
    subprocess.run([*command, "--memory", "640"], cwd=tmp_path, check=True, capture_output=True)
    theirs = pl.read_csv(tmp_path / "plink2.sscore", separator="\t").rename({"#IID": "sample_id"})
    both = results.read(tables.GENETIC_SCORE).join(theirs, on="sample_id")
    assert both.height == 378
    np.testing.assert_allclose(both["raw"], both["SCORE1_SUM"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("PGS000802_hmPOS_GRCh37.txt", "not an additive score"),
        ("PGS004255_hmPOS_GRCh38.txt.gz", "not an additive score"),
        ("PGS000001.txt.gz", "no positions"),
    ],
)
def test_pgs_catalog_files_that_cannot_be_scored_say_why(genomes, name, reason):
    with pytest.raises(DataError, match=reason):
        run(genomes / "kg.bed", panel=genomes.parent / "pgs_catalog" / name)
