"""The commands that show something and store nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from . import options
from .group import main
from .printing import show, show_all

if TYPE_CHECKING:
    from omop_t2d import Study


@main.command()
@options.together(options.cdm, options.analysis, options.engine, options.with_study)
def check(study: Study, cdm: tuple[str, ...]) -> None:
    """Show what an extract holds, what is odd, and which analyses it supports."""
    show_all(study.check(cdm))


@main.command()
@click.argument("sql")
@click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True, help="Output."
)
@options.together(options.out, options.with_study)
def query(study: Study, sql: str, form: str) -> None:
    """Run a read-only SELECT on the results. "SHOW TABLES" lists them."""
    show(study.query(sql), form)


# A person id may be negative, and so look like an option.
@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("person_id", type=click.IntRange(-(2**63), 2**63 - 1))
@options.together(options.out, options.with_study)
def explain(study: Study, person_id: int) -> None:
    """Show why a person is a case, a possible control or excluded."""
    show_all(study.explain(person_id))


@main.command()
@click.argument("step", required=False)
@click.option("--dialect", default="duckdb", show_default=True, help="Any dialect that sqlglot writes, such as spark.")
@click.option("--extract", is_flag=True, help="Print instead the BigQuery SQL that exports what omop-t2d reads.")
@click.option("--dataset", metavar="NAME", help="With --extract: the CDM's dataset, as project.dataset.")
@click.option("--bucket", metavar="URI", help="With --extract: where to write, as gs://bucket/folder.")
@click.option("--all-of-us/--plain-cdm", default=True, help="With --extract: whether it has All of Us's own tables.")
@options.together(options.out, options.settings, options.with_study)
def sql(study: Study, step: str | None, dialect: str, extract: bool, all_of_us: bool, **place: str) -> None:
    """Print the clinical rules as they run: all of them, or one STEP."""
    if extract and all(place.values()):
        click.echo(study.extract_sql(**place, all_of_us=all_of_us))
    elif extract or any(place.values()):
        raise click.UsageError("--extract, --dataset and --bucket go together.")
    else:
        click.echo(study.sql(dialect=dialect, step=step))
