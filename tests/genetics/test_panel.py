import gzip

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.errors import DataError
from omop_t2d.genetics import tables
from omop_t2d.genetics.panel import load_panel, packaged_panel
from omop_t2d.settings.files import FileSettings
from tests.genetics.filesets import called, panel_rows, run, write_bed, write_table

SNP = {"rsid": "rs1", "chrom": "1", "pos": 5, "risk_allele": "A", "other_allele": "G", "beta": 0.1, "cluster": "Fat"}


def test_the_packaged_panel_is_the_published_one(test_data):
    assert_frame_equal(packaged_panel(), pl.read_csv(test_data / "constants/suzuki2024.tsv", separator="\t"))


def test_a_panel_from_a_spreadsheet_reads_like_the_packaged_one(tmp_path):
    panel = (
        packaged_panel()
        .reverse()
        .with_columns(pl.col("risk_allele").str.to_lowercase(), chrom=pl.format("chr{}", "chrom"))
    )
    text = panel.rename(str.upper).write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (tmp_path / "panel.csv").write_bytes(
        f"\ufeffOur panel\r\n\r\n{text}".replace("Body fat", "Body\u00a0fat", 1).encode()
    )
    assert_frame_equal(load_panel(tmp_path / "panel.csv", FileSettings()), load_panel(None, FileSettings()))


def test_odds_ratios_stand_in_for_betas(tmp_path):
    path = write_table(tmp_path / "panel.tsv", SNP=["rs1"], CHR=[1], BP=[5], A1=["A"], OR=[2.0])
    assert load_panel(path, FileSettings())["beta"].item() == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"rsid": "rs2", "pos": 6, "beta": None}, "rs2 has no finite weight"),
        ({"rsid": "rs2", "pos": 6, "risk_allele": "I"}, "rs2 has alleles"),
        ({"rsid": "rs2", "pos": 6, "cluster": "total"}, "rs2 has the cluster"),
        ({"cluster": "Liver"}, "several rows that differ"),
        ({"rsid": "rs2", "risk_allele": "G", "other_allele": "A"}, "several rows that differ"),
    ],
)
def test_a_faulty_panel_is_refused(tmp_path, second, reason):
    pl.DataFrame([SNP, SNP | second]).write_csv(tmp_path / "panel.csv")
    with pytest.raises(DataError, match=reason):
        load_panel(tmp_path / "panel.csv", FileSettings())


def test_a_repeated_row_counts_once(tmp_path):
    rows, truth = panel_rows()
    panel = packaged_panel().filter(pl.col("rsid").is_in(list(truth)))
    pl.concat([panel, panel.head(1)]).write_csv(tmp_path / "panel.csv")
    results = run(write_bed(tmp_path / "calls", rows), panel=tmp_path / "panel.csv")
    assert results.read(tables.PANEL_SNP)["fate"].to_list() == ["matched", "duplicate", *["matched"] * 11]
    assert results.read(tables.GENETIC_COVERAGE)["coverage"].min() == 1


@pytest.mark.parametrize("build", ["pos_grch37", "pos_grch38"])
def test_a_harmonised_scoring_file_serves_both_builds(tmp_path, build):
    rows, truth = panel_rows(build=build)
    variants = packaged_panel().select(
        rsID="rsid",
        chr_name="chrom",
        chr_position="pos_grch37",
        effect_allele="risk_allele",
        effect_weight="beta",
        hm_chr="chrom",
        hm_pos="pos_grch38",
        hm_inferOtherAllele=pl.lit("A/C/G"),
    )
    text = "###PGS CATALOG SCORING FILE\n#genome_build=hg19\n#HmPOS_build=GRCh38\n" + variants.write_csv(separator="\t")
    (tmp_path / "PGS.txt.gz").write_bytes(gzip.compress(text.encode()))
    results = run(write_bed(tmp_path / "calls", rows), panel=tmp_path / "PGS.txt.gz")
    assert called(results) == truth
    assert set(results.read(tables.GENETIC_SCORE)["cluster"]) == {"total"}
