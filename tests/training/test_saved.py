import json
import shutil

import numpy as np
import pytest

from omop_t2d.dataset import load_dataset
from omop_t2d.errors import DataError, UsageError
from omop_t2d.evaluation.tables import PREDICTION
from omop_t2d.subtypes.tables import SUBTYPE, SUBTYPE_REPLICATION, SUBTYPE_REPLICATION_VERDICT
from omop_t2d.synthetic.matrices import subtype_world
from omop_t2d.training.saved import SavedModel
from tests.training.studies import FIRST_CONCEPT, FIRST_ID, Trained, study_tables


@pytest.mark.parametrize("protocol", ["recommended", "paper"])
def test_the_saved_model_reproduces_the_results_for_each_person_alone(protocol, request):
    trained = request.getfixturevalue(protocol)
    model, dataset = SavedModel.load(trained.folder), load_dataset(trained.context.results, trained.context.settings)
    assert model.settings == trained.context.settings
    assert model.concept_ids.equals(dataset.concept_ids)
    study, stored = dataset.rows(), trained[PREDICTION].filter(repeat=0)
    for modality, genotypes in [("ehr", None), ("ehr+gene", dataset.genotypes[study])]:
        expected = stored.filter(modality=modality)["probability"]
        np.testing.assert_allclose(model.risk(dataset.codes[study], genotypes), expected, atol=1e-6)

    cases = np.searchsorted(dataset.people["person_id"], trained[SUBTYPE]["person_id"])
    probabilities = model.subtype_probabilities(dataset.codes[cases], dataset.genotypes[cases])
    np.testing.assert_array_equal(probabilities.argmax(axis=1) + 1, trained[SUBTYPE]["subtype"])
    np.testing.assert_allclose(probabilities.max(axis=1), trained[SUBTYPE]["probability"], atol=1e-6)
    alone = model.subtype_probabilities(dataset.codes[cases[5:6]], dataset.genotypes[cases[5:6]])
    np.testing.assert_allclose(alone, probabilities[5:6], atol=1e-5)

    outcome = model.replication(dataset.codes[cases], dataset.codes[dataset.labels == 0])
    assert outcome.tables[SUBTYPE_REPLICATION]["people"].sum() == len(cases)


def test_the_folder_holds_no_pickle_and_nothing_on_a_person(recommended):
    files = [path for path in recommended.folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".parquet"}
    people = recommended[PREDICTION]["person_id"].n_unique()
    sizes = {people, recommended[SUBTYPE].height, *range(int(0.68 * people), int(0.72 * people))}
    for path in files:
        content = path.read_bytes()
        assert str(FIRST_ID)[:7].encode() not in content
        if path.suffix == ".safetensors":
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            assert not sizes & {size for tensor in header.values() for size in tensor.get("shape", ())}


@pytest.fixture
def copy(recommended, tmp_path):
    return shutil.copytree(recommended.folder, tmp_path / "a 'résultat' [1]" / "model")


def test_a_results_folder_will_do_but_no_other(copy):
    assert len(SavedModel.load(copy.parent).subtypes.order) == 3
    with pytest.raises(UsageError, match="not a saved model"):
        SavedModel.load(copy / "ehr")


def test_a_newer_format_is_refused(copy):
    (copy / "model.json").write_text('{"format_version": 2}')
    with pytest.raises(DataError, match=r"format version 2.*Upgrade"):
        SavedModel.load(copy)


def test_any_truncated_or_missing_file_is_refused(copy):
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(DataError, match="damaged"):
            SavedModel.load(copy)
        path.unlink()
        with pytest.raises((DataError, UsageError), match=path.name):
            SavedModel.load(copy)
        path.write_bytes(content)


def test_subtypes_replicate_in_new_people_of_the_same_world_only(tmp_path):
    same, other = (subtype_world(3600, 600, shares=(5, 3, 2), signature_draws=6, seed=seed) for seed in (0, 1))
    first_half = type(same)(same.codes[:1800], same.labels[:1800], same.subtypes[:1800])
    model = SavedModel.load(Trained(tmp_path, study_tables(first_half), count=3, most=2).folder)

    def verdict(world, people):
        codes, labels = world.codes[people][:, model.concept_ids.to_numpy() - FIRST_CONCEPT], world.labels[people]
        outcome = model.replication(codes[labels == 1], codes[labels == 0])
        assert outcome.findings
        return outcome.tables[SUBTYPE_REPLICATION_VERDICT]["verdict"].item()

    assert verdict(same, slice(1800, None)) == "replicated"
    assert verdict(other, slice(1800, None)) == "not replicated"
    assert verdict(same, slice(0, 30)) == verdict(same, slice(0, 0)) == "too few people"
