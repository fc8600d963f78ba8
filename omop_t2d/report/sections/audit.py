"""What was read from the extract, and what was set aside."""

import polars as pl

from omop_t2d.biomarkers.tables import BIOMARKER_REJECTED
from omop_t2d.cohort import tables
from omop_t2d.prediction.tables import MODEL_COVERAGE
from omop_t2d.report.exhibit import Section, rows_of
from omop_t2d.report.listing import Listing, as_stored
from omop_t2d.report.source import Source

SECTION = Section(
    "audit",
    "Data audit",
    "cohort",
    "What was read, how it was understood and what was not used. Look here first if a count surprises you.",
)
_TITLES = {
    tables.EXTRACT_TABLE: "Tables of the extract",
    tables.SET_ASIDE: "Rows set aside",
    tables.CASE_ROUTE: "How cases were found",
    tables.LAB_AUDIT: "Labs and their units",
    tables.RESOLVED_CONCEPT: "Concept sets as resolved",
    tables.REMOVED_FEATURE: "Codes hidden from the model",
    BIOMARKER_REJECTED: "Biomarker values not used",
    MODEL_COVERAGE: "What the saved model knew",
}


def _stored(rows: pl.DataFrame, source: Source) -> Listing:
    return as_stored(rows, source.show)


for _table, _title in _TITLES.items():
    SECTION.table(_table.name, _title, rows_of(_table), caption=_table.comment, folded=True)(_stored)
