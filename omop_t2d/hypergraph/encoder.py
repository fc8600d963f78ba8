"""One modality's hypergraph transformer: Eq. 1 of Zhang et al."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from omop_t2d.hypergraph.attention import AttentionBlock
from omop_t2d.hypergraph.product import Incidence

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
    """A table of nodes, then `2 * layers + 1` blocks that alternate nodes to hyperedges and hyperedges to nodes."""

    states: Tensor
    """The nodes after each layer, as the next block takes them."""

    def __init__(self, table: Tensor, *, layers: int, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.table = nn.Parameter(table)
        self.dropout = dropout
        inputs = [table.shape[1]] + [width] * (2 * layers)
        self.blocks = nn.ModuleList(AttentionBlock(size, width, heads) for size in inputs)
        self.norms = nn.ModuleList(Normalisation(width) for _ in inputs)
        self.register_buffer("states", torch.zeros(layers, len(table), width))

    def forward(self, graph: Incidence) -> tuple[list[Tensor], Tensor]:
        """Each layer's embeddings of the people, and the last embeddings of the nodes.

        The rows of `graph` are people, then each node's own hyperedge. Out of training, what `place` needs is stored.
        """
        sources = dropout(self.table, self.dropout, self.training)
        people, nodes = [], self.table
        for step, (block, norm) in enumerate(zip(self.blocks, self.norms, strict=True)):
            if step % 2 == 0:
                edges, sources = norm(block(graph, sources))
                people.append(edges[: -len(self.table)])
            else:
                nodes, sources = norm(block(graph.T, sources))
                if not self.training:
                    self.states[step // 2] = sources.detach()
        return people, nodes

    def place(self, people: Incidence) -> list[Tensor]:
        """Each layer's embeddings of people who read the stored nodes and send no message, so affect no one else."""
        steps = zip(self.blocks[::2], self.norms[::2], [self.table, *self.states], strict=True)
        return [norm.as_stored(block(people, nodes)) for block, norm, nodes in steps]
