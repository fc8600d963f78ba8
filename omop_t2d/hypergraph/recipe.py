"""The estimator's parameters, checked."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

from sklearn.utils import check_scalar

STEPS_AN_EPOCH = 16
SMALLEST_BATCH = 128


@dataclass(frozen=True)
class Recipe:
    """All that shapes a model and its training. See `HypergraphClassifier` for the meanings."""

    additive: bool
    node_table: Literal["fixed", "trained"]
    node_width: int
    layers: int
    heads: int
    width: int
    dropout: float
    epochs: int
    patience: int | None
    batch_size: int | Literal["auto"] | None
    learning_rate: float
    weight_decay: float
    clusters: int
    cluster_people: Literal["cases", "all"]
    cluster_weight: float
    warmup_epochs: int

    def __post_init__(self) -> None:
        least = {"node_width": 1, "layers": 0, "heads": 1, "width": 1, "epochs": 1, "clusters": 0, "warmup_epochs": 0}
        least |= {name: 1 for name in ("patience", "batch_size") if getattr(self, name) not in (None, "auto")}
        for name, value in least.items():
            check_scalar(getattr(self, name), name, Integral, min_val=value)
        for name in ("learning_rate", "weight_decay", "cluster_weight"):
            check_scalar(getattr(self, name), name, Real, min_val=0)
        check_scalar(self.dropout, "dropout", Real, min_val=0, max_val=1, include_boundaries="left")
        for name, choices in {"node_table": ("fixed", "trained"), "cluster_people": ("cases", "all")}.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width}).")

    def batches(self, people: int) -> int:
        """How many steps make an epoch."""
        if self.batch_size == "auto":
            return min(STEPS_AN_EPOCH, -(-people // SMALLEST_BATCH))
        return -(-people // (self.batch_size or people))
