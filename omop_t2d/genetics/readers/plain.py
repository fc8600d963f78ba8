"""A plain table of risk-allele counts by person and rsid: long, wide, or with a row for each SNP as Hail exports it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.identifiers import ID_COLUMNS, RSID_COLUMNS, present
from omop_t2d.genetics.readers.fileset import Search, Site, Target, plain_chrom
from omop_t2d.genetics.stored import MISSING
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.read import column_names, read_table
from omop_t2d.tabular.values import MISSING_VALUE

_COUNT_COLUMNS = ("risk_allele_count", "risk_alleles", "count", "allele_count", "dosage", "genotype", "copies", "n")
_ALLELES = ("+", "-")
"""Stand-ins for the counted allele and the other, which a plain table does not name."""


def named_target(rsid: str) -> Target:
    """A SNP as a plain table places it: its name stands for the chromosome."""
    return Target(plain_chrom(plain_name(rsid)), 0, *_ALLELES)


class PlainTable:
    """A CSV, TSV or Parquet file. A blank cell, an absent row, -1 and -9 are missing calls."""

    format = "plain table"

    def __init__(self, path: Path, settings: FileSettings) -> None:
        self.paths = [path]
        self._settings = settings

    def samples(self) -> list[str]:
        return self._samples.to_list()

    def sites(self, search: Search) -> list[Site]:
        person, rsid, _ = self._layout
        names = self._rows[rsid].unique().to_list() if rsid else [name for name in self._names if name != person]
        return [
            Site(plain_name(name), 0, _ALLELES)
            for name in sorted(names)
            if named_target(name)[:2] in search.places or (search.spread and re.fullmatch(r"(?i)rs\d+", name))
        ]

    def counts(
        self, wanted: Mapping[Site, Sequence[int]], samples: np.ndarray
    ) -> Iterator[tuple[Site, int, np.ndarray]]:
        by_name = {site.chrom: site for site in wanted}
        for name, places, values in self._snps(by_name):
            # Where someone has several rows, their lowest and their highest count show whether these agree.
            called = values >= 0
            places, values = places[called], values[called]
            for extreme in (np.minimum, np.maximum):
                counts = np.full(len(self._samples), MISSING, dtype=np.int8)
                counts[places] = values
                extreme.at(counts, places, values)
                yield by_name[name], 0, counts[samples]

    def _snps(self, names: Mapping[str, Site]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each of `names` with its counts, and the place in `samples` of each count."""
        person, rsid, count = self._layout
        if person and rsid and count:
            rows = self._rows.select(rsid, self._places(self._rows[person]), count)
            for (name,), group in rows.group_by(rsid):
                if plain_name(name) in names:
                    yield plain_name(name), group[person].to_numpy(), group[count].to_numpy()
        elif rsid:
            for name, values in zip(self._rows[rsid], self._rows.drop(rsid).to_numpy(), strict=True):
                if plain_name(name) in names:
                    yield plain_name(name), np.arange(len(values)), values
        elif person:
            columns = [name for name in self._names if plain_name(name) in names]
            rows = self._read([person], columns)
            places = self._places(rows[person]).to_numpy()
            yield from ((plain_name(name), places, rows[name].to_numpy()) for name in columns)

    def _places(self, ids: pl.Series) -> pl.Series:
        return ids.cast(pl.Enum(self._samples)).to_physical()

    @cached_property
    def _names(self) -> list[str]:
        return column_names(self.paths[0], known=(*ID_COLUMNS, *RSID_COLUMNS))

    @cached_property
    def _layout(self) -> tuple[str | None, str | None, str | None]:
        """The columns of sample ids, rsids and counts. A wide table has only the first, a turned one the second."""
        person, rsid, count = (present(self._names, names) for names in (ID_COLUMNS, RSID_COLUMNS, _COUNT_COLUMNS))
        rest = [name for name in self._names if name not in (person, rsid)]
        count = count or (rest[0] if len(rest) == 1 else None)
        if not (person or rsid) or (person and rsid and not count) or (not person and count in _COUNT_COLUMNS):
            raise DataError(
                f"{self.paths[0]} is not a table of genotypes. Give it the columns person_id, rsid and "
                "risk_allele_count, or person_id and a column for each rsid."
            )
        return person, rsid, count if person and rsid else None

    @cached_property
    def _samples(self) -> pl.Series:
        person, rsid, _ = self._layout
        if person:
            return self._read([person], [])[person].unique(maintain_order=True)
        return pl.Series(
            [name for name in self._names if name != rsid and plain_name(name) not in ("locus", "alleles")]
        )

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """The whole of a table that has a column of rsids."""
        person, rsid, count = self._layout
        return self._read([name for name in (person, rsid) if name], [count] if count else self.samples())

    def _read(self, labels: list[str], counts: list[str]) -> pl.DataFrame:
        path = self.paths[0]
        # Counts have few spellings, so those of a text file are quickest to parse once each.
        stored = pl.Float64 if path.suffix == ".parquet" else pl.String
        columns = {**dict.fromkeys(labels, pl.String), **dict.fromkeys(counts, stored)}
        rows = read_table(path, columns, required=labels, settings=self._settings)
        if blank := next((name for name in labels if rows[name].has_nulls()), None):
            raise DataError(f"Column {blank} of {path} is blank in some rows. Fill them in or remove them.")
        spellings = {spelling for name in counts for spelling in rows[name].drop_nulls().unique()}
        meanings = {spelling: self._count(str(spelling)) for spelling in spellings}
        parsed = (pl.col(name).replace_strict(meanings, default=MISSING, return_dtype=pl.Int8) for name in counts)
        return rows.with_columns(parsed)

    def _count(self, spelling: str) -> int:
        if spelling.lower() in MISSING_VALUE:
            return MISSING
        if whole := re.fullmatch(r"([012]|-1|-9)([.,]0*)?(e[+-]?0+)?", spelling.lower()):
            return int(whole[1])
        raise DataError(
            f"{self.paths[0]} has counts other than 0, 1 and 2. Round dosages, and leave a missing call blank."
        )
