"""What the extract holds, as both `cohort` and `check` report it."""

import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import tables
from omop_t2d.rules.library import load_data
from omop_t2d.rules.runner import Rules
from omop_t2d.store import Table


def audit_tables(extract: Extract, rules: Rules) -> dict[Table, pl.DataFrame]:
    """The tables found, the rows set aside, each lab's units, and what each concept set resolved to."""
    return {
        tables.EXTRACT_TABLE: extract.tables,
        tables.SET_ASIDE: extract.set_aside,
        tables.LAB_AUDIT: ordered(tables.LAB_AUDIT, rules.fetch("lab_audit")),
        tables.RESOLVED_CONCEPT: ordered(tables.RESOLVED_CONCEPT, rules.fetch("resolved_concept")),
    }


def ordered(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` in the table's shape, sorted by its columns, since an engine gives rows in any order."""
    return table.conform(frame).sort(pl.all())


def warnings(extract: Extract, audit: dict[Table, pl.DataFrame]) -> list[str]:
    """What a reader of the results must know about this extract."""
    found = []
    if extract.partial:
        found.append(
            "This export holds only the concept sets chosen for it, so a missing diabetes row proves nothing: "
            "make sure that it has every diabetes code, lab and drug."
        )
    if extract.has("drug_exposure") and not extract.has("concept_ancestor"):
        drugs = audit[tables.RESOLVED_CONCEPT].filter(
            pl.col("concept_set").is_in(load_data("drug_classes")["concept_set"].to_list())
        )
        found.append(
            "Without concept_ancestor, drug products are recognised only where the extract names them"
            f"{'' if drugs['records'].sum() else ', and no glucose-lowering drug was found'}. "
            "Add the vocabulary, or they may be missed and stay among the features."
        )
    unused = audit[tables.LAB_AUDIT].filter(pl.col("verdict").is_in(["implausible", "unknown unit"]))["records"].sum()
    set_aside = audit[tables.SET_ASIDE]["rows"].sum()
    if unused:
        found.append(f"Lab values not used, being implausible or of unknown unit: {unused:,} (see lab_audit).")
    if set_aside:
        found.append(f"Faulty rows not used: {set_aside:,} (see set_aside).")
    return found
