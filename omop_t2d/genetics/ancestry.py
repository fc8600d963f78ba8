"""Each person's ancestry: components and labels as given, or else as estimated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.ancestry_snps import FEWEST_SNPS, estimate_components
from omop_t2d.genetics.components import PEOPLE_PER_COMPONENT, coarse_groups
from omop_t2d.genetics.extraction import Located
from omop_t2d.genetics.readers.fileset import Fileset
from omop_t2d.genetics.sample_tables import read_ancestry
from omop_t2d.genetics.samples import Samples
from omop_t2d.genetics.stored import as_lists, as_matrix
from omop_t2d.genetics.tables import ANCESTRY_SNP, ESTIMATED, GIVEN, PERSON_ANCESTRY, UNADJUSTED
from omop_t2d.settings import Settings

_FEWEST_PEOPLE = 20


@dataclass(frozen=True)
class Ancestry:
    """What is known of the ancestry of the people of a `Samples`, in their order."""

    labels: pl.Series | None = None
    components: np.ndarray | None = None
    """People by components, NaN for someone who has none."""
    adjustment: str = UNADJUSTED
    note: str | None = None
    labels_from: str | None = None
    snps: pl.DataFrame = field(default_factory=lambda: ANCESTRY_SNP.of([]))

    def components_of(self, people: np.ndarray) -> np.ndarray | None:
        """The components of some of the people."""
        return None if self.components is None else self.components[people]

    def table(self, people: pl.DataFrame) -> pl.DataFrame:
        """`person_ancestry`."""
        components = np.empty((people.height, 0)) if self.components is None else self.components
        is_known = pl.Series(np.count_nonzero(np.isfinite(components), axis=1)) > 0
        rows = people.with_columns(ancestry=self.labels, components=pl.when(is_known).then(as_lists(components)))
        return PERSON_ANCESTRY.conform(rows.filter(is_known | pl.col("ancestry").is_not_null()))


def given_ancestry(path: Path, samples: Samples, settings: Settings) -> Ancestry:
    """The labels and components of the user's file."""
    given = samples.people.select("key").join(
        read_ancestry(path, settings), on="key", how="left", maintain_order="left"
    )
    has_label, has_components = (given[name].is_not_null().to_numpy() for name in ("ancestry", "components"))
    if not (has_label | has_components).any():
        raise DataError(f"No genotyped person is in {path}. Its ids must be the sample ids of the genotype files.")
    labelled = Ancestry(given["ancestry"], labels_from="given") if has_label.any() else Ancestry()
    if not has_components.any():
        return labelled
    known = as_matrix(given["components"].drop_nulls())
    components = np.full((given.height, known.shape[1]), np.nan)
    components[has_components] = known
    return replace(labelled, components=components, adjustment=GIVEN)


def complete_ancestry(
    given: Ancestry,
    filesets: Sequence[Fileset],
    located: Located,
    samples: Samples,
    in_fit: np.ndarray,
    settings: Settings,
) -> Ancestry:
    """`given` with as many components as the people `in_fit` can bear, estimated if need be, and with labels."""
    if given.components is not None:
        in_fit = in_fit & ~np.isnan(given.components).any(axis=1)
    if in_fit.sum() < _FEWEST_PEOPLE:
        return replace(given, components=None, adjustment=UNADJUSTED, note="there are too few people to adjust")
    if given.components is not None:
        ancestry = replace(given, components=given.components[:, : in_fit.sum() // PEOPLE_PER_COMPONENT])
    elif not settings.genetics.ancestry_snps:
        return replace(given, note="no components were given, and `ancestry_snps` is 0")
    elif estimate := estimate_components(filesets, located, samples, in_fit, settings):
        ancestry = replace(given, snps=estimate[0], components=estimate[1], adjustment=ESTIMATED)
    else:
        note = f"no components were given, and the files hold fewer than {FEWEST_SNPS} common SNPs outside the panel"
        return replace(given, note=note)
    return ancestry if ancestry.labels is not None else _with_groups(ancestry, in_fit, settings.seed)


def _with_groups(ancestry: Ancestry, in_fit: np.ndarray, seed: int) -> Ancestry:
    assert ancestry.components is not None
    known = np.flatnonzero(~np.isnan(ancestry.components).all(axis=1))
    if not len(known):
        return ancestry
    groups = coarse_groups(ancestry.components[known], in_fit[known], seed=seed)
    labels = pl.repeat(None, len(in_fit), dtype=pl.String, eager=True).scatter(known, groups)
    return replace(ancestry, labels=labels, labels_from="derived")
