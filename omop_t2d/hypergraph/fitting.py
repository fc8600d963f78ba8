"""Training of the network: classification, then classification and clustering together."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from omop_t2d.hypergraph.clustering import clustering_loss, k_means, soft_assignment, target_distribution
from omop_t2d.hypergraph.modalities import People, count, factors, take, with_own_edges
from omop_t2d.hypergraph.network import Embeddings, Network
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.progress import track

GRADIENT_NORM = 1.0
TARGET_EPOCHS = 10
"""How long the clustering's target distribution is held."""


@dataclass(frozen=True)
class Batch:
    """Some of the graph's people, in order, and the hypergraphs that they span."""

    rows: Tensor
    graphs: list[Incidence]

    @classmethod
    def of(cls, people: People, backend: Backend, rows: np.ndarray | None = None) -> "Batch":
        chosen = people if rows is None else take(people, rows)
        graphs = [backend.incidence(with_own_edges(factors(matrix))) for matrix in chosen.values()]
        return cls(torch.as_tensor(np.arange(count(people)) if rows is None else rows, device=backend.device), graphs)


class Trainer:
    """Trains `network` on a graph of `people`, of whom the first have `labels`."""

    def __init__(
        self,
        network: Network,
        people: People,
        labels: Tensor,
        backend: Backend,
        *,
        batch_size: int | None,
        learning_rate: float,
        weight_decay: float,
    ) -> None:
        self.network, self.labels = network, labels
        self.whole = Batch.of(people, backend)
        self.batches = [self.whole]
        if batch_size is not None and batch_size < count(people):
            # Dealt once, because a batch's transposes cost several steps to build.
            hands = np.array_split(torch.randperm(count(people)).numpy(), math.ceil(count(people) / batch_size))
            self.batches = [Batch.of(people, backend, np.sort(rows)) for rows in hands]
        self.optimiser = torch.optim.Adam(network.parameters(), learning_rate, weight_decay=weight_decay, fused=True)
        self.clustered = torch.zeros(count(people), dtype=torch.bool, device=backend.device)
        self.cluster_weight = 0.0
        self.targets: list[Tensor] = []

    def train(self, epochs: int, patience: int | None, validation: tuple[Sequence[Incidence], Tensor] | None) -> int:
        """Run up to `epochs`, and give the number kept. With `patience`, that is the best on `validation`."""
        best_loss, kept, best_state = math.inf, epochs, None
        for epoch in track(range(epochs), "Training"):
            if self.cluster_weight and epoch % TARGET_EPOCHS == 0:
                self._refresh_targets()
            for index in torch.randperm(len(self.batches)).tolist():
                self.step(self.batches[index])
            if patience is None or validation is None:
                continue
            if (loss := self._validation_loss(*validation)) < best_loss:
                best_loss, kept, best_state = loss, epoch + 1, copy.deepcopy(self.network.state_dict())
            elif epoch + 1 - kept >= patience:
                break
        if best_state is not None:
            self.network.load_state_dict(best_state)
        return kept

    def step(self, batch: Batch) -> None:
        """One update of the weights."""
        embeddings = self.network.train()(batch.graphs)
        labelled = batch.rows[batch.rows < len(self.labels)]
        logits = self.network.predictor(embeddings.people)[: len(labelled)]
        loss = binary_cross_entropy_with_logits(logits, self.labels[labelled], reduction="sum") / max(len(labelled), 1)
        if self.targets:
            loss = loss + self.cluster_weight * self._clustering_losses(embeddings, batch.rows)
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_NORM)
        self.optimiser.step()

    @torch.no_grad()
    def settle(self) -> Embeddings:
        """Pass the whole graph without dropout, which stores the node states and statistics that scoring reads."""
        return self.network.eval()(self.whole.graphs)

    @torch.no_grad()
    def start_clustering(self, weight: float, *, cases_only: bool) -> None:
        """Put the centroids where k-means does, and add the clustering losses from now on."""
        self.cluster_weight = weight
        self.clustered[:] = not cases_only
        self.clustered[: len(self.labels)] |= self.labels > 0
        embeddings = self.settle()
        groups = [embeddings.people[self.clustered], *embeddings.columns]
        for points, centroids in zip(groups, self.network.centroids, strict=True):
            centroids.copy_(k_means(points, len(centroids)))

    @torch.no_grad()
    def _refresh_targets(self) -> None:
        embeddings = self.settle()
        people, *columns = map(soft_assignment, [embeddings.people, *embeddings.columns], self.network.centroids)
        people[self.clustered] = target_distribution(people[self.clustered])
        self.targets = [people, *map(target_distribution, columns)]

    def _clustering_losses(self, embeddings: Embeddings, rows: Tensor) -> Tensor:
        chosen = self.clustered[rows]
        groups = [embeddings.people if chosen.all() else embeddings.people[chosen], *embeddings.columns]
        targets = [self.targets[0][rows[chosen]], *self.targets[1:]]
        return torch.stack(list(map(clustering_loss, groups, self.network.centroids, targets))).sum()

    @torch.no_grad()
    def _validation_loss(self, people: Sequence[Incidence], labels: Tensor) -> float:
        self.settle()
        return binary_cross_entropy_with_logits(self.network.predictor(self.network.place(people)), labels).item()
