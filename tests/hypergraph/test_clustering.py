import numpy as np
import pytest
import torch
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.hypergraph.clustering import clustering_loss, k_means, soft_assignment, target_distribution
from tests.hypergraph.reference import PUBLISHED, random_genotypes
from tests.hypergraph.test_deepwalk import communities


def test_the_loss_is_that_of_the_papers_equations():
    points, centroids = (np.random.default_rng(size).normal(size=(size, 3)) for size in (9, 4))
    q = np.array([[1 / (1 + np.sum((point - centroid) ** 2)) for centroid in centroids] for point in points])
    q /= q.sum(axis=1, keepdims=True)
    p = q**2 / q.sum(axis=0)
    points, centroids = torch.tensor(points), torch.tensor(centroids)
    loss = clustering_loss(points, centroids, target_distribution(soft_assignment(points, centroids)))
    assert loss.item() == pytest.approx(entropy(p, q, axis=1).mean())


def test_k_means_is_as_tight_as_scikit_learns():
    points, _ = make_blobs(500, 4, centers=6, cluster_std=3, random_state=0)
    torch.manual_seed(0)
    inertia = torch.cdist(torch.tensor(points), k_means(torch.tensor(points), 6)).amin(dim=1).square().sum()
    assert inertia <= 1.001 * KMeans(6, n_init=10, random_state=0).fit(points).inertia_


def test_joint_training_sharpens_the_clusters_of_people_codes_and_snps():
    codes, community = communities(400, 20, 3)
    X = {"ehr": codes, "gene": random_genotypes(0, 400)}
    labels = codes[:, :20].sum(axis=1) > 3
    options = PUBLISHED | {"layers": 1, "epochs": 40, "warmup_epochs": 10, "patience": None, "clusters": 3}
    apart, joint = (
        HypergraphClassifier(**options, cluster_people="all", cluster_weight=weight, random_state=0).fit(X, labels)
        for weight in (0, 2)
    )
    assert joint.epochs_ == 40
    assert joint.node_clusters_["gene"].shape == (7, 3)
    assert adjusted_rand_score(community, joint.node_clusters_["ehr"].argmax(axis=1)) > 0.9
    before, after = ([model.predict_clusters(X), *model.node_clusters_.values()] for model in (apart, joint))
    for loose, sharp in zip(before, after, strict=True):
        assert sharp.max(axis=1).mean() > loose.max(axis=1).mean() + 0.02
