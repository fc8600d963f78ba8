"""Which row and allele of a genotype file holds each SNP. Ids are not used: only place and alleles."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from omop_t2d.genetics.readers.fileset import Site, Target, plain_chrom

MATCHED = "matched"
ABSENT = "absent"
ALLELE_MISMATCH = "allele mismatch"
OPPOSITE_STRAND = "opposite strand"
DUPLICATE = "duplicate"
POORLY_CALLED = "poorly called"
MULTIALLELIC = "multiallelic"

_NO_ALLELE = {".", "0", "", "<*>", "<NON_REF>"}
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Source(NamedTuple):
    """One allele of one row of one fileset."""

    fileset: int
    site: Site
    allele: int


@dataclass(frozen=True)
class Match:
    """A target's fate, and where to read it."""

    fate: str
    sources: list[Source] = field(default_factory=list)
    """More than one where files overlap or repeat a row."""
    thirds: dict[str, list[Source]] = field(default_factory=dict)
    """Third alleles in rows of their own. In the target's row their carriers pass for the counted allele."""


Pair = dict[str, Source]
"""Two alleles of a row, without their padding. One, at a site where no sample has a second."""


class SiteIndex:
    """The listed sites of all filesets, by the place at which their alleles differ."""

    def __init__(self, listed: Iterable[tuple[int, Site]]) -> None:
        self._pairs: dict[tuple[str, int], list[Pair]] = defaultdict(list)
        for fileset, site in listed:
            alleles = _real_alleles(site)
            for numbers in combinations(alleles, min(len(alleles), 2)) if alleles else ():
                position, names = trim(site.position, [alleles[number] for number in numbers])
                pair = {name: Source(fileset, site, number) for name, number in zip(names, numbers, strict=True)}
                self._pairs[plain_chrom(site.chrom), position].append(pair)

    def match(self, target: Target | None, *, multiallelic: bool = True) -> Match:
        """Find `target`. Its alleles are never complemented: a match on the other strand is only reported."""
        if target is None:
            return Match(ABSENT)
        position, (allele, *rest) = trim(target.position, [name for name in target[2:] if name])
        pairs = self._pairs.get((target.chrom, position))
        if not pairs:
            return Match(ABSENT)
        other = rest[0] if rest else _partner(pairs, allele)
        sources = _sources(pairs, allele, other)
        if not sources:
            flipped = [name.translate(_COMPLEMENT)[::-1] for name in (allele, other)]
            return Match(OPPOSITE_STRAND if any(pair.keys() == set(flipped) for pair in pairs) else ALLELE_MISMATCH)
        is_joint = any(len(_real_alleles(source.site)) > 2 for source in sources)
        if not multiallelic and (is_joint or any(pair.keys() - {allele, other} for pair in pairs)):
            return Match(MULTIALLELIC)
        return Match(MATCHED, sources, {} if is_joint else _thirds(pairs, allele, other))

    def substitutions(self) -> list[Target]:
        """A target for the first change of one base at each place, counting the allele that its row gives first."""
        firsts = {
            place: next((pair for pair in pairs if [len(name) for name in pair] == [1, 1]), None)
            for place, pairs in self._pairs.items()
        }
        return [Target(*place, *pair) for place, pair in firsts.items() if pair]


def trim(position: int, alleles: Sequence[str]) -> tuple[int, list[str]]:
    """Remove the bases that the alleles share: at the end, then at the start.

    >>> trim(100, ["TATG", "CATG"]), trim(100, ["GT", "GC"]), trim(100, ["TATG", "T"])
    ((100, ['T', 'C']), (101, ['T', 'C']), (100, ['TATG', 'T']))
    """
    if len(alleles) < 2:
        return position, list(alleles)
    first, second = alleles
    while len(first) > 1 and len(second) > 1 and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    while len(first) > 1 and len(second) > 1 and first[0] == second[0]:
        position, first, second = position + 1, first[1:], second[1:]
    return position, [first, second]


def _real_alleles(site: Site) -> dict[int, str]:
    return {number: name.upper() for number, name in enumerate(site.alleles) if name not in _NO_ALLELE}


def _partner(pairs: list[Pair], allele: str) -> str:
    """The other allele where the panel gives none: the first beside `allele`, a substitution if there is one."""
    partners = [name for pair in pairs if allele in pair for name in pair if name != allele]
    return min(partners, key=lambda name: len(name) != len(allele), default="")


def _sources(pairs: list[Pair], allele: str, other: str) -> list[Source]:
    found = [pair[allele] for pair in pairs if pair.keys() == {allele, other}]
    if not found and any(other in pair for pair in pairs):
        # Both are ALTs of a split site, so each stands beside the same REF.
        references = {name for pair in pairs if other in pair for name in pair} - {other}
        found = [pair[allele] for pair in pairs if allele in pair and pair.keys() & references]
    if not found:
        # No sample has a second allele, so the file names none. Its place is still there to be counted.
        lone = [(name, source) for pair in pairs if len(pair) == 1 for name, source in pair.items()]
        found = [source for name, source in lone if name == allele]
        found += [source._replace(allele=int(source.allele == 0)) for name, source in lone if name == other]
    return list(dict.fromkeys(found))


def _thirds(pairs: list[Pair], allele: str, other: str) -> dict[str, list[Source]]:
    """The ALTs of other rows at this place whose REF is the counted allele."""
    if not any(pair.keys() == {allele, other} for pair in pairs):
        return {}
    thirds = defaultdict(list)
    for pair in pairs:
        if len(pair) < 2 or pair.keys() == {allele, other}:
            continue
        (reference, shared), (name, third) = pair.items()
        if name == allele and len(reference) == len(name):  # A substitution shows its REF whichever comes first.
            thirds[f"{name}>{reference}"].append(shared)
        elif shared.allele == 0 and reference.startswith(allele):
            thirds[f"{reference}>{name}"].append(third)
    return thirds
