"""Genetic scores: by subtype, by ancestry, and what they rest on."""

from functools import partial

import polars as pl

from omop_t2d.genetics import tables
from omop_t2d.report import names
from omop_t2d.report.exhibit import Section, rows_of
from omop_t2d.report.listing import Column, Listing, as_stored, tabulate, verdict
from omop_t2d.report.plots.canvas import Chart
from omop_t2d.report.plots.heat_map import heat_maps
from omop_t2d.report.plots.node_map import node_map
from omop_t2d.report.sections.subtypes import marks_subtypes
from omop_t2d.report.source import Row, Source, distinct, groups, matrix
from omop_t2d.subtypes.tables import SNP_CLUSTER, SUBTYPE_GENETIC_SCORE, SUBTYPE_GENETIC_TEST

SECTION = Section(
    "genetics",
    "Genetics",
    "genotypes",
    "A genetic score sums a person's risk alleles, weighted by their effects, within one cluster of the SNP panel. "
    "Scores are in standard deviations.",
)
_LOW_COVERAGE = "† The score rests on too few of its SNPs to stand for the published one."
_MOST_LABELS = 12


def _cluster(row: Row) -> str:
    return names.SCORE_CLUSTERS[row["cluster"]] + (" †" if row["low_coverage"] else "")


def _clusters(rows: pl.DataFrame) -> list[str]:
    return [_cluster(row) for row in rows.unique("cluster", keep="first", maintain_order=True).iter_rows(named=True)]


def _coverage_note(rows: pl.DataFrame) -> list[str]:
    return [_LOW_COVERAGE] if rows["low_coverage"].any() else []


@SECTION.figure(
    "genetic_scores",
    "Genetic scores of each subtype",
    rows_of(SUBTYPE_GENETIC_SCORE, "basis", "subtype", "cluster"),
    caption="Mean score in each subtype: orange is above the study's mean and blue below it.",
    paper="Zhang, Table 2",
    absent="there are no subtypes with genetic scores",
)
def genetic_scores(rows: pl.DataFrame, source: Source) -> Chart:
    clusters, subtypes = distinct(rows, "cluster"), sorted(distinct(rows, "subtype"))
    titles = names.Names({"ehr": "Subtypes from codes alone", "ehr+gene": "Subtypes from codes and SNPs"})
    values = {
        titles[basis]: matrix(part, "mean", cluster=clusters, subtype=subtypes) for basis, part in groups(rows, "basis")
    }
    write = partial(source.show.number, signed=True)
    chart = heat_maps(values, rows=_clusters(rows), columns=list(map(str, subtypes)), axis="Subtype", write=write)
    chart.notes.append(f"The scores are {'' if rows['adjusted'].any() else 'not '}adjusted for ancestry.")
    if rows["descriptive"].any():
        chart.notes.append("Where SNPs helped to form the subtypes, differences are expected and validate nothing.")
    chart.notes += _coverage_note(rows)
    return chart


@SECTION.table(
    "genetic_test",
    "Do subtypes formed from codes alone differ genetically?",
    rows_of(SUBTYPE_GENETIC_TEST, "cluster"),
    caption="These subtypes never saw a SNP, so a difference is independent evidence for them. One-way analysis of "
    "variance, with Holm's correction over the rows.",
)
def genetic_test(rows: pl.DataFrame, source: Source) -> Listing:
    show = source.show
    columns: dict[str, Column] = {
        "Score": _cluster,
        "Cases": "people",
        "Variance explained": lambda row: show.percent(row["variance_explained"], 1),
        "p": lambda row: show.p(row["p_value"]),
        "p, corrected": lambda row: show.p(row["p_holm"]),
        "Verdict": "verdict",
    }
    listing = tabulate(rows, show, columns)
    listing.notes.extend(_coverage_note(rows))
    return listing


@SECTION.figure(
    "snp_map",
    "Map of SNP clusters",
    rows_of(SNP_CLUSTER, "cluster", "x", "y"),
    caption="Each point is a SNP. SNPs that the model treats alike lie close together; the axes have no unit.",
    paper="Zhang, Figure 1",
)
def snp_map(rows: pl.DataFrame, source: Source) -> Chart:
    return node_map(rows, marks_subtypes=marks_subtypes(source))


@SECTION.figure(
    "ancestry_scores",
    "Genetic scores by ancestry",
    rows_of(tables.ANCESTRY_SCORE, "ancestry", "cluster"),
    caption="Mean score in each ancestry group. Allele frequencies differ between groups, so unadjusted scores do too, "
    "and a subtype can seem genetic only because of who is in it. Adjustment should leave values near zero.",
)
def ancestry_scores(rows: pl.DataFrame, source: Source) -> Chart:
    clusters, labels = distinct(rows, "cluster"), distinct(rows, "ancestry")
    kinds = {"Unadjusted": "mean_standardized"}
    if rows["mean_adjusted"].count():
        kinds["Adjusted for ancestry"] = "mean_adjusted"
    shown = labels[:_MOST_LABELS]
    values = {title: matrix(rows, column, cluster=clusters, ancestry=shown) for title, column in kinds.items()}
    write = partial(source.show.number, signed=True)
    chart = heat_maps(values, rows=_clusters(rows), columns=shown, axis="Ancestry", write=write)
    if shown != labels:
        chart.notes.append(f"These are the first {len(shown)} of {len(labels)} groups.")
    chart.notes += _coverage_note(rows)
    return chart


@SECTION.table(
    "genetic_coverage",
    "Coverage of the SNP panel",
    rows_of(tables.GENETIC_COVERAGE, "cluster"),
    caption="How many of each score's SNPs the genotype files hold, by number and by squared effect.",
)
def genetic_coverage(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Score": lambda row: names.SCORE_CLUSTERS[row["cluster"]],
        "SNPs in the panel": "panel_snps",
        "Usable": "usable_snps",
        "By number": lambda row: source.show.percent(row["coverage"]),
        "By effect": lambda row: source.show.percent(row["weight_coverage"]),
    }
    if rows["low_coverage"].any():
        columns["Warning"] = lambda row: verdict("low coverage" if row["low_coverage"] else "")
    return tabulate(rows, source.show, columns)


@SECTION.table("chromosomes", "Coverage by chromosome", rows_of(tables.CHROMOSOME_COVERAGE, "chrom"), folded=True)
def chromosomes(rows: pl.DataFrame, source: Source) -> Listing:
    return as_stored(rows, source.show)
