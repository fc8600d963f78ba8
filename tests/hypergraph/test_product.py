import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from omop_t2d.errors import UsageError
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.hypergraph.modalities import factors, with_own_edges
from omop_t2d.hypergraph.model import build_network
from omop_t2d.hypergraph.product import Backend
from omop_t2d.synthetic.matrices import subtype_world
from tests.hypergraph.reference import CPU, PUBLISHED, one_hot, random_codes, random_genotypes, with_gradients

needs_gpu = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
needs_extra = [pytest.mark.torch_sparse, pytest.mark.skipif(not find_spec("torch_sparse"), reason="no torch-sparse")]
other_backends = pytest.mark.parametrize(
    "where",
    [
        pytest.param({"device": "cuda"}, marks=needs_gpu, id="cuda"),
        pytest.param({"device": "cpu", "kernels": "torch-sparse"}, marks=needs_extra, id="torch-sparse"),
    ],
)


def assert_multiplies_like(incidence, dense):
    for ours, matrix in ((incidence, dense), (incidence.T, dense.T)):
        values = torch.randn(matrix.shape[1], 3, dtype=torch.float64, requires_grad=True)
        expected = torch.tensor(matrix, dtype=torch.float64) @ values
        assert_close(with_gradients(ours @ values, [values]), with_gradients(expected, [values]))


@pytest.mark.parametrize("shape", [(30, 12), (5000, 4), (4, 5000)])
def test_products_and_gradients_equal_dense_ones_with_empty_and_long_rows(shape):
    matrix = random_codes(0, *shape)
    assert_multiplies_like(CPU.incidence([matrix]), matrix.toarray())


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 13))
def test_genotype_patterns_multiply_like_three_nodes_a_snp(seed, people, snps):
    genotypes = random_genotypes(seed, people, snps)
    assert_multiplies_like(CPU.incidence(factors(genotypes)), one_hot(genotypes))
    with_own = np.vstack([one_hot(genotypes), np.eye(3 * snps)])
    assert_multiplies_like(CPU.incidence(with_own_edges(factors(genotypes))), with_own)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_sparse", None)
    with pytest.raises(UsageError, match="pip install --no-build-isolation torch-scatter torch-sparse"):
        Backend.choose("cpu", "torch-sparse")


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Backend.choose("auto").device.type == "cpu"
    with pytest.raises(UsageError, match="no GPU"):
        Backend.choose("cuda")


@other_backends
def test_other_backends_give_the_same_outputs_and_gradients(where):
    people = {"ehr": random_codes(0, 3000, 40, 0.4), "gene": random_genotypes(0, 3000, 30)}
    recipe = HypergraphClassifier(**PUBLISHED | {"layers": 3}).recipe()
    torch.manual_seed(0)
    network, results = build_network(people, recipe, CPU).double().eval(), []
    for backend in (CPU, Backend.choose(**where)):
        graphs = [backend.incidence(with_own_edges(factors(matrix))) for matrix in people.values()]
        logits = network.to(backend.device).predictor(network(graphs, 3000).people)
        results.append(with_gradients(logits, [one for one in network.parameters() if one.numel()]))
    assert_close(*results)


@other_backends
@pytest.mark.parametrize("recipe", [{}, PUBLISHED], ids=["default", "published"])
def test_other_backends_train_repeatably_and_score_as_the_cpu_does(where, recipe, tmp_path):
    world = subtype_world(3000, 300)
    X = {"ehr": world.codes, "gene": random_genotypes(0, 3000, 30)}
    train, test = ({name: matrix[rows] for name, matrix in X.items()} for rows in (slice(2000), slice(2000, None)))
    options = recipe | {"epochs": 40, "warmup_epochs": 30, "clusters": 3, "random_state": 0}
    first, again, on_cpu = (
        HypergraphClassifier(**options, **place).fit(train, world.labels[:2000])
        for place in (where, where, {"device": "cpu"})
    )
    np.testing.assert_array_equal(first.predict_proba(test), again.predict_proba(test))
    assert first.score(test, world.labels[2000:]) > on_cpu.score(test, world.labels[2000:]) - 0.03
    first.save(tmp_path)
    moved = HypergraphClassifier.load(tmp_path, device="cpu")
    for method in ("predict_proba", "predict_clusters"):
        np.testing.assert_allclose(getattr(moved, method)(test), getattr(first, method)(test), atol=1e-4)
    np.testing.assert_allclose(moved.attributions(test)["gene"], first.attributions(test)["gene"], atol=1e-3)
