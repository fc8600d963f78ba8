"""The whole risk model, and the order in which its parts are fitted."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import optimize
from torch import Tensor, nn

from omop_t2d.hypergraph.additive import Terms, fit_additive
from omop_t2d.hypergraph.deepwalk import deepwalk, walk_components
from omop_t2d.hypergraph.encoder import Encoder
from omop_t2d.hypergraph.fitting import Trainer, Validation
from omop_t2d.hypergraph.modalities import Modality, People, describe, factors, join
from omop_t2d.hypergraph.network import Network
from omop_t2d.hypergraph.product import Backend, Incidence
from omop_t2d.hypergraph.recipe import Recipe
from omop_t2d.hypergraph.samples import Sample

NETWORK_ONLY, ADDITIVE_ONLY = (1.0, 0.0, 0.0), (0.0, 1.0, 1.0)
NETWORK_TOLL = 3.0
"""The log likelihood on validation that the network must earn for each unit of its share."""
CALIBRATION_PRECISION = 25.0
"""How firmly the scale of the log odds is held to 1."""
MOST_ANCESTRY_AXES = 16


class Model(nn.Module):
    """The log odds are a weighted sum of the network's and, if there is one, the additive path's."""

    intercept: Tensor
    blend: Tensor
    """The weight of each of `paths`."""

    def __init__(self, network: Network, additive: Sequence[Terms], columns: Sequence[Tensor]) -> None:
        super().__init__()
        self.network = network
        self.additive = nn.ModuleList(additive)
        self.columns = nn.ParameterList(one.detach().clone() for one in columns)
        self.register_buffer("intercept", torch.zeros(()))
        self.register_buffer("blend", torch.tensor(NETWORK_ONLY))

    def forward(self, people: Sequence[Incidence]) -> Tensor:
        return self.paths(people) @ self.blend

    def paths(self, people: Sequence[Incidence]) -> Tensor:
        """Each person's log odds by the network and by the additive path's codes, and what its genotypes add."""
        by_network = self.network.predictor(self.network.place(people))
        by_kind = [self.intercept.expand_as(by_network), torch.zeros_like(by_network)]
        for modality, terms, incidence in zip(self.network.modalities, self.additive, people, strict=False):
            by_kind[modality.genotypes] = by_kind[modality.genotypes] + terms(incidence)
        return torch.column_stack([by_network, *by_kind])

    def set_additive(self, sample: Sample, backend: Backend) -> None:
        terms, intercept = fit_additive(sample.people, sample.labels, backend)
        self.additive = nn.ModuleList(terms)
        self.intercept.fill_(intercept)


def incidences(people: People, backend: Backend) -> list[Incidence]:
    return [backend.incidence(factors(matrix)).in_single_precision() for matrix in people.values()]


def build_network(people: People, recipe: Recipe, backend: Backend) -> Network:
    """An untrained network whose node tables come from the graph of `people`."""
    encoders = [
        Encoder(_node_table(modality, graph, recipe), graph.T.row_sums()[:, 0] / graph.shape[0], recipe)
        for modality, graph in zip(describe(people), incidences(people, backend), strict=True)
    ]
    return Network(describe(people), encoders, recipe.clusters).to(backend.device)


def fit_model(
    training: Sample, held_out: Sample | None, unlabelled: People | None, recipe: Recipe, backend: Backend
) -> tuple[Model, int]:
    """The fitted model, and the number of epochs kept. `held_out` people only stop the training and set the blend."""
    validation = None
    if held_out is not None and len(held_out.labels):
        labels = torch.tensor(held_out.labels, dtype=torch.float32, device=backend.device)
        validation = Validation(incidences(held_out.people, backend), labels)
    people = training.people if unlabelled is None else join(training.people, unlabelled)
    trainer = Trainer(build_network(people, recipe, backend), people, training.labels, recipe, backend)
    epochs = trainer.run(validation)
    model = Model(trainer.network, [], trainer.settle().columns).to(backend.device).requires_grad_(False).eval()
    del trainer  # Its graphs are the largest thing held.
    if recipe.additive:
        model.set_additive(training, backend)
        model.blend.copy_(torch.tensor(ADDITIVE_ONLY if validation is None else _choose_blend(model, validation)))
    return model, epochs


def _node_table(modality: Modality, graph: Incidence, recipe: Recipe) -> Tensor:
    if recipe.node_table == "trained":
        return deepwalk(graph, recipe.node_width)
    return walk_components(
        graph, min(recipe.node_width, MOST_ANCESTRY_AXES) if modality.genotypes else recipe.node_width
    )


def _choose_blend(model: Model, validation: Validation) -> np.ndarray:
    """The paths' weights, from the network's share and a scale. Without evidence these stay at 0 and 1.

    Genotypes keep their full weight, since the network sees little in them but ancestry.
    """
    paths, labels = (one.cpu().double().numpy() for one in (model.paths(validation.people), validation.labels))

    def loss(point: np.ndarray) -> float:
        # The shift is not kept. It stops a path from winning by guessing validation's share of cases.
        share, scale, shift = point
        log_odds = scale * (paths @ [share, 1 - share, 1]) + shift
        misfit = (np.logaddexp(0, log_odds) - log_odds * labels).sum()
        return misfit + NETWORK_TOLL * share + CALIBRATION_PRECISION * (scale - 1) ** 2 / 2

    share, scale, _ = optimize.minimize(loss, [0.5, 1, 0], bounds=[(0, 1), (0.1, 10), (-10, 10)]).x
    return scale * np.array([share, 1 - share, 1])
