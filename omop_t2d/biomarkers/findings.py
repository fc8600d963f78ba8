"""The biomarker tables in a few plain sentences."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from omop_t2d.biomarkers import tables
from omop_t2d.biomarkers.tables import FULL_SET
from omop_t2d.store import Table

_SOURCES = {
    "supplied": "as supplied",
    "insulin": "approximated from insulin",
    "c_peptide": "approximated from C-peptide",
}
_MOST_COLUMNS_NAMED = 10

Tables = Mapping[Table, pl.DataFrame]


def findings(results: Tables, unused_columns: Sequence[str]) -> list[str]:
    """What was clustered, who was left out, and how far the clusters can be believed."""
    main_set = results[tables.BIOMARKER_SET].filter("is_main")["variable_set"].item()
    main = {
        table: rows.filter(variable_set=main_set) for table, rows in results.items() if "variable_set" in table.columns
    }
    sentences: list[list[str | None]] = [
        [_subtypes(results, main)],
        [_left_out(main[tables.BIOMARKER_ATTRITION])],
        [_reduced(results[tables.BIOMARKER_SET]) or _other_sets(results[tables.BIOMARKER_SET])],
        [_criteria(main[tables.BIOMARKER_CRITERION]), _stability(main[tables.BIOMARKER_STABILITY])],
        [_elbow(main[tables.BIOMARKER_ELBOW]), _structure(main[tables.BIOMARKER_STRUCTURE])],
        [
            _rejected(results[tables.BIOMARKER_REJECTED]),
            _unused(unused_columns),
            _numbered(results[tables.BIOMARKER_BASELINE]),
        ],
    ]
    return [" ".join(filter(None, parts)) for parts in sentences if any(parts)]


def _subtypes(results: Tables, main: Tables) -> str:
    chosen, baseline = main[tables.BIOMARKER_SET].row(0, named=True), results[tables.BIOMARKER_BASELINE]
    shares = main[tables.BIOMARKER_SHARE].filter(grouping="all").select("subtype", "people", "share").rows()
    sources = baseline.join(main[tables.BIOMARKER_SUBTYPE], on="person_id", how="semi")["homa2_source"].drop_nulls()
    how = ["by saved centres"] if chosen["verdict"] == "saved centres" else []
    if "homa2" in chosen["variables"]:
        how.append(f"HOMA2 {' or '.join(_SOURCES[source] for source in sources.unique().sort())}")
    return (
        f"Subtyped {chosen['people']:,} of {len(baseline):,} people on the {chosen['variable_set']} set"
        f"{''.join(f', {part}' for part in how)}: "
        f"{', '.join(f'{name} {people:,} ({share:.0%})' for name, people, share in shares)}."
    )


def _reduced(sets: pl.DataFrame) -> str | None:
    full = sets.filter(variable_set=FULL_SET).row(0, named=True)
    if full["is_main"]:
        return None
    blurred = (
        " Without insulin, SIRD is blurred." if sets.filter("is_main")["variable_set"][0] == "age_bmi_hba1c" else ""
    )
    return f"This reduced set only approximates Ahlqvist's, which could not be used: {full['verdict']}.{blurred}"


def _left_out(attrition: pl.DataFrame) -> str | None:
    losses = attrition.filter(pl.col("excluded") > 0).select("reason", "excluded").rows()
    return _listed("Left out", (f"{reason} ({count:,})" for reason, count in losses))


def _other_sets(sets: pl.DataFrame) -> str | None:
    others = sets.drop_nulls("agreement").select("variable_set", "agreement", "people").rows()
    return _listed(
        "Agreement of the reduced sets with the full one",
        (f"{name} {agreement:.0%} ({people:,} subtyped)" for name, agreement, people in others),
    )


def _criteria(criteria: pl.DataFrame) -> str | None:
    verdicts = criteria.filter(sex="all").group_by("verdict", maintain_order=True).agg("subtype").rows()
    return _listed("By Aoki's criteria", (f"{', '.join(names)} {verdict}" for verdict, names in verdicts))


def _stability(stability: pl.DataFrame) -> str | None:
    if stability.is_empty():
        return None
    weak = stability.filter(pl.col("verdict") != "stable")["subtype"].unique(maintain_order=True)
    if weak.is_empty():
        return "Every cluster is stable under the bootstrap."
    return f"Not always stable under the bootstrap: {', '.join(weak)} (lowest Jaccard {min(stability['jaccard']):.2f})."


def _elbow(elbow: pl.DataFrame) -> str | None:
    best = elbow.filter("is_best")["clusters"].unique().sort()
    return f"The silhouette prefers {' or '.join(map(str, best))} clusters." if len(best) else None


def _structure(structure: pl.DataFrame) -> str | None:
    """A stratum must beat both nulls."""
    tests = structure.filter(pl.col("verdict") != "not tested enough")
    strata = tests.group_by("sex", "hormone").agg((pl.col("verdict") == "tighter than the null").all())
    if strata.is_empty():
        return None
    tighter, kind = strata["verdict"].sum(), "sex and hormone" if strata["hormone"].n_unique() > 1 else "sex"
    return f"The four are tighter than in data with no groups in {tighter} of {len(strata)} strata by {kind}."


def _rejected(rejected: pl.DataFrame) -> str | None:
    counts = rejected.group_by("variable", maintain_order=True).agg(pl.col("people").sum()).rows()
    return _listed("Values out of range, never clustered", (f"{name} ({count:,})" for name, count in counts))


def _unused(columns: Sequence[str]) -> str | None:
    more = [f"{len(columns) - _MOST_COLUMNS_NAMED} more"] if len(columns) > _MOST_COLUMNS_NAMED else []
    return _listed("Columns not read", [*columns[:_MOST_COLUMNS_NAMED], *more])


def _numbered(baseline: pl.DataFrame) -> str | None:
    if not baseline["source_id"].count():
        return None
    return "The ids are not whole numbers, so people were numbered: biomarker_baseline.source_id has the originals."


def _listed(opening: str, items: Iterable[str]) -> str | None:
    text = "; ".join(items)
    return f"{opening}: {text}." if text else None
