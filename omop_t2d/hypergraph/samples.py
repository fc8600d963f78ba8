"""Labelled people, and the holding out of some."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from omop_t2d.hypergraph.modalities import Modality, People, as_people, count, take

HELD_OUT_ONE_IN = 8


@dataclass(frozen=True)
class Sample:
    """People with labels of 0 and 1."""

    people: People
    labels: np.ndarray

    @classmethod
    def of(cls, X: Any, y: Any, classes: np.ndarray, modalities: Sequence[Modality] | None = None) -> Self:
        people, labels = as_people(X, modalities), column_or_1d(y, warn=True)
        if len(labels) != count(people):
            raise ValueError(f"X has {count(people)} people, but y has {len(labels)} labels.")
        if not np.isin(labels, classes).all():
            raise ValueError("The validation labels must be among the training labels.")
        return cls(people, (labels == classes[1]).astype(np.float64))

    def __getitem__(self, rows: np.ndarray) -> "Sample":
        return Sample(take(self.people, rows), self.labels[rows])


def binary_classes(y: Any) -> np.ndarray:
    """The two values of `y`, in order."""
    if (kind := type_of_target(y, input_name="y", raise_unknown=True)) != "binary":
        raise ValueError(f"Only binary classification is supported, but y is {kind}.")
    if len(classes := np.unique(y)) < 2:
        raise ValueError("y has only one class, so there is nothing to learn.")
    return classes


def hold_out(sample: Sample) -> tuple[Sample, Sample | None]:
    """Training and validation people, drawn within each class. A handful of people are all kept for training."""
    shuffled = torch.randperm(len(sample.labels)).numpy()
    by_class = [shuffled[sample.labels[shuffled] == label] for label in (0, 1)]
    if min(map(len, by_class)) < HELD_OUT_ONE_IN:
        return sample, None
    held = np.zeros(len(shuffled), dtype=bool)
    for rows in by_class:
        held[rows[::HELD_OUT_ONE_IN]] = True
    return sample[np.flatnonzero(~held)], sample[np.flatnonzero(held)]
