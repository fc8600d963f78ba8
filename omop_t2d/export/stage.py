"""The export stage: blurred aggregate tables, and a report made from them alone."""

import textwrap

import polars as pl

from omop_t2d.export.declared import AGGREGATES
from omop_t2d.export.rounding import Rounding
from omop_t2d.report import page
from omop_t2d.spreadsheet import to_csv
from omop_t2d.stage import Context, Outcome, Results

FOLDER = "export"


def run(context: Context) -> Outcome:
    """Leave a CSV file for each aggregate table, a report, and a statement of what was done."""
    rounding = Rounding(context.settings.export.min_cell)
    tables, folder = shareable_tables(context.results, rounding), context.folder / FOLDER
    folder.mkdir()
    for name, frame in tables.items():
        (folder / f"{name}.csv").write_text(to_csv(frame), encoding="utf-8")
    summary, *details = statement = _statement(rounding)
    page.write(tables, folder, shareable=True, notice=[summary, details[-1]])
    (folder / "README.txt").write_text("\n\n".join(textwrap.fill(part, 100) for part in statement) + "\n")
    return Outcome({}, [f"Wrote {len(tables)} aggregate tables and a report.", summary, details[-1]])


def shareable_tables(results: Results, rounding: Rounding) -> dict[str, pl.DataFrame]:
    """The declared aggregates that the results have, blurred, by name."""
    return {each.table.name: each.blurred(results, rounding) for each in AGGREGATES if results.has(each.table)}


def _statement(rounding: Rounding) -> list[str]:
    step = rounding.step
    return [
        f"Counts of people from 1 to {step - 1} are hidden, and all others are rounded to the nearest {step}, "
        "so parts may not add up to their total. Shares and odds ratios come from the rounded counts, so they are "
        f"rough for small groups, and hidden for those under about {rounding.fewest_for_share}.",
        "Only tables that are declared aggregate are here. None has a person id, a date, a minimum or a maximum, and "
        "the report is made from these files alone. An empty cell is hidden, or does not apply.",
        f"A statistic is hidden if it rests on fewer than {step} people or events, and a quantile if fewer lie beyond "
        "it. A curve keeps only points with that many between them. Rows that would name a rare code, place or group "
        "are left out.",
        "This is no statement of compliance. Check it against your data use agreement, and beside anything else that "
        "you have published from the same people.",
    ]
