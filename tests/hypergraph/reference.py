"""The model as the papers write it, in dense float64, and small graphs to try it on."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from omop_t2d.hypergraph.product import Backend
from omop_t2d.incidence import Genotypes

CPU = Backend.choose("cpu")
PUBLISHED = {"additive": False, "node_table": "trained", "layers": 2, "dropout": 0.2, "batch_size": None}


def random_codes(seed, people=30, codes=12, density=0.3):
    """The first person has no code, and no one has the last code."""
    dense = np.random.default_rng(seed).random((people, codes)) < density
    dense[0], dense[:, -1] = False, False
    return csr_array(dense)


def random_genotypes(seed, people=30, snps=7):
    return Genotypes(
        np.random.default_rng(seed).choice([-1, 0, 1, 2], (people, snps), p=[0.05, 0.35, 0.4, 0.2]).astype("i1")
    )


def one_hot(genotypes):
    return (genotypes.counts[:, :, None] == np.arange(3)).reshape(len(genotypes), -1)


def naive_pool(dense, scores, values):
    """A softmax over each target's own sources."""
    by_head = values.unflatten(1, (scores.shape[1], -1))
    rows = [(scores[own].softmax(dim=0)[:, :, None] * by_head[own]).sum(dim=0) for own in torch.as_tensor(dense)]
    return torch.stack(rows).flatten(1)


def naive_block(block, dense, sources):
    keys = block.key(sources).unflatten(1, block.seed.shape)
    scores = functional.leaky_relu((keys * block.seed).sum(dim=2), 0.2)
    pooled = block.first_norm(block.seed.flatten() + naive_pool(dense, scores, block.value(sources)))
    first, _, second, _ = block.feed_forward
    return block.second_norm(pooled + second(first(pooled).relu()).relu())


def naive_encoder(encoder, dense):
    """Each layer's embeddings of the people."""
    graph, sources, people = np.vstack([dense, np.eye(dense.shape[1], dtype=bool)]), encoder.table, []
    for step, (block, norm) in enumerate(zip(encoder.blocks, encoder.norms, strict=True)):
        rows = naive_block(block, graph.T if step % 2 else graph, sources)
        rows = rows - rows.mean(dim=0)
        rows = rows / (1e-5 + rows.square().sum(dim=1).mean()).sqrt()
        people += [] if step % 2 else [rows[: len(dense)]]
        sources = functional.batch_norm(rows, None, None, norm.weight, norm.bias, training=True).relu()
    return people


def with_gradients(output, inputs):
    """`output`, and the gradients of a fixed random sum of it."""
    direction = torch.randn(output.shape, generator=torch.Generator().manual_seed(0)).to(output)
    gradients = torch.autograd.grad((output * direction).sum(), list(inputs), materialize_grads=True)
    return [one.detach().cpu().double() for one in (output, *gradients)]
