"""The one sparse operator: a 0/1 matrix times a dense one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from omop_t2d.errors import UsageError

Product = Callable[[Tensor], Tensor]

LONG_ROW = 1024
SEGMENT = 256


@dataclass(frozen=True)
class Incidence:
    """A matrix of targets by sources, known only by its products, for a differentiable `incidence @ values`."""

    multiply: Product
    multiply_transposed: Product
    shape: tuple[int, int]
    device: torch.device

    def __matmul__(self, values: Tensor) -> Tensor:
        return _SparseProduct.apply(values, self)

    @property
    def T(self) -> Incidence:
        return Incidence(self.multiply_transposed, self.multiply, self.shape[::-1], self.device)

    def in_single_precision(self) -> Incidence:
        """The same matrix, whose product is taken in float32 whatever the values' type."""
        return replace(self, multiply=lambda values: self.multiply(values.float()).to(values.dtype))

    def row_sums(self) -> Tensor:
        """How many sources each target has, as a column."""
        return self.multiply(torch.ones(self.shape[1], 1, device=self.device))


@dataclass(frozen=True)
class Backend:
    """Where products run, and on which kernels."""

    device: torch.device
    kernel: Callable[[csr_array, torch.device], Product]

    @classmethod
    def choose(cls, device: str = "auto", kernels: str = "auto") -> Backend:
        """The backend named by the `device` and `kernels` options."""
        if device not in ("auto", "cpu", "cuda") or kernels not in ("auto", "torch-sparse"):
            raise ValueError("device must be auto, cpu or cuda, and kernels must be auto or torch-sparse.")
        if device == "cuda" and not torch.cuda.is_available():
            raise UsageError(
                "The device is `cuda`, but torch finds no GPU. Install a CUDA build of torch, or use `cpu`."
            )
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        if kernels == "auto":
            return cls(torch.device(device), _bag_kernel)
        _import_torch_sparse()
        return cls(torch.device(device), _torch_sparse_kernel)

    def incidence(self, factors: Sequence[csr_array]) -> Incidence:
        """The product of the 0/1 matrices `factors`, which is never formed.

        >>> matrix = Backend.choose("cpu").incidence([csr_array([[1, 1], [0, 1]])])
        >>> (matrix @ torch.tensor([[1.0], [10.0]])).tolist(), (matrix.T @ torch.ones(2, 1)).tolist()
        ([[11.0], [10.0]], [[1.0], [2.0]])
        """
        forward = self._chain(lambda: list(reversed(factors)))
        backward = self._chain(lambda: [factor.T.tocsr() for factor in factors])
        return Incidence(forward, backward, (factors[0].shape[0], factors[-1].shape[1]), self.device)

    def _chain(self, steps: Callable[[], list[csr_array]]) -> Product:
        # Built on first use, since scoring seldom needs the transpose.
        products = cache(lambda: [self.kernel(step, self.device) for step in steps()])

        def multiply(values: Tensor) -> Tensor:
            for product in products():
                # `contiguous` lets a lone column keep odd strides, on which the kernel is ten times slower.
                values = product(values.flatten().contiguous().view(values.shape))
            return values

        return multiply


class _SparseProduct(torch.autograd.Function):
    """The gradient is a product with the stored transpose, far quicker than the kernels' own backward passes."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, incidence: Incidence) -> Tensor:
        ctx.incidence = incidence
        return incidence.multiply(values.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.incidence.multiply_transposed(gradient), None


def _bag_kernel(matrix: csr_array, device: torch.device) -> Product:
    """`embedding_bag`, the quickest of torch's kernels for a matrix of ones."""
    long = np.flatnonzero(np.diff(matrix.indptr) > LONG_ROW)
    if not len(long):
        return _bags(matrix.indices, matrix.indptr, device)
    # A row is summed by one thread, so the commonest codes would hold up the rest. Sum them in segments.
    within = [np.arange(matrix.indptr[row], matrix.indptr[row + 1], SEGMENT) for row in long]
    cuts = np.union1d(matrix.indptr, np.concatenate(within))
    segments = _bags(matrix.indices, cuts, device)
    rows = _bags(np.arange(len(cuts) - 1), np.searchsorted(cuts, matrix.indptr), device)
    return lambda values: rows(segments(values))


def _bags(indices: np.ndarray, offsets: np.ndarray, device: torch.device) -> Product:
    index_type = torch.int32 if len(indices) < 2**31 else torch.int64
    members, starts = (torch.as_tensor(array, dtype=index_type, device=device) for array in (indices, offsets))
    return lambda values: embedding_bag(members, values, starts, mode="sum", include_last_offset=True)


def _torch_sparse_kernel(matrix: csr_array, device: torch.device) -> Product:
    starts, members = (
        torch.tensor(array, dtype=torch.int64, device=device) for array in (matrix.indptr, matrix.indices)
    )
    return (
        _import_torch_sparse()
        .SparseTensor(rowptr=starts, col=members, sparse_sizes=matrix.shape, is_sorted=True)
        .matmul
    )


def _import_torch_sparse() -> Any:
    try:
        import torch_sparse
    except ImportError as error:
        raise UsageError(
            "The `torch-sparse` kernels are not installed. Run `pip install --no-build-isolation "
            "torch-scatter torch-sparse`, which compiles them, or use the `auto` kernels."
        ) from error
    return torch_sparse
