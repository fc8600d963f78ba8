"""One modality's hypergraph transformer: Eq. 1 of Zhang et al."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from omop_t2d.hypergraph.attention import AttentionBlock
from omop_t2d.hypergraph.product import Incidence
from omop_t2d.hypergraph.recipe import Recipe

EPSILON = 1e-5


class Normalisation(nn.Module):
    """PairNorm of a block's output, and the BatchNorm and ReLU that feed the next block.

    Both rest on the same column means and variances. Those of the last whole graph are kept for scoring.
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The rows after PairNorm, and after all three steps."""
        mean = rows.mean(dim=0)
        centred = rows - mean
        variance = (centred * centred).mean(dim=0)
        if not self.training:
            self.mean, self.variance = mean.detach(), variance.detach()
        scale = _pair_scale(variance)
        gain = self.weight * scale * (variance * scale**2 + EPSILON).rsqrt()
        return centred * scale, torch.addcmul(self.bias, centred, gain).relu_()

    def as_stored(self, rows: Tensor) -> Tensor:
        """The rows after PairNorm by the stored statistics."""
        return (rows - self.mean) * _pair_scale(self.variance)


def _pair_scale(variance: Tensor) -> Tensor:
    return (variance.sum() + EPSILON).rsqrt()


class Encoder(nn.Module):
    """A table of nodes, then `2 * layers + 1` blocks that alternate nodes to hyperedges and hyperedges to nodes.

    A person's embedding is their hyperedge after each layer. With a fixed table it also holds the sum of their nodes.
    """

    states: Tensor
    """The nodes after each layer, as the next block takes them."""
    degrees: Tensor
    """The share of the graph's people who have each node."""

    def __init__(self, table: Tensor, degrees: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.fixed, self.dropout = recipe.node_table == "fixed", recipe.dropout
        self.table = nn.Parameter(table, requires_grad=not self.fixed)
        inputs = [table.shape[1]] + [recipe.width] * (2 * recipe.layers)
        self.blocks = nn.ModuleList(AttentionBlock(size, recipe.width, recipe.heads) for size in inputs)
        self.norms: Any = nn.ModuleList(Normalisation(recipe.width) for _ in inputs)
        self.register_buffer("states", torch.zeros(recipe.layers, len(table), recipe.width))
        self.register_buffer("degrees", degrees)
        self.person_width = (recipe.layers + 1) * recipe.width + self.fixed * table.shape[1]
        self.node_width = inputs[-1]

    def forward(self, graph: Incidence, people: int) -> tuple[list[Tensor], Tensor]:
        """The parts of the people's embeddings, and the last embeddings of the nodes.

        `graph` has a row for each of `people`, and may have further hyperedges after them. Out of training, what
        `place` needs is stored.
        """
        sources = dropout(self.table, self.dropout, self.training)
        parts, nodes = [sums[:people] for sums in self._sums(graph, sources)], self.table
        for step, (block, norm) in enumerate(zip(self.blocks, self.norms, strict=True)):
            if step % 2 == 0:
                edges, sources = norm(block(graph, sources))
                parts.append(edges[:people])
            else:
                nodes, sources = norm(block(graph.T, sources))
                if not self.training:
                    self.states[step // 2] = sources.detach()
        return parts, nodes

    def place(self, people: Incidence) -> list[Tensor]:
        """The parts of the embeddings of people who read the stored nodes and send no message, so affect no one."""
        steps = zip(self.blocks[::2], self.norms[::2], [self.table, *self.states], strict=True)
        return self._sums(people, self.table) + [norm.as_stored(block(people, nodes)) for block, norm, nodes in steps]

    def _sums(self, people: Incidence, table: Tensor) -> list[Tensor]:
        return [people @ table - self.degrees @ self.table] if self.fixed else []
