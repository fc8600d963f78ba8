import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from omop_t2d.hypergraph.deepwalk import WINDOW, deepwalk, walk_components, window_factor
from tests.hypergraph.reference import CPU


def communities(people, size, count):
    """Each person has a code of their own community six times as often as another."""
    rng, community = np.random.default_rng(0), np.arange(size * count) // size
    own = rng.integers(count, size=people)[:, None] == community
    return csr_array(rng.random(own.shape) < np.where(own, 0.3, 0.05)), community


def test_the_closed_form_equals_the_counts_of_sampled_walks():
    matrix, _ = communities(60, 4, 3)
    rng, by_node = np.random.default_rng(0), matrix.T.tocsr()

    def neighbour(rows, at):
        return rows.indices[rng.integers(rows.indptr[at], rows.indptr[at + 1])]

    walks = [rng.choice(matrix.indices, 20_000)]
    for _ in range(39):
        walks.append(neighbour(matrix, neighbour(by_node, walks[-1])))
    walks = np.array(walks)
    pairs = np.concatenate([(walks[:-gap] * 12 + walks[gap:])[:35].ravel() for gap in range(1, WINDOW + 1)])
    together = np.bincount(pairs).reshape(12, 12) / len(pairs)
    half = window_factor(CPU.incidence([matrix]), 12).numpy()
    np.testing.assert_allclose(
        1 + half @ half.T, together / np.outer(together.sum(1), together.sum(0)), rtol=0.03, atol=0.02
    )


def test_deepwalk_finds_planted_communities():
    matrix, community = communities(1000, 20, 4)
    torch.manual_seed(0)
    embeddings = deepwalk(CPU.incidence([matrix]), 16).numpy()
    assert adjusted_rand_score(community, KMeans(4, n_init=5, random_state=0).fit_predict(embeddings)) == 1


def test_only_the_components_above_noise_are_kept():
    matrix, _ = communities(2000, 20, 6)
    torch.manual_seed(0)
    spread = np.std(matrix @ walk_components(CPU.incidence([matrix]), 64).numpy(), axis=0)
    np.testing.assert_allclose(spread[-5:], 1, atol=0.01)
    assert spread[:-5].max(initial=0) < 0.4
