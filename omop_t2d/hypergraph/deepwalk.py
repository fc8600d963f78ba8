"""DeepWalk (Perozzi et al., KDD 2014) on walks that step from a node through a person to a node.

Skip-gram factorises the log of how much more often two nodes share a window than by chance. That ratio has a closed
form in the walk's leading eigenvectors (NetMF: Qiu et al., WSDM 2018), so no walk has to be sampled: the result is that
of endlessly many walks, for a few sparse products.
"""

import torch
from torch import Tensor

from omop_t2d.hypergraph.product import Incidence

WINDOW = 5
POWER_STEPS = 5
SPARE_VECTORS = 16
MOST_CONTEXTS = 1024


def deepwalk(incidence: Incidence, size: int, device: torch.device) -> Tensor:
    """Embeddings of the columns of a people-by-nodes `incidence`, of unit length, or zero for a node in no person."""
    degrees = incidence.T @ torch.ones(incidence.shape[0], 1, device=device)
    contexts = degrees[:, 0].argsort(descending=True, stable=True)[:MOST_CONTEXTS]
    half = window_factor(incidence, size, device)
    information = (half @ half[contexts].T).clamp_min_(0).log1p_()
    # The commonest nodes are the contexts that walks meet most, and a node's meetings with itself say nothing.
    information[contexts, torch.arange(len(contexts), device=device)] = 0
    squares, directions = torch.linalg.eigh((information.T @ information).double())
    squares, directions = squares.flip(0)[:size].clamp_min(1e-9), directions.flip(1)[:, :size]
    embeddings = information @ (directions * squares**-0.25).float()
    return torch.nn.functional.pad(torch.nn.functional.normalize(embeddings), (0, size - embeddings.shape[1]))


def window_factor(incidence: Incidence, rank: int, device: torch.device) -> Tensor:
    """H, such that 1 + H H' is how many times more often two nodes share a window of a walk than by chance."""
    people, nodes = incidence.shape
    degrees = incidence.T @ torch.ones(people, 1, device=device)
    sizes = (incidence @ torch.ones(nodes, 1, device=device)).clamp_min(1)
    volume = degrees.sum().clamp_min(1)
    scale = degrees.clamp_min(1).rsqrt() * (degrees > 0)
    stationary = (degrees / volume).sqrt()

    def step(vectors: Tensor) -> Tensor:
        """One step of the walk in its symmetric form, less the stationary part, which is chance."""
        moved = scale * (incidence.T @ ((incidence @ (scale * vectors)) / sizes))
        return moved - stationary @ (stationary.T @ moved)

    basis = torch.randn(nodes, min(rank + SPARE_VECTORS, nodes)).to(device)
    for _ in range(POWER_STEPS):
        basis = torch.linalg.qr(step(basis)).Q
    values, vectors = torch.linalg.eigh(basis.T @ step(basis))
    over_window = torch.stack([values.clamp_min(0) ** length for length in range(1, WINDOW + 1)]).mean(dim=0)
    return (scale * (basis @ vectors) * (volume * over_window).sqrt())[:, -rank:]
