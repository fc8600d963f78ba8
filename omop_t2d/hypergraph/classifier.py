"""The hypergraph model as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from omop_t2d.hypergraph.attribution import Contributions, Importance, attribute, importance
from omop_t2d.hypergraph.clustering import soft_assignment
from omop_t2d.hypergraph.modalities import People, as_people, chunks, describe
from omop_t2d.hypergraph.model import fit_model, incidences
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.hypergraph.recipe import Recipe
from omop_t2d.hypergraph.samples import Sample, binary_classes, hold_out
from omop_t2d.hypergraph.storage import Fitted, read_fitted, write_fitted

if TYPE_CHECKING:
    from omop_t2d.settings.resources import Resources
    from omop_t2d.settings.study import Settings


class HypergraphClassifier(ClassifierMixin, BaseEstimator):
    """Predicts a binary label from the codes and genotypes of people. The defaults are the recommended model.

    `X` is a people-by-codes matrix, in which any entry above zero means that the person has the code; or `Genotypes`;
    or a dict of these by modality name. A person's results never depend on who else is in `X`.

    The parameters mean what the `[model]` settings of the same names do, with None for `patience` to run every epoch
    and for `batch_size` to take everyone. With `clusters` above 0, people, codes and SNPs are also each put in that
    many clusters while the network trains (Zhang et al. 2025); `cluster_people` is "cases" or "all".

    After `fit`: `classes_`; `epochs_`, the number kept; and by modality `node_embeddings_` and `node_clusters_`, with
    a row for each code or SNP.

    >>> codes = np.random.default_rng(0).random((300, 12)) < 0.5
    >>> labels = codes[:, 0] != codes[:, 1]
    >>> HypergraphClassifier(random_state=0).fit(codes[:200], labels[:200]).score(codes[200:], labels[200:])
    1.0
    """

    def __init__(
        self,
        *,
        additive: bool = True,
        node_table: str = "fixed",
        node_width: int = 128,
        layers: int = 0,
        heads: int = 4,
        width: int = 16,
        dropout: float = 0.0,
        epochs: int = 60,
        patience: int | None = 8,
        batch_size: int | str | None = "auto",
        learning_rate: float = 1e-2,
        weight_decay: float = 1e-3,
        clusters: int = 0,
        cluster_people: str = "cases",
        cluster_weight: float = 2.0,
        warmup_epochs: int = 40,
        device: str = "auto",
        kernels: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.additive = additive
        self.node_table = node_table
        self.node_width = node_width
        self.layers = layers
        self.heads = heads
        self.width = width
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
        chosen = settings.model.model_dump(include={field.name for field in fields(Recipe)})
        # A study file has no way to write None.
        chosen |= {name: chosen[name] or None for name in ("patience", "batch_size")}
        return cls(**chosen, device=resources.device, kernels=resources.kernels, random_state=seed)

    def recipe(self) -> Recipe:
        """The parameters that shape the model, checked."""
        return Recipe(**{field.name: getattr(self, field.name) for field in fields(Recipe)})

    def fit(self, X: Any, y: Any, *, validation: tuple[Any, Any] | None = None, unlabelled: Any = None) -> Self:
        """Fit to `X` and its labels `y`.

        `validation` people stop the training early and weigh the network against the additive path, and are otherwise
        unseen. If they are needed and not given, an eighth of `X` is held out. `unlabelled` people join the graph.
        """
        recipe, backend, classes = self.recipe(), self._backend(), binary_classes(y)
        everyone = Sample.of(X, y, classes)
        modalities = describe(everyone.people)
        others = None if unlabelled is None else as_people(unlabelled, modalities)
        with torch.random.fork_rng(devices=[backend.device] if backend.device.type == "cuda" else []):
            torch.manual_seed(check_random_state(self.random_state).randint(2**31))
            training, held_out = everyone, None
            if validation is not None:
                held_out = Sample.of(*validation, classes, modalities)
            elif recipe.additive or recipe.patience is not None:
                training, held_out = hold_out(everyone)
            model, epochs = fit_model(training, held_out, others, recipe, backend)
        if recipe.additive and training is not everyone:
            # This path needs no validation, so it can have them back.
            model.set_additive(everyone, backend)
        seed = self.random_state if isinstance(self.random_state, int) else None
        return self._take_up(Fitted(model, recipe, classes.tolist(), epochs, seed))

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second class."""
        check_is_fitted(self)
        return self._each(X, self.fitted_.model).astype(np.float64)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, at the share of cases in the training people."""
        return special.expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def embed(self, X: Any) -> np.ndarray:
        """The network's embedding of each person, as the predictor and the clustering take it."""
        check_is_fitted(self)
        return self._each(X, self.fitted_.model.network.place)

    def predict_clusters(self, X: Any) -> np.ndarray:
        """Each person's share in each cluster."""
        check_is_fitted(self)
        if not self.fitted_.recipe.clusters:
            raise ValueError("The model has no clusters. Set `clusters` and fit it again.")
        network = self.fitted_.model.network
        return self._each(X, lambda people: soft_assignment(network.place(people), network.centroids[0]))

    def attributions(self, X: Any) -> dict[str, Contributions]:
        """By modality, what each code or SNP adds to each person's log odds: sparse for codes, dense for SNPs.

        A code is set against not having it, and a genotype against the training people's mean. The figure is exact
        for the weights of codes, SNPs and conjunctions, and to first order for the network and the record's length.
        """
        people = self._checked(X)
        return attribute(self.fitted_.model, people, self._backend())

    def importance(self, X: Any) -> dict[str, Importance]:
        """By modality, `attributions` summed up over the people in `X`."""
        people = self._checked(X)
        return importance(self.fitted_.model, people, self._backend())

    def save(self, folder: Path | str) -> None:
        """Write the fitted model into `folder`. It holds no person's record."""
        check_is_fitted(self)
        write_fitted(self.fitted_, Path(folder))

    @classmethod
    def load(cls, folder: Path | str, *, device: str = "auto", kernels: str = "auto") -> Self:
        """The model that `save` wrote, ready to score."""
        fitted = read_fitted(Path(folder))
        return cls(**asdict(fitted.recipe), device=device, kernels=kernels, random_state=fitted.seed)._take_up(fitted)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        # The tag means poor on scikit-learn's continuous test data, all of which counts as present.
        tags.classifier_tags.multi_class, tags.classifier_tags.poor_score = False, True
        return tags

    def _take_up(self, fitted: Fitted) -> Self:
        # Dense products round differently with the number of rows. In float64 that is lost when results are rounded.
        network = fitted.model.double().network
        self.fitted_, self.classes_, self.epochs_ = fitted, np.array(fitted.classes), fitted.epochs
        self.n_features_in_ = sum(one.columns for one in network.modalities)
        self.node_embeddings_, self.node_clusters_ = {}, {}
        _, *centroids = network.centroids
        for one, columns, its_centroids in zip(network.modalities, fitted.model.columns, centroids, strict=True):
            self.node_embeddings_[one.name] = columns.float().numpy(force=True)
            self.node_clusters_[one.name] = soft_assignment(columns, its_centroids).float().numpy(force=True)
        return self

    def _backend(self) -> Backend:
        return Backend.choose(self.device, self.kernels)

    def _checked(self, X: Any) -> People:
        """`X` in standard form, with the model on the device that is now asked for."""
        check_is_fitted(self)
        self.fitted_.model.to(self._backend().device)
        return as_people(X, self.fitted_.model.network.modalities)

    def _each(self, X: Any, work: Callable[[Sequence[Incidence]], Tensor]) -> np.ndarray:
        parts = (work(incidences(chunk, self._backend())) for chunk in chunks(self._checked(X)))
        return np.concatenate([part.float().numpy(force=True) for part in parts])
