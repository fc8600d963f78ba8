"""Settings as the small tables through which they enter the SQL."""

from difflib import get_close_matches

import polars as pl

from omop_t2d.errors import UsageError
from omop_t2d.rules.library import set_names
from omop_t2d.settings import Settings


def parameter_tables(settings: Settings) -> dict[str, pl.DataFrame]:
    """One row called `<section>_settings` for each section, `study_settings` with the seed, and `added_concepts`.

    Only numbers, booleans and text are passed on.

    >>> parameter_tables(Settings.of("paper"))["features_settings"]["gap_days"].item()
    0
    """
    tables = {"study_settings": pl.DataFrame({"seed": [settings.seed]}), "added_concepts": _added_concepts(settings)}
    for section in Settings.sections():
        row = {key: [value] for key, value in getattr(settings, section) if isinstance(value, int | float | str)}
        tables[f"{section}_settings"] = pl.DataFrame(row)
    return tables


def _added_concepts(settings: Settings) -> pl.DataFrame:
    names = set_names()
    for name in settings.concepts:
        if name not in names:
            close = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
            remedy = f"Did you mean '{close[0]}'?" if close else f"The sets are: {', '.join(names)}."
            raise UsageError(f"[concepts] names '{name}', which is not a concept set. {remedy}")
    rows = [(name, concept_id) for name, concept_ids in settings.concepts.items() for concept_id in concept_ids]
    return pl.DataFrame(rows, schema={"concept_set": pl.String, "concept_id": pl.Int64}, orient="row")
