"""The features of everyone in an extract, for a saved model to score."""

import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort.tables import CODE_FEATURE
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings


def features_for_scoring(extract: Extract, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Who is scored (person_id, status, as_of_date), and their features (person_id, concept_id).

    A case is scored as of their index date and anyone else as of their last care day, with the study's gap and
    removals. Someone with no health record is not scored.
    """
    rules = Rules(extract, settings)
    people = rules.fetch("scoring_window").sort("person_id")
    rules.put("feature_window", people.select("person_id", "cutoff_date"))
    return people.drop("cutoff_date"), CODE_FEATURE.conform(rules.fetch("code_feature", sort=True))
