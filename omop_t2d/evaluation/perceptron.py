"""A multilayer perceptron over sparse or dense features, stopped early on validation."""

import copy
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from sklearn.metrics import log_loss
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

WIDTH = 64
BATCH_SIZE = 256
MAX_EPOCHS = 100
PATIENCE = 3


class Perceptron:
    """One hidden layer with dropout, over a list of blocks of features.

    scikit-learn's own cannot be given a validation set: it would split matched sets, and stop on accuracy.
    """

    def __init__(self, *, weight_decay: float, seed: int) -> None:
        self.weight_decay = weight_decay
        self.seed = seed

    def fit(self, blocks: list[Any], labels: np.ndarray, validation: tuple[list[Any], np.ndarray]) -> Self:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self._network = _Network([block.shape[1] for block in blocks])
            optimiser = torch.optim.Adam(self._network.parameters(), weight_decay=self.weight_decay, fused=True)
            best_loss, best_epoch, best_state = np.inf, 0, self._network.state_dict()
            for epoch in range(MAX_EPOCHS):
                self._run_epoch(blocks, torch.from_numpy(labels).float(), optimiser)
                loss = log_loss(validation[1], self.predict_proba(validation[0]))
                if loss < best_loss:
                    best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(self._network.state_dict())
                elif epoch - best_epoch >= PATIENCE:
                    break
        self._network.load_state_dict(best_state)
        return self

    @torch.no_grad()
    def predict_proba(self, blocks: list[Any]) -> np.ndarray:
        probability = self._network.eval()(blocks).double().sigmoid().numpy()
        return np.column_stack([1 - probability, probability])

    def _run_epoch(self, blocks: list[Any], labels: torch.Tensor, optimiser: torch.optim.Optimizer) -> None:
        self._network.train()
        for rows in torch.randperm(len(labels)).split(BATCH_SIZE):
            optimiser.zero_grad()
            logits = self._network([block[rows.numpy()] for block in blocks])
            binary_cross_entropy_with_logits(logits, labels[rows]).backward()
            optimiser.step()


class _Network(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(torch.randn(size, WIDTH) * 0.01 for size in sizes)
        self.bias = nn.Parameter(torch.zeros(WIDTH))
        self.head = nn.Sequential(nn.ReLU(), nn.Dropout(0.5), nn.Linear(WIDTH, 1))

    def forward(self, blocks: list[Any]) -> torch.Tensor:
        return self.head(sum(map(_product, blocks, self.weights), self.bias)).squeeze(1)


def _product(block: Any, weight: torch.Tensor) -> torch.Tensor:
    if not sparse.issparse(block):
        return torch.from_numpy(block) @ weight
    columns, starts, values = map(torch.from_numpy, (block.indices, block.indptr[:-1], block.data))
    return embedding_bag(columns, weight, starts, mode="sum", per_sample_weights=values)
