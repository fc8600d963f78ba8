"""Deep embedded clustering (Xie et al., ICML 2016): Eqs. 2 and 3 of Zhang et al."""

import torch
from sklearn.cluster import kmeans_plusplus
from torch import Tensor
from torch.nn.functional import one_hot

STARTS = 10
MOST_ITERATIONS = 50
SEEDING_SAMPLE = 2000


def soft_assignment(points: Tensor, centroids: Tensor) -> Tensor:
    """Q: each point's share in each cluster, by Student's t kernel.

    >>> soft_assignment(torch.tensor([[0.0]]), torch.tensor([[0.0], [3.0]])).numpy().round(3)
    array([[0.909, 0.091]], dtype=float32)
    """
    kernel = (1 + _squared_distances(points, centroids)).reciprocal()
    return kernel / kernel.sum(dim=1, keepdim=True)


def target_distribution(shares: Tensor) -> Tensor:
    """P: Q squared, over each cluster's total share, so that large clusters do not swallow small ones."""
    sharpened = shares.detach() ** 2 / shares.detach().sum(dim=0)
    return sharpened / sharpened.sum(dim=1, keepdim=True)


def clustering_loss(points: Tensor, centroids: Tensor, target: Tensor) -> Tensor:
    """KL(P || Q), as a mean over the points."""
    return (target * (target / soft_assignment(points, centroids)).log()).sum() / max(len(points), 1)


def k_means(points: Tensor, clusters: int) -> Tensor:
    """Centroids from the best of several runs of Lloyd's algorithm, on the points' own device."""
    # Drawn with replacement, so that there are enough even when clusters outnumber points.
    sample = points[torch.randint(len(points), (max(SEEDING_SAMPLE, clusters),))].cpu().numpy()
    seeds = torch.randint(2**31, (STARTS,)).tolist()
    runs = [
        _lloyd(points, points.new_tensor(kmeans_plusplus(sample, clusters, random_state=seed)[0])) for seed in seeds
    ]
    return min(runs, key=lambda centroids: _squared_distances(points, centroids).amin(dim=1).sum().item())


def _lloyd(points: Tensor, centroids: Tensor) -> Tensor:
    for _ in range(MOST_ITERATIONS):
        nearest = torch.addmm(centroids.square().sum(dim=1), points, centroids.T, alpha=-2).argmin(dim=1)
        members = one_hot(nearest, len(centroids)).T.to(points.dtype)
        sizes = members.sum(dim=1, keepdim=True)
        previous, centroids = centroids, torch.where(sizes > 0, members @ points / sizes, centroids)
        if torch.equal(previous, centroids):
            break
    return centroids


def _squared_distances(points: Tensor, centroids: Tensor) -> Tensor:
    lengths = points.square().sum(dim=1, keepdim=True) + centroids.square().sum(dim=1)
    return torch.addmm(lengths, points, centroids.T, alpha=-2).clamp_min(0)
