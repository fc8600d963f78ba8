"""Training of the network: classification, then classification and clustering together."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from omop_t2d.hypergraph.clustering import clustering_loss, k_means, soft_assignment, target_distribution
from omop_t2d.hypergraph.modalities import People, count, factors, take, with_own_edges
from omop_t2d.hypergraph.network import Embeddings, Network
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.hypergraph.recipe import Recipe
from omop_t2d.progress import track

GRADIENT_NORM = 1.0
TARGET_EPOCHS = 10
"""How long the clustering's target distribution is held."""


@dataclass(frozen=True)
class Batch:
    """Some of the graph's people, in order, and the hypergraphs that they span."""

    rows: Tensor
    labels: Tensor
    """Of the first of them; the rest have none."""
    graphs: list[Incidence]


@dataclass(frozen=True)
class Validation:
    """Labelled people outside the graph."""

    people: list[Incidence]
    labels: Tensor


class Trainer:
    """Trains `network` on a graph of `people`, of whom the first have `labels`."""

    def __init__(self, network: Network, people: People, labels: np.ndarray, recipe: Recipe, backend: Backend) -> None:
        self.network, self.recipe = network, recipe

        def batch(rows: np.ndarray) -> Batch:
            chains = map(factors, (people if len(rows) == count(people) else take(people, rows)).values())
            # A node's own hyperedge only matters to the layers that update nodes.
            graphs = [backend.incidence(with_own_edges(chain) if recipe.layers else chain) for chain in chains]
            known = torch.tensor(labels[rows[rows < len(labels)]], dtype=torch.float32, device=backend.device)
            return Batch(torch.as_tensor(rows, device=backend.device), known, graphs)

        self.whole = batch(np.arange(count(people)))
        # Dealt once, because a batch's transposes cost several steps to build.
        hands = np.array_split(torch.randperm(count(people)).numpy(), recipe.batches(count(people)))
        self.batches = [batch(np.sort(rows)) for rows in hands] if len(hands) > 1 else [self.whole]
        self.optimiser = torch.optim.Adam(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        self.clustered = torch.full((count(people),), recipe.cluster_people == "all", device=backend.device)
        self.clustered[: len(labels)] |= self.whole.labels > 0
        self.targets: list[Tensor] = []

    def run(self, validation: Validation | None) -> int:
        """Train to the end, and give the number of epochs kept."""
        if not self.recipe.clusters:
            return self._train(self.recipe.epochs, validation)
        warmup = min(self.recipe.warmup_epochs, self.recipe.epochs)
        kept = self._train(warmup, validation)
        self._start_clustering()
        return kept + self._train(self.recipe.epochs - warmup, validation)

    def step(self, batch: Batch) -> None:
        """One update of the weights."""
        embeddings = self.network.train()(batch.graphs, len(batch.rows))
        logits = self.network.predictor(embeddings.people)[: len(batch.labels)]
        loss = binary_cross_entropy_with_logits(logits, batch.labels, reduction="sum") / max(len(logits), 1)
        if self.targets:
            loss = loss + self.recipe.cluster_weight * self._clustering_losses(embeddings, batch.rows)
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), GRADIENT_NORM)
        self.optimiser.step()

    @torch.no_grad()
    def settle(self) -> Embeddings:
        """Pass the whole graph without dropout, which stores the node states and statistics that scoring reads."""
        return self.network.eval()(self.whole.graphs, len(self.whole.rows))

    def _train(self, epochs: int, validation: Validation | None) -> int:
        """Run up to `epochs`. With patience, go back to the best of them on `validation`."""
        best_loss, kept, best_state = math.inf, epochs, None
        for epoch in track(range(epochs), "Training"):
            if self.targets and epoch > 0 and epoch % TARGET_EPOCHS == 0:
                self._refresh_targets()
            for index in torch.randperm(len(self.batches)).tolist():
                self.step(self.batches[index])
            if self.recipe.patience is None or validation is None:
                continue
            if (loss := self._validation_loss(validation)) < best_loss:
                best_loss, kept, best_state = loss, epoch + 1, copy.deepcopy(self.network.state_dict())
            elif epoch + 1 - kept >= self.recipe.patience:
                break
        if best_state is not None:
            self.network.load_state_dict(best_state)
        return kept

    @torch.no_grad()
    def _start_clustering(self) -> None:
        """Put the centroids where k-means does, and add the clustering losses from now on."""
        embeddings = self.settle()
        groups = [embeddings.people[self.clustered], *embeddings.columns]
        for points, centroids in zip(groups, self.network.centroids, strict=True):
            centroids.copy_(k_means(points, len(centroids)))
        self._refresh_targets()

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
    def _validation_loss(self, validation: Validation) -> float:
        self.settle()
        logits = self.network.predictor(self.network.place(validation.people))
        return binary_cross_entropy_with_logits(logits, validation.labels).item()
