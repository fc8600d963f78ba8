"""VCF and BCF, through cyvcf2."""

import mmap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from omop_t2d.genetics.readers.fileset import Search, Site, choose_sites, damaged, in_batches, plain_chrom, reading
from omop_t2d.genetics.stored import MISSING

SCAN_BYTES = 8 * 2**20
"""A file up to this size is read through even if it has an index."""
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_PROBE_STEP, _PROBE_ROWS, _LONGEST_CHROMOSOME = 500_000, 8, 250_000_000
_NO_SUCH_COPY = -2
"""What cyvcf2 puts in the places beyond a call's ploidy."""


class Vcf:
    """A VCF or BCF, compressed or not, indexed or not."""

    def __init__(self, path: Path) -> None:
        self.format = "BCF" if path.suffix == ".bcf" else "VCF"
        indexes = [index for kind in ("csi", "tbi") if (index := Path(f"{path}.{kind}")).is_file()]
        self.paths = [path, *indexes[:1]]
        self._by_index = bool(indexes) and path.stat().st_size > SCAN_BYTES

    def samples(self) -> list[str]:
        with self._open() as vcf:
            _check_ending(self.paths[0], len(vcf.samples))
            return vcf.samples

    def sites(self, search: Search) -> list[Site]:
        with self._open(samples=[]) as vcf:
            if not self._by_index:
                return choose_sites(_batches(vcf), search)
            first = next(vcf, None)
            chroms = {plain_chrom(name): name for name in vcf.seqnames if next(vcf(name), None)}
            places = sorted((chroms[chrom], at) for chrom, at in search.places if chrom in chroms)
            sites = [_site(record) for chrom, at in places for record in vcf(f"{chrom}:{at}-{at}")]
            if search.spread:
                sites += choose_sites(_batches(_probe(vcf, chroms.values())), search)
            # A query through a stale index finds nothing, and neither does any query after it.
            if first and not next(vcf(f"{first.CHROM}:{first.POS}-{first.POS + 1}"), None):
                raise damaged(self.paths[1], f"is not the index of {self.paths[0].name}")
            return list(dict.fromkeys(sites))

    def counts(
        self, wanted: Mapping[Site, Sequence[int]], samples: np.ndarray
    ) -> Iterator[tuple[Site, int, np.ndarray]]:
        with self._open() as vcf:
            if len(samples) < len(names := vcf.samples):
                vcf.set_samples([names[sample] for sample in samples])
            starts = sorted({(site.chrom, site.position) for site in wanted})
            found = (record for chrom, at in starts for record in vcf(f"{chrom}:{at}-{at}") if at == record.POS)
            for record in found if self._by_index else vcf:
                site = _site(record)
                for allele in wanted.get(site, ()):
                    yield site, allele, _copies(record, allele, len(samples))

    @contextmanager
    def _open(self, samples: list[str] | None = None) -> Iterator[Any]:
        import cyvcf2

        cyvcf2.cyvcf2.set_htslib_log_level(0)  # Its messages quote sample ids and calls.
        with reading(self.paths[0]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no intervals found")
            vcf = cyvcf2.VCF(str(self.paths[0]), samples=samples)  # With lazy=True, FORMAT crashes the interpreter.
            try:
                yield vcf
            finally:
                vcf.close()


def _site(record: Any) -> Site:
    return Site(record.CHROM, record.POS, (record.REF, *(record.ALT or ["."])))


def _batches(records: Iterable[Any]) -> Iterator[pl.DataFrame]:
    return in_batches((record.CHROM, record.POS, record.REF, ",".join(record.ALT) or ".", 0) for record in records)


def _probe(vcf: Any, chroms: Iterable[str]) -> Iterator[Any]:
    """A few records from each stretch of the genome, since an index cannot list them."""
    for chrom in chroms:
        start = 1
        while start < _LONGEST_CHROMOSOME and (records := list(islice(vcf(f"{chrom}:{start}-"), _PROBE_ROWS))):
            yield from records
            start = max(start, records[-1].POS) + _PROBE_STEP


def _copies(record: Any, allele: int, samples: int) -> np.ndarray:
    """Copies of `allele`. As in PLINK, a haploid call counts twice. Half calls and failed `FT`s are missing."""
    if "GT" not in record.FORMAT:
        return np.full(samples, MISSING, dtype=np.int8)
    calls = record.genotype.array()[:, :-1]  # The last column is the phase.
    first = calls[:, 0]
    second = np.where(calls[:, 1] == _NO_SUCH_COPY, first, calls[:, 1]) if calls.shape[1] > 1 else first
    unusable = (first < 0) | (second < 0) | (calls[:, 2:] != _NO_SUCH_COPY).any(axis=1)
    if "FT" in record.FORMAT:
        unusable |= ~np.isin(record.format("FT"), ["PASS", ".", ""])
    copies = (first == allele).astype(np.int8) + (second == allele)
    copies[unusable] = MISSING
    return copies


def _check_ending(path: Path, samples: int) -> None:
    """Refuse a file that was cut short, which htslib would read up to the cut without an error."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:4] == _BGZF_END[:4]:
            is_whole = data[-len(_BGZF_END) :] == _BGZF_END
        elif data[:2] == b"##":
            last = data[data.rfind(b"\n") + 1 :]
            is_whole = not last or last.count(b"\t") >= 7 + samples + bool(samples)
        else:
            return  # Plain gzip and uncompressed BCF fail when they are read through.
    if not is_whole:
        raise damaged(path, "is cut short")
