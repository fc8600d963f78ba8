import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from torch.testing import assert_close

from benchmarks.message_passing import Pairs, pool_messages
from omop_t2d.hypergraph.attention import AttentionBlock, softmax_pool
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.hypergraph.encoder import Encoder
from omop_t2d.hypergraph.modalities import factors, with_own_edges
from tests.hypergraph import reference
from tests.hypergraph.reference import CPU, naive_pool, one_hot, random_codes, random_genotypes, with_gradients


def both_pools(matrix, dense, scores, values):
    """Ours in float32, and the naive one in float64."""
    single, double = (
        [one.to(kind).requires_grad_() for one in (scores.clone(), values.clone())]
        for kind in (torch.float32, torch.float64)
    )
    ours = softmax_pool(CPU.incidence(factors(matrix)), *single)
    return with_gradients(ours, single), with_gradients(naive_pool(dense, *double), double)


@given(st.integers(0, 1000), st.sampled_from([1, 10, 100, 10_000]), st.booleans())
def test_pooling_equals_a_softmax_over_each_incidence(seed, spread, genotypes):
    matrix = random_genotypes(seed) if genotypes else random_codes(seed)
    dense = one_hot(matrix) if genotypes else matrix.toarray()
    torch.manual_seed(seed)
    scores, values = spread * torch.randn(dense.shape[1], 2), torch.randn(dense.shape[1], 6)
    assert_close(*both_pools(matrix, dense, scores, values), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("gap", [39, 41, 86, 500, 1e6])
def test_a_target_whose_sources_all_score_far_below_the_rest_keeps_its_own_softmax(gap):
    dense = np.array([[1, 1, 1, 1], [0, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]], dtype=bool)
    scores = torch.tensor([[0.0], [-gap], [-gap + 1], [-2 * gap]])
    ours, naive = both_pools(csr_array(dense), dense, scores, torch.tensor([[1.0], [2.0], [3.0], [4.0]]))
    assert_close(ours, naive, atol=1e-5, rtol=1e-5)
    assert ours[0][:, 0].tolist() == pytest.approx([1, 2 + 1 / (1 + np.exp(-1)), 4, 0])


def test_the_benchmarks_message_per_incidence_does_the_same_sum():
    matrix, inputs = random_codes(0), [torch.randn(12, size).requires_grad_() for size in (2, 6)]
    theirs = pool_messages(Pairs.of(matrix), *inputs)
    naive = naive_pool(matrix.toarray(), *inputs)
    assert_close(with_gradients(theirs, inputs), with_gradients(naive, inputs), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("scale", [1, 300])
def test_the_block_equals_the_published_one(scale):
    torch.manual_seed(0)
    matrix, block = random_codes(1), AttentionBlock(5, 8, 2).double()
    sources = (scale * torch.randn(12, 5, dtype=torch.float64)).requires_grad_()
    inputs = [sources, *block.parameters()]
    ours, naive = block(CPU.incidence([matrix]), sources), reference.naive_block(block, matrix.toarray(), sources)
    assert_close(with_gradients(ours, inputs), with_gradients(naive, inputs))


@pytest.mark.parametrize("matrix", [random_codes(2), random_genotypes(2)], ids=["codes", "genotypes"])
def test_three_layers_equal_the_published_stack_and_placing_a_member_gives_the_same(matrix):
    torch.manual_seed(0)
    dense = matrix.toarray() if isinstance(matrix, csr_array) else one_hot(matrix)
    recipe = HypergraphClassifier(node_table="trained", layers=3, width=8).recipe()
    encoder = Encoder(torch.randn(dense.shape[1], 5), torch.zeros(dense.shape[1]), recipe).double().eval()
    ours = torch.cat(encoder(CPU.incidence(with_own_edges(factors(matrix))), len(dense))[0], dim=1)
    naive = torch.cat(reference.naive_encoder(encoder, dense), dim=1)
    assert_close(with_gradients(ours, encoder.parameters()), with_gradients(naive, encoder.parameters()))
    assert_close(torch.cat(encoder.place(CPU.incidence(factors(matrix[5:9]))), dim=1), naive[5:9])
