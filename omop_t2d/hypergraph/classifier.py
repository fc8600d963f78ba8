"""The hypergraph model as a scikit-learn estimator."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import train_test_split
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from omop_t2d.hypergraph.attribution import Contributions, Importance, contributions, sensitivities, summarise
from omop_t2d.hypergraph.clustering import soft_assignment
from omop_t2d.hypergraph.deepwalk import deepwalk
from omop_t2d.hypergraph.fitting import Trainer
from omop_t2d.hypergraph.modalities import Modality, People, as_people, count, describe, factors, join, take
from omop_t2d.hypergraph.network import Network
from omop_t2d.hypergraph.product import Backend, Incidence

if TYPE_CHECKING:
    from omop_t2d.settings.resources import Resources
    from omop_t2d.settings.study import Settings

CHUNK = 4096


class HypergraphClassifier(ClassifierMixin, BaseEstimator):
    """Predicts a binary label from people-by-codes matrices and genotypes."""

    def __init__(
        self,
        *,
        layers: int = 1,
        heads: int = 4,
        width: int = 48,
        node_width: int = 32,
        dropout: float = 0.2,
        epochs: int = 60,
        patience: int | None = 6,
        batch_size: int | None = 2048,
        learning_rate: float = 3e-3,
        weight_decay: float = 1e-3,
        clusters: int = 0,
        cluster_people: str = "cases",
        cluster_weight: float = 2.0,
        warmup_epochs: int = 30,
        device: str = "auto",
        kernels: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.layers = layers
        self.heads = heads
        self.width = width
        self.node_width = node_width
        self.dropout = dropout
        self.epochs = epochs
        self.patience = patience
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.clusters = clusters
        self.cluster_people = cluster_people
        self.cluster_weight = cluster_weight
        self.warmup_epochs = warmup_epochs
        self.device = device
        self.kernels = kernels
        self.random_state = random_state

    @classmethod
    def from_settings(cls, settings: Settings, resources: Resources, seed: int) -> Self:
        """The classifier that a study's `[model]` section describes."""
        chosen = settings.model.model_dump(include=set(cls._get_param_names()))
        # A study file has no way to write None.
        chosen |= {name: chosen[name] or None for name in ("patience", "batch_size")}
        return cls(**chosen, device=resources.device, kernels=resources.kernels, random_state=seed)

    def fit(self, X: Any, y: Any, *, validation: tuple[Any, Any] | None = None, unlabelled: Any = None) -> Self:
        people, backend = as_people(X), self._backend()
        self.modalities_ = describe(people)
        self.classes_, labels = np.unique(y, return_inverse=True)
        seed = check_random_state(self.random_state).randint(2**31)
        held = None
        if validation is not None:
            held = as_people(validation[0]), np.searchsorted(self.classes_, validation[1])
        elif self.patience is not None:
            kept, out = train_test_split(np.arange(len(labels)), test_size=0.125, stratify=labels, random_state=seed)
            held, people, labels = (take(people, out), labels[out]), take(people, kept), labels[kept]
        if unlabelled is not None:
            people = join(people, as_people(unlabelled))
        as_tensor = lambda values: torch.tensor(values, dtype=torch.float32, device=backend.device)  # noqa: E731
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            graphs = self._incidences(people)
            self.degrees_ = [(g.T @ torch.ones(g.shape[0], 1, device=backend.device)) for g in graphs]
            self.network_ = self._network([deepwalk(g, self.node_width, backend.device) for g in graphs])
            trainer = Trainer(
                self.network_,
                people,
                as_tensor(labels),
                backend,
                batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                weight_decay=self.weight_decay,
            )
            watch = None if held is None else (self._incidences(held[0]), as_tensor(held[1]))
            first = min(self.warmup_epochs, self.epochs) if self.clusters else self.epochs
            self.epochs_ = trainer.train(first, self.patience, watch)
            if self.clusters:
                trainer.start_clustering(self.cluster_weight, cases_only=self.cluster_people == "cases")
                self.epochs_ += trainer.train(self.epochs - first, self.patience, watch)
            self._keep_columns(trainer.settle().columns)
        return self

    def _keep_columns(self, columns: Sequence[Tensor]) -> None:
        names = [modality.name for modality in self.modalities_]
        self.node_embeddings_ = {name: one.detach().cpu().numpy() for name, one in zip(names, columns, strict=True)}
        self.node_clusters_ = {
            name: soft_assignment(one, centroids).detach().cpu().numpy()
            for name, one, centroids in zip(names, columns, list(self.network_.centroids)[1:], strict=True)
        }

    def decision_function(self, X: Any) -> np.ndarray:
        return self._each(X, self._log_odds)

    def predict_proba(self, X: Any) -> np.ndarray:
        risk = special.expit(self.decision_function(X).astype(np.float64))
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    def embed(self, X: Any) -> np.ndarray:
        return self._each(X, self.network_.place)

    def predict_clusters(self, X: Any) -> np.ndarray:
        return self._each(X, lambda people: soft_assignment(self.network_.place(people), self.network_.centroids[0]))

    def attributions(self, X: Any) -> dict[str, Contributions]:
        chunks = [self._contributions(chunk) for chunk in self._chunks(X)]
        return {
            one.name: (np.vstack if one.genotypes else sparse.vstack)([chunk[one.name] for chunk in chunks])
            for one in self.modalities_
        }

    def importance(self, X: Any) -> dict[str, Importance]:
        chunks = [(chunk, self._contributions(chunk)) for chunk in self._chunks(X)]
        people = sum(count(chunk) for chunk, _ in chunks)
        return {m.name: summarise(((c[m.name], a[m.name]) for c, a in chunks), people) for m in self.modalities_}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        state = dict(self.network_.state_dict())
        for index, one in enumerate(self.modalities_):
            state[f"degrees.{index}"] = self.degrees_[index]
            state[f"columns.{index}"] = torch.tensor(self.node_embeddings_[one.name])
        save_file(state, folder / "hypergraph.safetensors")
        parameters = {k: v for k, v in self.get_params().items() if k not in ("device", "kernels")}
        about = {"parameters": parameters, "classes": self.classes_.tolist(), "epochs": self.epochs_}
        about["modalities"] = [asdict(one) for one in self.modalities_]
        (folder / "hypergraph.json").write_text(json.dumps(about))

    @classmethod
    def load(cls, folder: Path, *, device: str = "auto", kernels: str = "auto") -> Self:
        about = json.loads((folder / "hypergraph.json").read_text())
        self = cls(**about["parameters"], device=device, kernels=kernels)
        self.classes_, self.epochs_ = np.array(about["classes"]), about["epochs"]
        self.modalities_ = [Modality(**one) for one in about["modalities"]]
        state = load_file(folder / "hypergraph.safetensors", device=str(self._backend().device))
        self.degrees_ = [state.pop(f"degrees.{i}") for i in range(len(self.modalities_))]
        columns = [state.pop(f"columns.{i}") for i in range(len(self.modalities_))]
        self.network_ = self._network([torch.zeros(one.nodes, self.node_width) for one in self.modalities_]).eval()
        self.network_.load_state_dict(state)
        self._keep_columns(columns)
        return self

    def _network(self, tables: Sequence[Tensor]) -> Network:
        shape = {name: getattr(self, name) for name in ("layers", "width", "heads", "dropout", "clusters")}
        return Network(self.modalities_, tables, **shape).to(self._backend().device)

    def _backend(self) -> Backend:
        return Backend.choose(self.device, self.kernels)

    def _incidences(self, people: People) -> list[Incidence]:
        return [self._backend().incidence(factors(matrix)) for matrix in people.values()]

    def _log_odds(self, people: Sequence[Incidence]) -> Tensor:
        return self.network_.predictor(self.network_.place(people))

    def _chunks(self, X: Any) -> Iterator[People]:
        check_is_fitted(self)
        people = as_people(X)
        return (take(people, slice(start, start + CHUNK)) for start in range(0, max(count(people), 1), CHUNK))

    @torch.no_grad()
    def _each(self, X: Any, work: Any) -> np.ndarray:
        return np.concatenate([work(self._incidences(chunk)).cpu().numpy() for chunk in self._chunks(X)])

    def _contributions(self, chunk: People) -> dict[str, Contributions]:
        found = zip(chunk.items(), sensitivities(self._log_odds, self._incidences(chunk)), self.degrees_, strict=True)
        return {name: contributions(matrix, *pair, degrees) for (name, matrix), pair, degrees in found}
