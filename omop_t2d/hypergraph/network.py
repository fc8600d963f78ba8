"""The dual-layer hypergraph of Zhang et al.: an encoder for each modality, and a shared predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from omop_t2d.hypergraph.encoder import Encoder
from omop_t2d.hypergraph.modalities import Modality
from omop_t2d.hypergraph.product import Incidence

PREDICTOR_WIDTH = 64
FIXED_GENOTYPE_GAIN = 0.15
"""A fixed table of genotypes holds mostly ancestry, so the predictor should be slow to lean on it."""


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
        self.encoders: Any = nn.ModuleList(encoders)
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
        parts, nodes = zip(
            *(encoder(graph, people) for encoder, graph in zip(self.encoders, graphs, strict=True)), strict=True
        )
        columns = [table.reshape(modality.columns, -1) for modality, table in zip(self.modalities, nodes, strict=True)]
        return Embeddings(self._side_by_side(parts), columns)

    def place(self, people: Sequence[Incidence]) -> Tensor:
        """Embeddings of people outside the graph. See `Encoder.place`."""
        return self._side_by_side([encoder.place(one) for encoder, one in zip(self.encoders, people, strict=True)])

    def _side_by_side(self, by_modality: Sequence[list[Tensor]]) -> Tensor:
        joined = []
        for modality, encoder, parts in zip(self.modalities, self.encoders, by_modality, strict=True):
            joined += [FIXED_GENOTYPE_GAIN * part for part in parts] if modality.genotypes and encoder.fixed else parts
        return torch.cat(joined, dim=1)
