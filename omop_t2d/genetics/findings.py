"""What the genotypes stage says about its tables."""

from collections.abc import Mapping

import polars as pl

from omop_t2d.genetics.matching import MATCHED
from omop_t2d.genetics.tables import (
    CHROMOSOME_COVERAGE,
    ESTIMATED,
    GENETIC_COVERAGE,
    GENETIC_SCORE_SCALE,
    GENOTYPE_SUMMARY,
    PANEL_SNP,
    UNADJUSTED,
)
from omop_t2d.store import Table

_LEFT_OUT = {
    "people_not_genotyped": "cases and study members are not in the files",
    "people_dropped": "were dropped as listed",
    "people_poorly_called": "have too few calls for a score",
    "people_without_components": "have no ancestry components, and so no adjusted score",
}


def describe(tables: Mapping[Table, pl.DataFrame]) -> list[str]:
    """A few sentences on the people, the SNPs, coverage and ancestry."""
    summary = tables[GENOTYPE_SUMMARY].row(0, named=True)
    build = f", build {summary['build']}" if summary["build"] else ""
    people = [f"Read {summary['people']:,} of {summary['samples']:,} samples ({summary['format']}{build})"]
    people += [f"{summary[column]:,} {meaning}" for column, meaning in _LEFT_OUT.items() if summary[column]]
    sentences = ["; ".join(people), _fates(tables[PANEL_SNP]), _low_coverage(tables), _adjustment(summary, tables)]
    return [f"{sentence}." for sentence in sentences if sentence]


def _fates(panel_snp: pl.DataFrame) -> str:
    fates = dict(panel_snp["fate"].value_counts().sort("count", "fate", descending=True).rows())
    used = fates.pop(MATCHED)
    rest = ", ".join(f"{count:,} {fate}" for fate, count in fates.items())
    return f"{used:,} of the panel's {panel_snp.height:,} SNPs are used{f' ({rest})' if rest else ''}"


def _low_coverage(tables: Mapping[Table, pl.DataFrame]) -> str:
    low = tables[GENETIC_COVERAGE].filter("low_coverage").select("cluster", "usable_snps", "panel_snps").rows()
    absent = tables[CHROMOSOME_COVERAGE].filter("absent")["chrom"].to_list()
    scores = ", ".join(f"{name} {used} of {total}{'' if used else ' (no score)'}" for name, used, total in low)
    sentences = [f"Low coverage, so these scores cannot stand for the published ones: {scores}"] if low else []
    sentences += [f"No panel SNP was found on chromosome {', '.join(absent)}"] if absent else []
    return ". ".join(sentences)


def _adjustment(summary: dict, tables: Mapping[Table, pl.DataFrame]) -> str:
    if summary["adjustment"] == UNADJUSTED:
        return f"The scores are unadjusted for ancestry, as {summary['adjustment_note']}"
    source = f"estimated from {summary['ancestry_snps']:,} SNPs outside the panel"
    if not summary["components"]:
        return f"No ancestry component {source} stands out from noise, so adjusted scores equal standardised ones"
    return (
        f"The scores are adjusted for {summary['components']} ancestry component{'s' * (summary['components'] > 1)} "
        f"{source if summary['adjustment'] == ESTIMATED else 'as given'}, "
        f"explaining {tables[GENETIC_SCORE_SCALE]['ancestry_r2'][-1] or 0:.0%} of the variance of the total score"
    )
