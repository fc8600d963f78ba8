"""A study's subtypes as tables and findings."""

import numpy as np
import polars as pl

from omop_t2d.cohort.tables import PERSON_PROFILE
from omop_t2d.dataset import Dataset
from omop_t2d.genetics.tables import GENETIC_COVERAGE, GENETIC_SCORE, PERSON_ANCESTRY
from omop_t2d.incidence import MISSING_CALL
from omop_t2d.stage import Context, Outcome, Results
from omop_t2d.store import Table
from omop_t2d.subtypes import describe, genetic_scores, tables, verdict
from omop_t2d.subtypes.discovery import supported_count
from omop_t2d.subtypes.stability import match
from omop_t2d.training.subtyping import Subtypes, Subtyping

NOTABLE_ASSOCIATION = 0.2
"""Cramér's V between subtype and ancestry from which a finding warns of it."""


def tabulate(
    context: Context, subtyping: Subtyping, subtypes: Subtypes, placed: np.ndarray, concepts: pl.DataFrame
) -> Outcome:
    """Every subtype table. `concepts` names the dataset's codes."""
    dataset, results = subtyping.dataset, context.results
    people, cases, study = dataset.people[placed], dataset.codes[placed], dataset.rows()
    assigned = describe.assignments(people["person_id"], subtypes.probabilities)
    summary = describe.summary(assigned, subtyping.count)
    ancestry = describe.ancestry_make_up(assigned, _read(results, PERSON_ANCESTRY).select("person_id", "ancestry"))
    judged, stability = _judge(context, subtyping, subtypes, placed, summary["share"].to_numpy())
    judged["ancestry_association"] = describe.ancestry_association(ancestry)
    made = {
        tables.SUBTYPE: assigned.with_columns(matched=people["split"].is_not_null()),
        tables.SUBTYPE_MEMBERSHIP: describe.memberships(people["person_id"], subtypes.probabilities),
        tables.SUBTYPE_SUMMARY: summary,
        tables.SUBTYPE_VERDICT: tables.SUBTYPE_VERDICT.of([judged]),
        tables.SUBTYPE_STABILITY: stability,
        tables.SUBTYPE_CHOICE: verdict.choice_table(subtyping.evidence, subtyping.count, len(subtyping.cases)),
        tables.SUBTYPE_CODE: describe.enriched_codes(
            cases,
            assigned["subtype"].to_numpy(),
            dataset.codes[study[dataset.labels[study] == 0]],
            concepts,
            listed=context.settings.subtypes.listed_codes,
        ),
        tables.SUBTYPE_PROFILE: describe.profile(assigned, results.read(PERSON_PROFILE)),
        tables.SUBTYPE_ANCESTRY: ancestry,
        **_node_tables(dataset, subtypes, concepts),
        **_genetic_tables(context, subtyping.basis, subtypes, assigned, cases.count_nonzero(axis=1) > 0),
    }
    return Outcome(made, _findings(judged, summary, made[tables.SUBTYPE_GENETIC_TEST]))


def _judge(
    context: Context, subtyping: Subtyping, subtypes: Subtypes, placed: np.ndarray, shares: np.ndarray
) -> tuple[dict, pl.DataFrame]:
    settings = context.settings.subtypes
    row = {"method": settings.method, "basis": subtyping.basis, "automatic": settings.count == "auto"}
    row |= {
        "subtypes": len(shares),
        "people": len(placed),
        "largest_share": shares.max(),
        "smallest_share": shares.min(),
    }
    row["supported_subtypes"] = supported_count(subtyping.evidence) if subtyping.has_enough else None
    if subtypes.refits is None:
        reason = verdict.NO_SUBTYPES if subtyping.has_enough else verdict.TOO_FEW_PEOPLE
        return row | {"verdict": reason}, tables.SUBTYPE_STABILITY.of([])
    labels = subtypes.probabilities[np.searchsorted(placed, subtyping.cases)].argmax(axis=1)
    columns, stability = verdict.judge(labels, shares, subtypes.refits, settings)
    return row | columns, stability


def _node_tables(dataset: Dataset, subtypes: Subtypes, concepts: pl.DataFrame) -> dict[Table, pl.DataFrame]:
    made, study = {table: table.of([]) for table in (tables.CODE_CLUSTER, tables.SNP_CLUSTER)}, dataset.rows()
    if "ehr" in subtypes.nodes:
        people = dataset.codes[study].count_nonzero(axis=0)
        made[tables.CODE_CLUSTER] = concepts.with_columns(*subtypes.nodes["ehr"], people=people)
    if "gene" in subtypes.nodes and dataset.snps is not None and dataset.genotypes is not None:
        people = (dataset.genotypes.counts[study] != MISSING_CALL).sum(axis=0)
        snps = dataset.snps.select("rsid", panel_cluster="cluster")
        made[tables.SNP_CLUSTER] = snps.with_columns(*subtypes.nodes["gene"], people=people)
    return made


def _genetic_tables(
    context: Context, basis: str, subtypes: Subtypes, assigned: pl.DataFrame, has_codes: np.ndarray
) -> dict[Table, pl.DataFrame]:
    results, count = context.results, len(subtypes.order)
    adjust = context.settings.subtypes.adjust_scores
    scores, adjusted = genetic_scores.chosen_scores(_read(results, GENETIC_SCORE), adjust=adjust)
    coverage = _read(results, GENETIC_COVERAGE).select("cluster", "coverage", "low_coverage", adjusted=adjusted)
    numbers = match(subtypes.from_codes, assigned["subtype"].to_numpy() - 1, count)[0] + 1
    from_codes = assigned.with_columns(subtype=numbers[subtypes.from_codes]).filter(has_codes)
    means = {
        name: genetic_scores.score_means(one, scores) for name, one in {basis: assigned, "ehr": from_codes}.items()
    }
    stacked = pl.concat(one.with_columns(basis=pl.lit(name), descriptive=name != "ehr") for name, one in means.items())
    tests = genetic_scores.score_tests(means["ehr"] if count > 1 else means["ehr"].clear())
    made = {
        tables.SUBTYPE_GENETIC_SCORE: stacked,
        tables.SUBTYPE_GENETIC_TEST: tests.drop("coverage", "low_coverage", "adjusted"),
    }
    return {table: frame.join(coverage, on="cluster", maintain_order="left") for table, frame in made.items()}


def _findings(judged: dict, summary: pl.DataFrame, tests: pl.DataFrame) -> list[str]:
    findings = [verdict.describe_verdict(judged)]
    if summary.height > 1:
        source = "codes" if judged["basis"] == "ehr" else "codes and SNPs"
        shares = ", ".join(f"{share:.0%}" for share in summary["share"])
        findings.append(f"They were formed from {source}, and hold {shares} of {judged['people']:,} cases.")
    if (judged["ancestry_association"] or 0) >= NOTABLE_ASSOCIATION:
        findings[-1] += (
            f" They go with ancestry (Cramér's V {judged['ancestry_association']:.2f}): see subtype_ancestry."
        )
    return findings if tests.is_empty() else [*findings, genetic_scores.describe_tests(tests)]


def _read(results: Results, table: Table) -> pl.DataFrame:
    return results.read(table) if results.has(table) else table.of([])
