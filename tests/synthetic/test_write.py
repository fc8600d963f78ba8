import numpy as np
import pgenlib
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestCentroid

from omop_t2d.errors import UsageError
from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.synthetic import cdm, write
from omop_t2d.synthetic.write import write_extract


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
def test_the_shards_hold_what_generate_returns(tmp_path, monkeypatch, file_format):
    monkeypatch.setattr(cdm, "ROWS_PER_SHARD", 15_000)
    extract = write_extract(tmp_path / "new [é]" / "folder", 250, seed=5, file_format=file_format, genotypes=False)
    tables = cdm.generate(250, seed=5)
    assert_frame_equal(pl.read_parquet(extract.truth.read_bytes()), tables.pop("truth"))
    assert len(list((extract.cdm / "person").iterdir())) == 3
    assert extract.genotypes is None
    for name, table in tables.items():
        shards = [path.read_bytes() for path in sorted((extract.cdm / name).iterdir())]
        read = [pl.read_csv(s, schema=table.schema) if file_format == "csv" else pl.read_parquet(s) for s in shards]
        assert_frame_equal(pl.concat(read), table)
        assert extract.rows[name] == table.height


def test_genotypes_carry_risk_in_the_panel_and_ancestry_outside_it(tmp_path):
    extract = write_extract(tmp_path, 1500, rows_per_person=60, background_snps=600)
    truth = pl.read_parquet(extract.truth)
    assert pl.read_csv(extract.genotypes / "synthetic.psam", separator="\t")["#IID"].equals(truth["person_id"])
    sites = pl.read_csv(extract.genotypes / "synthetic.pvar", separator="\t")
    alt = np.empty((sites.height, truth.height), dtype=np.int8)
    with pgenlib.PgenReader(bytes(extract.genotypes / "synthetic.pgen")) as reader:
        reader.read_range(0, sites.height, alt)
    assert set(np.unique(alt)) == {-9, 0, 1, 2}
    alt = np.where(alt < 0, 1, alt)

    panel = packaged_panel().with_columns(pl.col("chrom").cast(pl.Int64))
    sites = sites.join(
        panel, left_on=["#CHROM", "POS"], right_on=["chrom", "pos_grch38"], how="left", maintain_order="left"
    )
    assert sites["beta"].count() == 1289
    weights = sites.select(pl.when(pl.col("ALT") == pl.col("risk_allele")).then("beta").otherwise(-pl.col("beta")))
    score, case = weights.to_series().fill_null(0).to_numpy() @ alt, truth["is_case"].to_numpy()
    assert score[case].mean() - score[~case].mean() > 0.3 * score.std()

    outside = sites["beta"].is_null()
    pairs = sites.filter(outside).select("#CHROM", "POS").join(panel, left_on="#CHROM", right_on="chrom")
    assert (pairs["POS"] - pairs["pos_grch38"]).abs().min() > 500_000
    components = PCA(3, random_state=0).fit_transform(alt[outside.to_numpy()].T)
    assert NearestCentroid().fit(components, truth["ancestry"]).score(components, truth["ancestry"]) > 0.99


def test_an_earlier_extract_is_replaced_whole(tmp_path):
    write_extract(tmp_path, 20, background_snps=0)
    write_extract(tmp_path, 10, file_format="csv", genotypes=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cdm", "synthetic.json", "truth.parquet"]
    assert {path.suffix for path in contents(tmp_path / "cdm")} == {".csv"}


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "cdm/person.csv", "cdm/person/part-0.parquet", ".unfinished/mine"])
def test_a_folder_with_other_things_is_left_alone(tmp_path, name, earlier):
    if earlier:
        write_extract(tmp_path, 5, genotypes=False)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UsageError, match="not part of a synthetic extract"):
        write_extract(tmp_path, 5)
    assert contents(tmp_path) == before


def test_a_failed_write_keeps_the_earlier_extract(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    write_extract(tmp_path, 5, genotypes=False)
    before = contents(tmp_path)
    monkeypatch.setattr(write, "write_genotypes", fill_the_disk)
    with pytest.raises(UsageError, match="No space left"):
        write_extract(tmp_path, 9)
    assert contents(tmp_path) == before
