"""What every genotype reader offers, and the choice of sites that they share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from omop_t2d.errors import DataError, OmopT2dError

PADDING = 64
"""A row that starts fewer than this many bases before a SNP can still hold it."""
SHUFFLE_FACTOR, SHUFFLE_MODULUS = 2_654_435_761, 2**32
"""Knuth's multiplicative hash. Ordering positions by it draws the same sites from any format or sharding."""
_COLUMNS = ["chrom", "position", "ref", "alt", "row"]


class Site(NamedTuple):
    """A row of a genotype file, spelled as it is there."""

    chrom: str
    position: int
    alleles: tuple[str, ...]
    """REF, then each ALT."""
    row: int = 0
    """Its number in the file, in formats that are read by number."""


class Target(NamedTuple):
    """A SNP to look for, and the allele to count."""

    chrom: str
    position: int
    allele: str
    other_allele: str | None


@dataclass(frozen=True)
class Search:
    """Which sites to list: those at some places, and a spread of others."""

    places: frozenset[tuple[str, int]]
    """Chromosomes, as `plain_chrom` spells them, with positions."""
    spread: int = 0

    @cached_property
    def stretches(self) -> list[int]:
        """`position // PADDING` of every row that could hold one of the places."""
        return sorted({position // PADDING - back for _, position in self.places for back in (0, 1)})


class Fileset(Protocol):
    """One genotype file with its companions."""

    format: str
    paths: list[Path]
    """The file of calls, then the others that are read."""

    def samples(self) -> list[str]:
        """The sample ids in file order."""

    def sites(self, search: Search) -> list[Site]:
        """At least the sites that `search` asks for."""

    def counts(
        self, wanted: Mapping[Site, Sequence[int]], samples: np.ndarray
    ) -> Iterator[tuple[Site, int, np.ndarray]]:
        """Each wanted site and allele number, with its copies in `samples` (ascending): int8, negative if missing.

        A site that the file repeats comes once for each time. The array is valid until the next one is asked for.
        """


@lru_cache
def plain_chrom(chrom: str) -> str:
    """One spelling for each chromosome.

    >>> [plain_chrom(name) for name in ("chr1", "01", "CHRX", "23", "chrM")]
    ['1', '1', 'X', 'X', 'MT']
    """
    name = chrom.upper().removeprefix("CHR").lstrip("0")
    return {"23": "X", "24": "Y", "25": "XY", "26": "MT", "M": "MT"}.get(name, name)


def shuffled(position: int) -> int:
    """A position's place in the order in which a spread of sites is drawn."""
    return position * SHUFFLE_FACTOR % SHUFFLE_MODULUS


def in_batches(rows: Iterator[tuple[str, int, str, str, int]]) -> Iterator[pl.DataFrame]:
    """Rows of a variant list as the batches that `choose_sites` takes."""
    while batch := list(islice(rows, 50_000)):
        yield pl.DataFrame(batch, schema=_COLUMNS, orient="row")


def choose_sites(batches: Iterable[pl.DataFrame], search: Search) -> list[Site]:
    """Search a variant list that comes in batches of `chrom, position, ref, alt, row`, holding little of it."""
    is_near = (pl.col("position") // PADDING).is_in(pl.Series(search.stretches, dtype=pl.Int64).implode())
    order = pl.col("position") * SHUFFLE_FACTOR % SHUFFLE_MODULUS
    near: list[pl.DataFrame] = []
    spread: list[pl.DataFrame] = []
    last = SHUFFLE_MODULUS
    for batch in batches:
        near.append(batch.filter(is_near))
        if search.spread:
            drawn = pl.concat([*spread, batch.filter(order <= last)])
            if drawn.height > search.spread:
                last = drawn.select(order.bottom_k(search.spread).max()).item()
            spread = [drawn.filter(order <= last)]
    rows = pl.concat(near + spread).select(_COLUMNS).rows() if near else []
    return list(dict.fromkeys(Site(chrom, at, (ref, *alt.split(",")), row) for chrom, at, ref, alt, row in rows))


def damaged(path: Path, fault: str) -> DataError:
    """The error for a file that cannot be trusted."""
    return DataError(f"{path} {fault}. Copy or export it again, with its companion files.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a library's failure into a message about `path`. Its own text is withheld, as it may quote a sample."""
    try:
        yield
    except (OmopT2dError, MemoryError):
        raise
    except PermissionError:
        raise DataError(f"{path} cannot be read: permission is denied.") from None
    except Exception:  # htslib's wrapper raises nothing narrower.
        raise damaged(path, "cannot be read: it is cut short, damaged, or not in the format of its name") from None
