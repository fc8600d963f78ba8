"""The dual-layer hypergraph of Zhang et al.: an encoder for each modality, and a shared predictor."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from omop_t2d.hypergraph.encoder import Encoder
from omop_t2d.hypergraph.modalities import Modality
from omop_t2d.hypergraph.product import Incidence

PREDICTOR_WIDTH = 64


@dataclass(frozen=True)
class Embeddings:
    """Of the people, and of each modality's columns. A SNP's is that of its three nodes, side by side."""

    people: Tensor
    columns: list[Tensor]


class Network(nn.Module):
    """The encoders, the predictor, and the centroids of the people's and the columns' clusters."""

    def __init__(self, modalities: Sequence[Modality], encoders: Sequence[Encoder], clusters: int) -> None:
        super().__init__()
        self.modalities = modalities
        self.encoders = nn.ModuleList(encoders)
        person_width = sum(encoder.person_width for encoder in encoders)
        self.predictor = nn.Sequential(
            nn.Linear(person_width, PREDICTOR_WIDTH),
            nn.ReLU(inplace=True),
            # LayerNorm would hide the size of a fixed table's sums.
            nn.Identity() if encoders[0].fixed else nn.LayerNorm(PREDICTOR_WIDTH),
            nn.Linear(PREDICTOR_WIDTH, 1),
            nn.Flatten(0),
        )
        pairs = zip(modalities, encoders, strict=True)
        widths = [person_width, *(encoder.node_width * one.nodes // one.columns for one, encoder in pairs)]
        self.centroids = nn.ParameterList(torch.zeros(clusters, size) for size in widths)

    def forward(self, graphs: Sequence[Incidence], people: int) -> Embeddings:
        parts, columns = [], []
        for modality, encoder, graph in zip(self.modalities, self.encoders, graphs, strict=True):
            its_parts, nodes = encoder(graph, people)
            parts += its_parts
            columns.append(nodes.reshape(modality.columns, -1))
        return Embeddings(torch.cat(parts, dim=1), columns)

    def place(self, people: Sequence[Incidence]) -> Tensor:
        """Embeddings of people outside the graph. See `Encoder.place`."""
        placed = (encoder.place(incidence) for encoder, incidence in zip(self.encoders, people, strict=True))
        return torch.cat([part for parts in placed for part in parts], dim=1)
