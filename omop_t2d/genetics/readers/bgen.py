"""BGEN, through the bgen package. Probabilities become calls where one genotype is likely enough."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from omop_t2d.errors import DataError
from omop_t2d.genetics.readers.fileset import (
    PADDING,
    SHUFFLE_FACTOR,
    SHUFFLE_MODULUS,
    Search,
    Site,
    choose_sites,
    damaged,
    in_batches,
    plain_chrom,
    reading,
)
from omop_t2d.genetics.readers.sample_lists import find_sample_list, read_sample_list
from omop_t2d.genetics.stored import MISSING

_EXTENT = "SELECT count(*), max(file_start_position + size_in_bytes) FROM Variant"
_NEAR = "SELECT chromosome, position FROM Variant WHERE position / ? IN (SELECT value FROM json_each(?))"
_SPREAD = "SELECT chromosome, position FROM Variant ORDER BY position * ? % ? LIMIT ?"


class Bgen:
    """A `.bgen`, with its `.sample` and `.bgen.bgi` where it has them."""

    format = "BGEN"

    def __init__(self, path: Path, *, min_probability: float) -> None:
        self._sample_list = find_sample_list(path, ".sample")
        self._index = index if (index := Path(f"{path}.bgi")).is_file() else None
        self._min_probability = min_probability
        self.paths = [file for file in (path, self._sample_list, self._index) if file]

    def samples(self) -> list[str]:
        with self._open() as bgen:
            own, count = bgen.samples if bgen.header.has_sample_ids else [], bgen.header.nsamples
        if self._sample_list is None:
            if not own:
                raise DataError(f"{self.paths[0]} holds no sample ids. Put its .sample file beside it.")
            return own
        listed = read_sample_list(self._sample_list)
        if len(listed) != count or (listed != own and set(listed) == set(own)):
            raise damaged(self._sample_list, f"does not list the samples of {self.paths[0].name} in their order")
        return listed

    def sites(self, search: Search) -> list[Site]:
        with self._open() as bgen:
            variants = self._fetch(bgen, self._indexed_starts(bgen, search)) if self._index else self._walk(bgen)
            rows = ((v.chrom, v.pos, v.alleles[0], ",".join(v.alleles[1:]), v.fileoffset) for v in variants)
            return choose_sites(in_batches(rows), search)

    def counts(
        self, wanted: Mapping[Site, Sequence[int]], samples: np.ndarray
    ) -> Iterator[tuple[Site, int, np.ndarray]]:
        by_offset = {site.row: site for site in wanted}
        starts = dict.fromkeys((site.chrom, site.position) for _, site in sorted(by_offset.items()))
        with self._open() as bgen:
            for variant in self._fetch(bgen, list(starts)) if self._index else bgen:
                if site := by_offset.get(variant.fileoffset):
                    for allele in wanted[site]:
                        yield site, allele, _copies(variant, allele, samples, self._min_probability)

    def _indexed_starts(self, bgen: Any, search: Search) -> list[tuple[str, int]]:
        assert self._index
        with closing(sqlite3.connect(f"{self._index.as_uri()}?immutable=1", uri=True)) as index:
            variants, end = index.execute(_EXTENT).fetchone()
            if variants != bgen.header.nvariants or (variants and end != self.paths[0].stat().st_size):
                raise damaged(self.paths[0], f"does not fit {self._index.name}: it is cut short or from another set")
            stretches = {(chrom, at // PADDING - back) for chrom, at in search.places for back in (0, 1)}
            near = index.execute(_NEAR, (PADDING, json.dumps(search.stretches)))
            starts = {(chrom, at) for chrom, at in near if (plain_chrom(chrom), at // PADDING) in stretches}
            return sorted(starts.union(index.execute(_SPREAD, (SHUFFLE_FACTOR, SHUFFLE_MODULUS, search.spread))))

    def _fetch(self, bgen: Any, starts: Sequence[tuple[str, int]]) -> Iterator[Any]:
        for chrom, at in starts:
            for variant in bgen.fetch(chrom, at, at):
                if variant.pos != at:
                    raise damaged(self.paths[0], "does not fit its .bgi index")
                yield variant

    def _walk(self, bgen: Any) -> Iterator[Any]:
        size = self.paths[0].stat().st_size
        for variant in bgen:
            if variant.next_variant_offset > size:
                raise damaged(self.paths[0], "is cut short")
            yield variant

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from bgen import BgenReader

        with reading(self.paths[0]), BgenReader(str(self.paths[0]), delay_parsing=True) as bgen:
            yield bgen


def _copies(variant: Any, allele: int, samples: np.ndarray, min_probability: float) -> np.ndarray:
    """Copies of `allele`. As in PLINK, a haploid call counts twice."""
    alleles = len(variant.alleles)
    stored = variant.probabilities[samples].T
    ploidy = variant.ploidy[samples]
    first = stored[allele]
    chances = [1 - first, np.zeros_like(first), first]
    if (is_diploid := ploidy == 2).any():
        if variant.is_phased:
            second = stored[alleles + allele]
            diploid = [(1 - first) * (1 - second), first + second - 2 * first * second, first * second]
        else:
            genotypes = sorted(combinations_with_replacement(range(alleles), 2), key=lambda pair: pair[::-1])
            diploid = [sum(stored[i] for i, pair in enumerate(genotypes) if pair.count(allele) == n) for n in range(3)]
        chances = [np.where(is_diploid, two, one) for two, one in zip(diploid, chances, strict=True)]
    copies = np.full(len(samples), MISSING, dtype=np.int8)
    for count, chance in enumerate(chances):
        copies[chance >= min_probability - 1e-6] = count  # Stored as float32.
    copies[(ploidy < 1) | (ploidy > 2)] = MISSING
    return copies
