"""PLINK 1 and PLINK 2 filesets, through pgenlib.

pgenlib trusts the counts that it is given, so they are checked against the file of calls before it sees them.
"""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.readers.fileset import Search, Site, choose_sites, damaged, reading
from omop_t2d.genetics.readers.sample_lists import find_sample_list, read_sample_list

_BED_MAGIC = b"\x6c\x1b\x01"
_BIM_COLUMNS = ["#CHROM", "ID", "CM", "POS", "ALT", "REF"]
_NAMES = {"#CHROM": "chrom", "POS": "position", "REF": "ref", "ALT": "alt"}
_BATCH_ROWS = 250_000


class Plink:
    """A `.bed` or `.pgen` with its variant list and its sample list."""

    def __init__(self, path: Path) -> None:
        self._is_bed = path.suffix == ".bed"
        self.format = "PLINK 1" if self._is_bed else "PLINK 2"
        variant_kinds = [".bim"] if self._is_bed else [".pvar", ".pvar.zst", ".bim"]
        sample_kinds = [".fam"] if self._is_bed else [".psam", ".fam"]
        variants = next(filter(Path.is_file, map(path.with_suffix, variant_kinds)), None)
        samples = next(filter(None, (find_sample_list(path, kind) for kind in sample_kinds)), None)
        if variants is None or samples is None:
            lacking = path.with_suffix(variant_kinds[0] if variants is None else sample_kinds[0])
            raise DataError(f"{path} needs {lacking.name} beside it. Copy that file too.")
        self.paths = [path, variants, samples]
        self._sample_count = self._variant_count = 0
        self._multiallelic: list[pl.DataFrame] = []

    def samples(self) -> list[str]:
        ids = read_sample_list(self.paths[2])
        self._sample_count = len(ids)
        return ids

    def sites(self, search: Search) -> list[Site]:
        with reading(self.paths[1]):
            sites = choose_sites(self._variant_batches(), search)
        with reading(self.paths[0]):
            self._check_bed() if self._is_bed else self._check_pgen()
        return sites

    def counts(
        self, wanted: Mapping[Site, Sequence[int]], samples: np.ndarray
    ) -> Iterator[tuple[Site, int, np.ndarray]]:
        import pgenlib

        subset = samples.astype(np.uint32) if len(samples) < self._sample_count else None
        counts = np.empty(len(samples), dtype=np.int8)
        with (
            reading(self.paths[0]),
            pgenlib.PgenReader(
                os.fsencode(self.paths[0]), self._sample_count, self._variant_count, subset, self._allele_offsets()
            ) as reader,
        ):
            for site in sorted(wanted, key=lambda site: site.row):
                for allele in wanted[site]:
                    reader.read(site.row, counts, allele)
                    yield site, allele, counts

    def _variant_batches(self) -> Iterator[pl.DataFrame]:
        """The variant list, noting on the way its length and its rows with several ALTs."""
        self._variant_count, self._multiallelic = 0, []
        for batch in _scan_variants(self.paths[1]).collect_batches(chunk_size=_BATCH_ROWS):
            if any(batch.null_count().row(0)):
                batch = batch.filter(pl.any_horizontal(pl.all().is_not_null()))
                if any(batch.null_count().row(0)):
                    raise damaged(self.paths[1], "has an incomplete line")
            batch = batch.with_row_index("row", self._variant_count)
            self._variant_count += batch.height
            if not self._is_bed:
                several = batch.filter(pl.col("alt").str.contains(",", literal=True))
                self._multiallelic.append(several.select("row", alleles=pl.col("alt").str.count_matches(",") + 2))
            yield batch

    def _allele_offsets(self) -> np.ndarray | None:
        if not any(part.height for part in self._multiallelic):
            return None
        several = pl.concat(self._multiallelic)
        alleles = np.full(self._variant_count + 1, 2, dtype=np.uintp)
        alleles[0] = 0
        alleles[several["row"].to_numpy() + 1] = several["alleles"].to_numpy()
        if alleles.max() > 255:
            raise self._mismatch()
        return np.cumsum(alleles, out=alleles)

    def _check_bed(self) -> None:
        bed, samples = self.paths[0], self._sample_count or len(self.samples())
        width = -(-samples // 4)
        with bed.open("rb") as file:
            if file.read(3) != _BED_MAGIC:
                raise damaged(bed, "is not a variant-major PLINK 1 file")
            if bed.stat().st_size != 3 + width * self._variant_count:
                raise self._mismatch()
            start = np.frombuffer(file.read(width * min(self._variant_count, 50)), dtype=np.uint8)
        # A .fam that lacks a line can still fit the size, but then calls stand where only padding should.
        if samples % 4 and len(set(start[width - 1 :: width] >> 2 * (samples % 4))) > 1:
            raise self._mismatch()

    def _check_pgen(self) -> None:
        with self.paths[0].open("rb") as file:
            header = file.read(11)
        if header[:2] != _BED_MAGIC[:2] or len(header) < 11:
            raise damaged(self.paths[0], "is not a PLINK 2 file")
        if header[:3] == _BED_MAGIC:
            self._check_bed()
        elif header[2] not in (0x20, 0x21):  # These two modes keep their counts in a separate index.
            stated = np.frombuffer(header, dtype="<u4", offset=3).tolist()
            if stated != [self._variant_count, self._sample_count or len(self.samples())]:
                raise self._mismatch()

    def _mismatch(self) -> DataError:
        calls, variants, samples = self.paths
        return damaged(calls, f"does not fit {variants.name} and {samples.name}: one is cut short or from another set")


def _scan_variants(path: Path) -> pl.LazyFrame:
    """A `.bim` or `.pvar` as `chrom, position, ref, alt`. A blank line gives a row of nulls."""
    skipped, first = _first_row(path)
    has_header = first.startswith("#")
    names = first.split()
    if not has_header:
        names = [name for name in _BIM_COLUMNS if name != "CM" or len(names) != 5]
    if "\t" in first:
        rows = pl.scan_csv(
            path,
            separator="\t",
            has_header=False,
            skip_lines=skipped + has_header,
            schema={name: pl.Int64 if name == "POS" else pl.String for name in names},
            quote_char=None,
            glob=False,
        )
    else:
        fields = pl.scan_lines(path, name="line", glob=False).slice(skipped + has_header)
        fields = fields.select(pl.col("line").str.extract_all(r"\S+"))
        rows = fields.select(pl.col("line").list.get(i, null_on_oob=True).alias(name) for i, name in enumerate(names))
    return rows.select(*_NAMES).rename(_NAMES).cast({"position": pl.Int64})


def _first_row(path: Path) -> tuple[int, str]:
    """How many lines precede the header or first variant, and that line."""
    import pyarrow as pa

    with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines):
            if line.strip() and (line.startswith("#CHROM") or not line.startswith("#")):
                return number, line
    raise damaged(path, "lists no variant")
