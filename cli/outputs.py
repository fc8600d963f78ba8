"""The commands that write files."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from . import options
from .analysis import people
from .group import main

if TYPE_CHECKING:
    from omop_t2d import Study


@main.command()
@options.together(options.out, options.with_study)
def report(study: Study) -> None:
    """Write the HTML report and its figures."""
    click.echo(f"Report: {study.report()}")


@main.command()
@click.option("--min-cell", type=int, help="Hide counts of people from 1 to this.  [default: 20]")
@click.option("--row-level", is_flag=True, help="Write instead every table as Parquet, which is not for sharing.")
@options.together(options.out, options.settings, options.with_study)
def export(study: Study, **given: Any) -> None:
    """Write aggregate tables and a report that are fit to share."""
    click.echo(f"Export: {study.export(**given)}")


@main.command()
@people
@click.option("--signal/--no-signal", default=True, help="Whether earlier codes tell who becomes a case.")
@click.option("--genotypes/--no-genotypes", default=True, help="Whether to write genotypes too.")
@click.option("--codes", type=int, help="How many distinct codes.")
@click.option("--rows-per-person", type=int, help="Event rows for each person, on average.")
@click.option("--case-share", type=float, help="Share of people with type 2 diabetes.")
@click.option("--format", "file_format", type=click.Choice(["parquet", "csv"]), help="[default: parquet]")
@options.together(options.out, options.seed, options.with_study)
def synth(study: Study, **given: Any) -> None:
    """Write a synthetic extract of any size, with the planted truth beside it."""
    study.synth(**{name: value for name, value in given.items() if value is not None})
    click.echo(f"Extract: {study.out / 'cdm'}")
