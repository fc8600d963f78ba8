"""Who is read, who sets the fit, their ancestry, and a later batch."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.cohort.tables import PERSON_STATUS, STUDY_MEMBER
from omop_t2d.errors import DataError
from omop_t2d.genetics import frozen, tables
from omop_t2d.genetics.samples import dropped_ids, sample_ids
from omop_t2d.genetics.stored import as_matrix, read_calls
from tests.genetics.filesets import called, panel_rows, run, structured_rows, write_bed, write_table, write_vcf

POPULATIONS = np.repeat([0, 1, 2], [300, 200, 100])
IDS = np.arange(1, 601)
ROWS = structured_rows(POPULATIONS)


@pytest.fixture(scope="module")
def structured(tmp_path_factory):
    return write_bed(tmp_path_factory.mktemp("structured") / "calls", ROWS)


@pytest.fixture(scope="module")
def estimated(structured):
    return run(structured)


def cohort(splits, unmatched_cases=(), pool=()):
    statuses = {**dict.fromkeys([*splits, *pool], "control_pool"), **dict.fromkeys(unmatched_cases, "case")}
    return {
        PERSON_STATUS: PERSON_STATUS.of([{"person_id": person, "status": each} for person, each in statuses.items()]),
        STUDY_MEMBER: STUDY_MEMBER.of([{"person_id": person, "split": each} for person, each in splits.items()]),
    }


def totals(results):
    return results.read(tables.GENETIC_SCORE).filter(cluster="total")


def summary(results):
    return results.read(tables.GENOTYPE_SUMMARY).row(0, named=True)


def write_all_of_us_ancestry(path, ids, components):
    packed = [str(row) for row in components.tolist()]
    labels = np.array(["eur", "afr", "eas"])[POPULATIONS[ids - 1]]
    return write_table(path, research_id=ids, ancestry_pred=labels, probabilities="[0.0, 1.0]", pca_features=packed)


def test_only_cases_and_members_are_read_less_those_dropped(tmp_path):
    rows, truth = panel_rows(8)
    path = write_vcf(tmp_path / "calls", rows, ["0_1", "2_2", "3", "4", "5", "6", "NA12878", "-8"])
    study = cohort({1: "train", 2: "train", 3: "test", 99: "train", -9: "train"}, unmatched_cases=[5, -8], pool=[6])
    results = run(path, tables=study, drop_samples=write_table(tmp_path / "drop.tsv", sample_id=[3, 4]))
    assert read_calls(results).person_ids.tolist() == [-8, 1, 2, 5]
    assert called(results) == {rsid: [counts[i] for i in (7, 0, 1, 4)] for rsid, counts in truth.items()}
    assert (summary(results)["people_not_genotyped"], summary(results)["people_dropped"]) == (2, 1)


def test_ids_that_are_text_are_kept_with_no_cohort_and_refused_with_one(tmp_path):
    path = write_bed(tmp_path / "calls", panel_rows(3)[0], ["HG2", "HG1", "7"])
    assert totals(run(path)).select("person_id", "sample_id").rows() == [(-2, "HG2"), (-1, "HG1"), (7, "7")]
    with pytest.raises(DataError, match=r"No sample id .* in the cohort"):
        run(path, tables=cohort({-1: "train"}))
    with pytest.raises(DataError, match="none is a whole number"):
        sample_ids(write_bed(tmp_path / "calls", panel_rows(2)[0], ["HG2", "HG1"]))
    with pytest.raises(DataError, match="same sample id more than once"):
        sample_ids(write_bed(tmp_path / "calls", panel_rows(2)[0], ["7", "07"]))


@pytest.mark.parametrize(
    "text",
    [
        "sample_id\n11\n12\n",
        "12\n11\n",
        "#FID\tIID\n1\t11\n1\t12\n",
        "0 11\n0 12\n",
        "11\t11\r\n12\t12\r\n",
        "3 11\n3 12\n",
    ],
)
def test_lists_of_samples_to_drop(tmp_path, text):
    (tmp_path / "drop.txt").write_text(text)
    if text.startswith("3"):  # Either column could be the id.
        with pytest.raises(DataError, match="no header"):
            dropped_ids(tmp_path / "drop.txt")
    else:
        assert dropped_ids(tmp_path / "drop.txt").to_list() == [11, 12]


def test_someone_with_few_calls_gets_no_score(tmp_path):
    rows = panel_rows()[0]
    for row in rows[1:]:
        row.calls[0] = -1
    results = run(write_bed(tmp_path / "calls", rows))
    assert totals(results)["person_id"].to_list() == list(range(2, 41))
    assert "1 have too few calls" in results.findings


def test_nothing_about_held_out_people_reaches_the_fit(structured, tmp_path):
    splits = {person: ("train", "train", "validation", "test")[person % 4] for person in IDS.tolist()}
    is_held_out = (IDS % 4 >= 2)[:, None]
    changed = [row._replace(calls=np.where(is_held_out, i % 3 - 1, row.calls)) for i, row in enumerate(ROWS)]
    paths = structured, write_bed(tmp_path / "changed", [*changed, ROWS[1]])
    before, after = (run(path, tables=cohort(splits)) for path in paths)
    for table in (tables.PANEL_SNP, tables.GENETIC_SCORE_SCALE, tables.ANCESTRY_SNP):
        assert_frame_equal(before.read(table), after.read(table))
    for table in (tables.GENETIC_SCORE, tables.PERSON_ANCESTRY):
        assert_frame_equal(*(results.read(table).filter(pl.col("person_id") % 4 < 2) for results in (before, after)))
    before, after = (run(path, tables=cohort(splits), protocol="paper") for path in paths)
    assert not before.read(tables.PANEL_SNP).equals(after.read(tables.PANEL_SNP))


def test_components_and_groups_recover_planted_populations(estimated):
    assert (summary(estimated)["components"], summary(estimated)["ancestry_labels"]) == (2, "derived")
    assert estimated.read(tables.PERSON_ANCESTRY)["ancestry"].to_list() == [f"PC group {'ABC'[i]}" for i in POPULATIONS]
    assert estimated.read(tables.ANCESTRY_SNP)["position"].min() >= 260_000_000
    means = estimated.read(tables.ANCESTRY_SCORE)
    assert means["mean_standardized"].abs().max() > 0.7
    assert means["mean_adjusted"].abs().max() < 0.05


def test_swapped_alleles_and_order_leave_adjusted_scores_alone(estimated, tmp_path):
    rows = [
        row._replace(alleles=row.alleles[::-1], calls=1 - row.calls) if i % 2 else row for i, row in enumerate(ROWS)
    ]
    rows = [row._replace(chrom=f"chr{row.chrom}", calls=row.calls[::-1]) for row in rows[::-1]]
    results = run(write_bed(tmp_path / "calls", rows, IDS[::-1]))
    assert_frame_equal(results.read(tables.GENETIC_SCORE), estimated.read(tables.GENETIC_SCORE), abs_tol=1e-5)


@pytest.mark.parametrize("people", [30, 400])
def test_one_population_has_no_components(tmp_path, people):
    results = run(write_bed(tmp_path / "calls", structured_rows(np.zeros(people, int), snps=20)))
    assert summary(results)["components"] == 0
    np.testing.assert_allclose(totals(results)["adjusted"], totals(results)["standardized"], atol=1e-12)
    assert results.read(tables.PERSON_ANCESTRY).is_empty()


def test_with_only_panel_snps_scores_are_marked_unadjusted(tmp_path):
    results = run(write_bed(tmp_path / "calls", ROWS[:300]))
    assert summary(results)["adjustment"] == "unadjusted"
    assert totals(results)["adjusted"].null_count() == 600
    assert "unadjusted" in results.findings


def test_all_of_us_components_are_regressed_out(structured, tmp_path):
    components = np.random.default_rng(0).normal(0, 0.01, (600, 16)) + np.eye(16)[POPULATIONS]
    path = write_all_of_us_ancestry(tmp_path / "ancestry_preds.tsv", IDS[:0:-1], components[:0:-1])
    results = run(structured, ancestry=path)
    design, raw = np.column_stack([np.ones(599), components[1:]]), totals(results)["raw"].to_numpy()[1:]
    residuals = raw - design @ np.linalg.solve(design.T @ design, design.T @ raw)
    np.testing.assert_allclose(totals(results)["adjusted"][1:], residuals / residuals.std(), atol=1e-6)
    assert totals(results)["adjusted"][0] is None
    assert summary(results)["people_without_components"] == 1
    stored = results.read(tables.PERSON_ANCESTRY)
    assert stored["ancestry"].unique_counts().to_list() == [299, 200, 100]
    np.testing.assert_allclose(as_matrix(stored["components"]), components[1:])


def test_components_without_labels_and_labels_without_components(structured, tmp_path):
    components = np.random.default_rng(0).normal(0, 0.05, (3, 600)) + np.eye(3)[:, POPULATIONS]
    columns = {"#FID": 0, "IID": IDS, **{f"PC{i + 1}": values for i, values in enumerate(components)}}
    results = run(structured, ancestry=write_table(tmp_path / "plink2.eigenvec", **columns))
    assert results.read(tables.PERSON_ANCESTRY)["ancestry"].unique_counts().to_list() == [300, 200, 100]
    results = run(structured, ancestry=write_table(tmp_path / "labels.tsv", person_id=IDS, population=POPULATIONS))
    assert (summary(results)["adjustment"], summary(results)["ancestry_labels"]) == ("estimated components", "given")


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"person_id": [7001, 7002], "PC1": [0.1, 0.2]}, "No genotyped person is in"),
        ({"person_id": [1, 1], "PC1": [0.1, 0.2]}, "two different rows"),
        ({"person_id": [1, 2], "pca_features": ["[0.1, 0.2]", "[0.1]"]}, "blank or not numbers"),
        ({"person_id": [1, 2], "age": [50, 60]}, "has no ancestry"),
    ],
)
def test_a_faulty_ancestry_file_is_refused(structured, tmp_path, columns, reason):
    with pytest.raises(DataError, match=reason):
        run(structured, ancestry=write_table(tmp_path / "ancestry.tsv", **columns))


def test_a_later_batch_of_one_population_is_scored_on_the_scale_of_the_fit(estimated, tmp_path):
    frozen.save(estimated, tmp_path / "model")
    rows = [row._replace(alleles=row.alleles[::-1], calls=1 - row.calls[590:]) for row in ROWS]
    calls, scores = frozen.apply(tmp_path / "model", write_vcf(tmp_path / "later", rows, IDS[590:]), [*IDS[592:], 999])
    assert calls.person_ids.tolist() == IDS[592:].tolist()
    assert np.array_equal(calls.counts, read_calls(estimated).counts[592:])
    assert_frame_equal(scores, estimated.read(tables.GENETIC_SCORE).filter(pl.col("person_id") > 592))


def test_a_later_batch_that_lacks_snps_keeps_the_scale_and_says_so(estimated, tmp_path):
    frozen.save(estimated, tmp_path)
    calls, scores = frozen.apply(tmp_path, write_bed(tmp_path / "later", ROWS[:150]), IDS)
    assert calls.snps["fate"].to_list() == ["matched"] * 150 + ["absent"] * 150
    assert (calls.counts[:, 150:] == -1).all()
    assert scores.filter(cluster="total")["standardized"].mean() == pytest.approx(0, abs=1e-9)
    assert scores["adjusted"].null_count() == scores.height
    (tmp_path / "panel_snp.parquet").write_bytes(b"PAR1")
    with pytest.raises(DataError, match="missing or damaged"):
        frozen.apply(tmp_path, tmp_path / "later", IDS)


def test_a_later_batch_is_adjusted_on_given_components(structured, tmp_path):
    components = np.random.default_rng(0).normal(size=(600, 4))
    path = write_all_of_us_ancestry(tmp_path / "ancestry_preds.tsv", IDS, components)
    results = run(structured, ancestry=path)
    frozen.save(results, tmp_path)
    assert_frame_equal(frozen.apply(tmp_path, structured, IDS, ancestry=path)[1], results.read(tables.GENETIC_SCORE))
