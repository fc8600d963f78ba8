"""Finding SNPs in the filesets and reading their calls: only the sites and people needed, in file order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.matching import ALLELE_MISMATCH, MATCHED, OPPOSITE_STRAND, Match, SiteIndex, Source
from omop_t2d.genetics.panel import BUILD_COLUMNS
from omop_t2d.genetics.readers.fileset import Fileset, Search, Site, Target
from omop_t2d.genetics.readers.plain import PlainTable, named_target
from omop_t2d.genetics.samples import Samples
from omop_t2d.genetics.stored import MISSING
from omop_t2d.progress import track

_DISPUTED = 3
_CLEARLY = 5
"""How many times more SNPs must match in one build than in the other."""
_MOST_IMPOSSIBLE = 0.05
"""Where more of a third allele's carriers cannot be carriers, its row was not split from the SNP's."""


@dataclass(frozen=True)
class Located:
    """A panel's place in the filesets."""

    build: str | None
    targets: list[Target | None]
    matches: list[Match]
    matches_by_build: dict[str | None, int]
    index: SiteIndex
    """All the sites that the search turned up."""


def locate(
    filesets: Sequence[Fileset],
    panel: pl.DataFrame,
    *,
    build: str = "auto",
    multiallelic: bool = True,
    spread: int = 0,
    also: Iterable[Target] = (),
) -> Located:
    """Match `panel` in the build that clearly fits. One pass also lists the targets in `also` and `spread` sites."""
    by_name = isinstance(filesets[0], PlainTable)
    options: dict[str | None, list[Target | None]] = (
        {None: [named_target(rsid) for rsid in panel["rsid"]]} if by_name else _targets_by_build(panel, build)
    )
    places = frozenset(target[:2] for targets in (*options.values(), also) for target in targets if target)
    search = Search(places, spread)
    found = [fileset.sites(search) for fileset in track(filesets, "Finding SNPs")]
    index = SiteIndex((number, site) for number, sites in enumerate(found) for site in sites)
    matches = {name: [index.match(target) for target in targets] for name, targets in options.items()}
    hits = {name: {i for i, match in enumerate(each) if match.fate == MATCHED} for name, each in matches.items()}
    best = max(hits, key=lambda name: len(hits[name]))
    _check_fit(filesets, matches[best], list(options), by_name=by_name)
    rivals = set().union(*(each for name, each in hits.items() if name != best))
    if len(hits[best] - rivals) < _CLEARLY * len(rivals - hits[best]):
        counts = " and ".join(f"{len(each)} fit {name}" for name, each in hits.items())
        raise DataError(
            f"The build of {_named(filesets)} is not clear: of the panel's SNPs, {counts}. "
            "Give files of one build, or set `build` under [genetics]."
        )
    chosen = matches[best] if multiallelic else [index.match(target, multiallelic=False) for target in options[best]]
    counted = {name: len(each) for name, each in hits.items()}
    return Located(best if hits[best] - rivals else None, options[best], chosen, counted, index)


def read_counts(
    filesets: Sequence[Fileset], samples: Samples, matches: Sequence[Match], in_fit: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of each match's allele, SNPs by people, and whether two rows of a SNP disagree about anyone `in_fit`.

    A SNP that is found several times, as in overlapping shards or batches of samples, has its calls merged. A call on
    which they disagree is missing.
    """
    in_fit = np.ones(samples.people.height, dtype=bool) if in_fit is None else in_fit
    thirds = [(snp, sources) for snp, match in enumerate(matches) for sources in match.thirds.values()]
    counts, times_read = _read_rows(
        filesets, samples, [match.sources for match in matches] + [sources for _, sources in thirds]
    )
    disagreed = np.zeros(len(counts), dtype=bool)
    for row in np.flatnonzero(times_read > 1).tolist():
        is_disputed = counts[row] == _DISPUTED
        disagreed[row] = (is_disputed & in_fit).any()
        counts[row, is_disputed] = MISSING
    for row, (snp, _) in enumerate(thirds, len(matches)):
        _subtract_third(counts[snp], counts[row], in_fit)
    return counts[: len(matches)], disagreed[: len(matches)]


def _read_rows(
    filesets: Sequence[Fileset], samples: Samples, rows: Sequence[Sequence[Source]]
) -> tuple[np.ndarray, np.ndarray]:
    counts = np.full((len(rows), samples.people.height), MISSING, dtype=np.int8)
    times_read = np.zeros(len(rows), dtype=np.int64)
    for number, wanted in track(sorted(_by_fileset(rows).items()), "Reading genotypes"):
        in_file, people = samples.places(number)
        if not len(in_file):
            continue
        columns = slice(None) if np.array_equal(people, np.arange(counts.shape[1])) else people
        for site, allele, read in filesets[number].counts({site: list(to) for site, to in wanted.items()}, in_file):
            for row in wanted[site][allele]:
                calls = read | (read >> 7)  # Any negative number becomes -1.
                if times_read[row]:
                    earlier = counts[row, columns]
                    is_disputed = (earlier != calls) & (earlier >= 0) & (calls >= 0)
                    calls = np.where(is_disputed, _DISPUTED, np.maximum(earlier, calls))
                counts[row][columns] = calls
                times_read[row] += 1
    return counts, times_read


def _by_fileset(rows: Sequence[Sequence[Source]]) -> dict[int, dict[Site, dict[int, list[int]]]]:
    wanted: dict[int, dict[Site, dict[int, list[int]]]] = defaultdict(dict)
    for row, sources in enumerate(rows):
        for fileset, site, allele in sources:
            wanted[fileset].setdefault(site, {}).setdefault(allele, []).append(row)
    return wanted


def _subtract_third(reference: np.ndarray, third: np.ndarray, in_fit: np.ndarray) -> None:
    """Take a third allele's copies out of the count of REF, under which a split file has put them."""
    carriers = np.flatnonzero((third > 0) & (reference >= 0))
    left = reference[carriers] - third[carriers]
    if np.count_nonzero(left[in_fit[carriers]] < 0) <= _MOST_IMPOSSIBLE * np.count_nonzero(in_fit[carriers]):
        reference[carriers] = np.maximum(left, MISSING)


def _targets_by_build(panel: pl.DataFrame, build: str) -> dict[str | None, list[Target | None]]:
    """The panel's SNPs in each build that it has positions for. None stands for a build that it does not state."""
    given = {name: column for name, column in BUILD_COLUMNS.items() if panel[column].is_not_null().any()}
    columns: dict[str | None, str] = {
        name: column for name, column in given.items() if name and build in ("auto", name)
    }
    if not columns and None not in given:
        raise DataError(
            f"The panel gives no positions{'' if build == 'auto' else f' in {build}'}, and genotype files are matched "
            "by position. Add `chrom` and `pos_grch38` or `pos_grch37`, or use the PGS Catalog's harmonised file."
        )
    return {
        name: [
            Target(*row) if row[0] and row[1] else None
            for row in panel.select("chrom", column, "risk_allele", "other_allele").rows()
        ]
        for name, column in (columns or {None: given[None]}).items()
    }


def _check_fit(filesets: Sequence[Fileset], matches: list[Match], builds: list[str | None], *, by_name: bool) -> None:
    """Stop where nothing matches, or no more than would by chance among the sites of another build."""
    fates = [match.fate for match in matches]
    matched, mismatched, flipped = map(fates.count, (MATCHED, ALLELE_MISMATCH, OPPOSITE_STRAND))
    if matched and mismatched < max(matched, 10):
        return
    if by_name:
        raise DataError(f"No SNP of the panel is in {_named(filesets)}. A plain table must name SNPs by their rsid.")
    raise DataError(
        f"{f'Only {matched} SNPs of the panel fit' if matched else 'No SNP of the panel fits'} {_named(filesets)} in "
        f"{' or '.join(name or 'the build of the panel' for name in builds)}: at best {mismatched} positions have "
        f"other alleles and {flipped} are on the opposite strand. Check the build of the files, and their sites."
    )


def _named(filesets: Sequence[Fileset]) -> str:
    return f"{filesets[0].paths[0]}{f' and {len(filesets) - 1} more' if len(filesets) > 1 else ''}"
