"""The commands that add to the results."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .group import main
from .printing import say_where

if TYPE_CHECKING:
    from omop_t2d import Study

people = click.option("--people", type=click.IntRange(1), help="How many synthetic people.")


@main.command()
@options.together(people, options.analysis, options.device, options.with_study)
def demo(study: Study, **given: Any) -> None:
    """Make a synthetic extract with genotypes, and run everything on it."""
    study.demo(**given)
    say_where(study)


@main.command()
@options.together(options.cdm, options.genotypes(), options.panel, options.ancestry, options.drop_samples)
@options.together(options.cohort_table, options.subtypes, options.holdout)
@options.together(options.analysis, options.engine, options.device, options.with_study)
def run(study: Study, **given: Any) -> None:
    """Run every stage that the data supports.

    A stage whose inputs and settings are unchanged is kept as it is.
    """
    study.run(**given)
    say_where(study)


@main.command()
@options.together(options.cdm, options.genotypes(), options.drop_samples, options.cohort_table)
@options.together(options.analysis, options.engine, options.with_study)
def cohort(study: Study, **given: Any) -> None:
    """Find cases and controls, match them and collect their codes.

    With --genotypes only genotyped people are matched. Results that rested on an earlier cohort are removed.
    """
    study.cohort(**given)
    say_where(study)


@main.command()
@options.together(options.genotypes(required=True), options.panel, options.ancestry, options.drop_samples)
@options.together(options.analysis, options.with_study)
def genotypes(study: Study, **given: Any) -> None:
    """Read the panel's SNPs and compute genetic scores.

    This is done for the cases and study members, or for every sample if there is no cohort yet.
    """
    study.genotypes(**given)
    say_where(study)


@main.command()
@options.together(options.subtypes, options.analysis, options.device, options.with_study)
def train(study: Study, **given: Any) -> None:
    """Train the hypergraph model and find subtypes."""
    study.train(**given)
    say_where(study, model="model")


@main.command()
@options.together(options.analysis, options.device, options.with_study)
def compare(study: Study) -> None:
    """Set the hypergraph beside tuned baselines, on each modality."""
    study.compare()
    say_where(study)


@main.command()
@click.option(
    "--table", type=options.FILE, help="A plain CSV or Parquet table to use in place of the cohort's extract."
)
@click.option(
    "--centres", type=options.UserPath(exists=True), help="Saved centres, or the results folder with them, to apply."
)
@options.together(options.holdout, options.analysis, options.engine, options.with_study)
def biomarkers(study: Study, **given: Any) -> None:
    """Find Ahlqvist subtypes, from the extract or from a plain table."""
    study.biomarkers(**given)
    say_where(study)


@main.command()
@options.together(options.analysis, options.engine, options.with_study)
def outcomes(study: Study) -> None:
    """Test subtypes and ordinary risk scores against later outcomes."""
    study.outcomes()
    say_where(study)


@main.command()
@click.option("--parameters", type=options.FILE, help="Your own means and correlations, in place of the paper's.")
@options.together(options.analysis, options.with_study)
def simulate(study: Study, **given: Any) -> None:
    """Cluster virtual patients, to see which subtypes correlations alone produce."""
    study.simulate(**given)
    say_where(study)


@main.command()
@click.option(
    "--model",
    type=options.UserPath(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="A saved model, or the results folder that holds it.",
)
@options.together(options.cdm, options.genotypes(), options.ancestry)
@options.together(options.analysis, options.engine, options.device, options.with_study)
def predict(study: Study, **given: Any) -> None:
    """Apply a saved model to another extract.

    The results go to a folder of their own. With enough cases they include external performance, and whether the
    subtypes replicate.
    """
    study.predict(**given)
    say_where(study)
