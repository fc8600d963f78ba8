"""Node embeddings from DeepWalk (Perozzi et al., KDD 2014), on walks that step from a node through a person to a node.

Skip-gram factorises the log of how much more often two nodes share a window than by chance. That ratio has a closed
form in the walk's leading eigenvectors (NetMF: Qiu et al., WSDM 2018), so no walk has to be sampled: the result is that
of endlessly many walks, for a few sparse products.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from omop_t2d.hypergraph.product import Incidence

WINDOW = 5
POWER_STEPS = 6
SPARE_VECTORS = 16
MOST_CONTEXTS = 1024
FADE = (0.9, 1.2)
"""Eigenvalues, as multiples of the largest that noise gives, between which a component fades in."""


def deepwalk(incidence: Incidence, size: int) -> Tensor:
    """Embeddings of the columns of a people-by-nodes `incidence`, of unit length, or zero for a node in no person."""
    contexts = incidence.T.row_sums()[:, 0].argsort(descending=True, stable=True)[:MOST_CONTEXTS]
    half = window_factor(incidence, size)
    information = (half @ half[contexts].T).clamp_min_(0).log1p_()
    squares, directions = torch.linalg.eigh((information.T @ information).double())
    squares, directions = squares[-size:], directions[:, -size:]
    embeddings = information @ (directions * squares.clamp_min(1e-9) ** -0.25).float()
    return pad(normalize(embeddings), (0, size - embeddings.shape[1]))


def window_factor(incidence: Incidence, rank: int) -> Tensor:
    """H, such that 1 + H H' is how many times more often two nodes share a window of a walk than by chance."""
    degrees = incidence.T.row_sums()
    values, vectors = _spectrum(incidence, rank)
    over_window = torch.stack([values**length for length in range(1, WINDOW + 1)]).mean(dim=0)
    return vectors * (degrees.sum() * over_window / degrees.clamp_min(1)).sqrt()


def walk_components(incidence: Incidence, most: int) -> Tensor:
    """The walk's eigenvectors that stand above noise, scaled so that a person's sum of each has unit variance.

    A faint group of codes thus counts for as much as the strongest comorbidity. The largest eigenvalue of noise is
    the Marchenko-Pastur edge of a graph with the same degrees.
    """
    sizes, degrees = incidence.row_sums(), incidence.T.row_sums()
    values, vectors = _spectrum(incidence, most)
    noise = (sizes.count_nonzero() ** 0.5 + degrees.count_nonzero() ** 0.5) ** 2 / degrees.sum().clamp_min(1)
    strength = ((values / noise.clamp_min(1e-9) - FADE[0]) / (FADE[1] - FADE[0])).clamp(0, 1)
    components = vectors * strength / (incidence @ vectors).std(dim=0).clamp_min(1e-3)
    return components[:, -max(int(strength.count_nonzero()), 1) :].contiguous()


def _spectrum(incidence: Incidence, rank: int) -> tuple[Tensor, Tensor]:
    """The leading eigenvalues, rising, and eigenvectors of the walk in its symmetric form, by subspace iteration."""
    sizes, degrees = incidence.row_sums().clamp_min(1), incidence.T.row_sums()
    scale = degrees.clamp_min(1).rsqrt()
    stationary = (degrees / degrees.sum().clamp_min(1)).sqrt()

    def step(vectors: Tensor) -> Tensor:
        moved = scale * (incidence.T @ ((incidence @ (scale * vectors)) / sizes))
        # The stationary part is chance.
        return moved - stationary @ (stationary.T @ moved)

    basis = torch.randn(len(degrees), min(rank + SPARE_VECTORS, len(degrees))).to(incidence.device)
    for _ in range(POWER_STEPS):
        basis = torch.linalg.qr(step(basis)).Q
    values, vectors = torch.linalg.eigh((basis.T @ step(basis)).double())
    return values[-rank:].clamp_min(0).float(), basis @ vectors[:, -rank:].float() * (degrees > 0)
