"""Finding the files, the ways in which each format is written, and damage."""

import gzip
import shutil
import subprocess
from pathlib import Path

import bgen
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from omop_t2d.errors import DataError, OmopT2dError, UsageError
from omop_t2d.genetics.files import genotype_files
from omop_t2d.genetics.readers import vcf
from omop_t2d.genetics.samples import sample_ids
from tests.genetics.filesets import (
    WRITERS,
    called,
    panel_rows,
    run,
    write_bcf,
    write_bed,
    write_bgen,
    write_bgzipped_vcf,
    write_pgen,
    write_table,
    write_vcf,
)

ROWS, TRUTH = panel_rows(41, missing=0.01)


def some_people(rows, people):
    return [row._replace(calls=row.calls[people]) for row in rows]


@pytest.mark.parametrize("write", WRITERS)
def test_a_file_prefix_glob_or_folder_at_an_odd_path(tmp_path, write):
    folder = tmp_path / 'Zoë\'s "data" [v8] 100% #1?'
    folder.mkdir()
    path = write(folder / "acaf.v8", ROWS)
    (folder / "acaf.v8.log").write_text("notes")
    for spec in (path, folder / "acaf.v8", folder / "acaf*", str(folder), [path]):
        assert called(run(spec)) == TRUTH
    assert genotype_files(folder) == sorted(file for file in folder.iterdir() if file.suffix != ".log")
    assert sample_ids(folder).to_list() == list(range(1, 42))


@pytest.mark.parametrize("write", [write_bed, write_bgzipped_vcf])
def test_shards_may_overlap_and_order_their_samples_differently(tmp_path, write):
    write(tmp_path / "0000", ROWS[:7])
    write(tmp_path / "0001", some_people(ROWS[6:], slice(None, None, -1)), range(41, 0, -1))
    assert called(run(tmp_path)) == TRUTH


def test_batches_of_samples_are_joined(tmp_path):
    write_bed(tmp_path / "first", some_people(ROWS, slice(20)))
    write_vcf(tmp_path / "second", some_people(ROWS, slice(20, None)), range(21, 42))
    assert called(run(tmp_path)) == TRUTH


def test_a_chromosome_without_its_psam_borrows_one_if_the_others_agree(tmp_path):
    for name, rows in {"chr1": ROWS[:4], "chr2": ROWS[4:8], "chr10": ROWS[8:]}.items():
        write_pgen(tmp_path / f"acaf_threshold.{name}", rows)
    write_pgen(tmp_path / "another_study", ROWS, range(100, 141))
    (tmp_path / "acaf_threshold.chr2.psam").unlink()
    assert called(run(tmp_path / "acaf_threshold.chr")) == TRUTH
    write_pgen(tmp_path / "acaf_threshold.chr1", ROWS[:4], range(41, 0, -1))
    with pytest.raises(DataError, match=r"chr2\.psam is missing"):
        run(tmp_path / "acaf_threshold.chr*")


@pytest.mark.parametrize("respell", [("\t", " "), ("\t", "   "), ("\n", "\r\n"), ("A\n", "A\n\n")])
def test_plink_text_files_as_editors_leave_them(tmp_path, respell):
    paths = write_bed(tmp_path / "one", ROWS), write_pgen(tmp_path / "two", ROWS)
    for file in tmp_path.iterdir():
        if file not in paths:
            file.write_bytes(file.read_text().replace(*respell).encode())
    assert [called(run(path)) for path in paths] == [TRUTH, TRUTH]


def test_a_compressed_pvar_and_a_plainly_gzipped_vcf(tmp_path):
    pgen, pvar = write_pgen(tmp_path / "one", ROWS), tmp_path / "one.pvar"
    with pa.output_stream(f"{pvar}.zst") as file:
        file.write(pvar.read_bytes())
    pvar.unlink()
    (tmp_path / "two.vcf.gz").write_bytes(gzip.compress(write_vcf(tmp_path / "two", ROWS).read_bytes()))
    assert called(run(pgen)) == called(run(tmp_path / "two.vcf.gz")) == TRUTH


def test_vcf_filters_half_calls_and_ploidy(tmp_path):
    path = write_vcf(tmp_path / "calls", some_people(ROWS[:1], slice(7)))
    header = path.read_text().split("\tGT\t")[0]
    path.write_text(f"{header}\tGT:FT\t0/1:PASS\t0|1:.\t0/1\t0/1:LowGQ\t./1:PASS\t0/1/1\t1\n")
    [counts] = called(run(path, protocol="paper")).values()
    assert counts[:6] == [1, 1, 1, -1, -1, -1]
    assert counts[6] in (0, 2)


def test_uncertain_bgen_genotypes_are_missing(tmp_path):
    panel = write_table(tmp_path / "panel.tsv", chrom=["1"], pos=[5], risk_allele=["C"], beta=[1.0])
    with bgen.BgenWriter(tmp_path / "calls.bgen", 4, ["1", "2", "3", "4"]) as writer:
        chances = np.array([[0.02, 0.03, 0.95], [0.5, 0, 0.5], [0.04, 0.93, 0.03], [0, 1, np.nan]])
        writer.add_variant(".", ".", "01", 5, ["A", "C"], chances, ploidy=np.array([2, 2, 2, 1], dtype=np.uint8))
    assert list(called(run(tmp_path / "calls.bgen", panel=panel)).values()) == [[2, -1, 1, 2]]


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
@pytest.mark.parametrize("write", [write_bcf, write_bgzipped_vcf])
def test_indexed_shards_with_some_people(tmp_path, write, monkeypatch):
    monkeypatch.setattr(vcf, "SCAN_BYTES", 0)
    for number, rows in enumerate((ROWS[:5], ROWS[5:])):
        subprocess.run(["bcftools", "index", write(tmp_path / f"000{number}", rows)], check=True)
    results = run(tmp_path, drop_samples=write_table(tmp_path / "drop.tsv", sample_id=[1, 2]))
    assert called(results) == {rsid: counts[2:] for rsid, counts in TRUTH.items()}
    first, second = sorted(tmp_path.glob("*.csi"))
    shutil.copy(first, second)
    with pytest.raises(DataError, match="is not the index"):
        run(tmp_path)


def plain_table(layout):
    wide = pl.DataFrame({"person_id": range(1, 42), **TRUTH}).with_columns(pl.col(list(TRUTH)).replace(-1, None))
    long = wide.unpivot(index="person_id", variable_name="rsid", value_name="risk_allele_count")
    return {
        "wide": wide.with_columns(sex=pl.lit("F")).reverse(),
        "long": long.drop_nulls().sample(fraction=1, shuffle=True, seed=0),
        "hail entries": long.rename({"person_id": "s", "risk_allele_count": "n_risk"}),
        "hail matrix": long.pivot("person_id", index="rsid"),
    }[layout]


@pytest.mark.parametrize("layout", ["wide", "long", "hail entries", "hail matrix"])
def test_plain_tables(tmp_path, layout):
    plain_table(layout).write_csv(tmp_path / "counts.tsv", separator="\t", null_value="NA")
    plain_table(layout).write_parquet(tmp_path / "counts.parquet")
    assert called(run(tmp_path / "counts.tsv")) == called(run(tmp_path / "counts.parquet")) == TRUTH


def test_a_plain_table_with_dosages_or_rows_that_disagree(tmp_path):
    first, second = list(TRUTH)[:2]
    columns = {"person_id": [1, 1, 1, 1], "rsid": [first, first, second, second]}
    assert called(run(write_table(tmp_path / "counts.tsv", **columns, count=[1, 1, 0, 2]))) == {first: [1]}
    with pytest.raises(DataError, match="other than 0, 1 and 2"):
        run(write_table(tmp_path / "counts.tsv", **columns, count=[1.0, 1.0, 0.4, 2.0]))


def test_no_files_and_missing_companions(tmp_path):
    with pytest.raises(UsageError, match="no genotypes at"):
        run(tmp_path / "nothing*")
    write_bed(tmp_path / "chr1", ROWS).with_suffix(".bim").unlink()
    with pytest.raises(DataError, match=r"needs chr1\.bim"):
        run(tmp_path)
    write_bed(tmp_path / "chr1", ROWS).unlink()
    with pytest.raises(UsageError, match=r"needs chr1\.bed"):
        run(tmp_path)


@pytest.mark.parametrize("write", WRITERS)
def test_a_truncated_file_is_refused_without_naming_a_sample(tmp_path, write, capfd):
    path = write(tmp_path / "calls", ROWS, range(7_654_301, 7_654_342))
    for file in list(tmp_path.iterdir()):
        whole = file.read_bytes()
        for size in (0, 5, len(whole) // 3 + 1, len(whole) * 2 // 3 + 1, len(whole) - 9):
            file.write_bytes(whole[:size])
            if file.suffix == ".bgi" and size > len(whole) // 2:
                continue  # The end of an index may be unused.
            with pytest.raises(OmopT2dError, match="calls") as refusal:
                run(path)
            assert "76543" not in str(refusal.value).replace(str(tmp_path), "") + "".join(capfd.readouterr())
        file.write_bytes(whole)


@pytest.mark.parametrize(
    ("write", "endings"), [(write_bed, [".bim", ".fam"]), (write_pgen, [".pvar", ".psam"]), (write_bgen, [".bgen.bgi"])]
)
def test_a_companion_from_another_fileset_is_refused(tmp_path, write, endings):
    write(tmp_path / "other", panel_rows(42, 13, seed=5)[0])
    for ending in endings:
        path = write(tmp_path / "calls", panel_rows(43)[0])
        shutil.copy(tmp_path / f"other{ending}", Path(tmp_path / f"calls{ending}"))
        with pytest.raises(DataError, match="does not fit"):
            run(path)
