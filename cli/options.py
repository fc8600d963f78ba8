"""Options that several commands share, and the `Study` that they describe."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class UserPath(click.Path):
    """A path that may start with `~`, which the shell leaves as it is in quotes and in `--option=~/file`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value).expanduser(), param, ctx)


FILE = UserPath(exists=True, dir_okay=False, path_type=Path)
_STUDY_PARAMETERS = (
    "out",
    "protocol",
    "config",
    "seed",
    "threads",
    "memory_limit",
    "engine",
    "spark",
    "device",
    "kernels",
)
_THREAD_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def together(*decorators: Decorator) -> Decorator:
    """Several options as one, listed in this order."""
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _subtype_count(value: str) -> int | str:
    if value != "auto" and not value.isdecimal():
        raise ValueError("give a whole number, or auto.")
    return value if value == "auto" else int(value)


out = click.option(
    "--out",
    type=UserPath(file_okay=False, path_type=Path),
    default="omop-t2d-results",
    show_default=True,
    help="The results folder.",
)
seed = click.option("--seed", type=int, help="Seed of every random choice.  [default: 0]")
settings = together(
    click.option(
        "--protocol",
        type=click.Choice(["recommended", "paper"]),
        help="recommended gives figures that can be believed; paper does what the papers did.  [default: recommended]",
    ),
    click.option("--config", type=FILE, help="A study file (TOML) that changes any setting."),
    seed,
)
resources = together(
    click.option("--threads", type=click.IntRange(1), help="Threads to use.  [default: every core]"),
    click.option(
        "--memory-limit", metavar="SIZE", help="Memory for the SQL, such as 8GB. Past it, work spills to disk."
    ),
)
analysis = together(out, settings, resources)
engine = together(
    click.option("--engine", type=click.Choice(["duckdb", "spark"]), help="Where the SQL runs.  [default: duckdb]"),
    click.option("--spark-master", "spark", metavar="URL", help="The Spark master, such as local[4]."),
)
device = together(
    click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), help="Where the model runs.  [default: auto]"),
    click.option("--kernels", type=click.Choice(["auto", "torch-sparse"]), help="Sparse kernels.  [default: auto]"),
)
cdm = click.option(
    "--cdm",
    metavar="PATH",
    multiple=True,
    required=True,
    help="The extract: a folder, a file or a DuckDB file. May be given several times.",
)
cohort_table = click.option("--cohort-table", type=FILE, help="An OHDSI cohort table that stands in for the cases.")
panel = click.option("--panel", type=FILE, help="Your own SNP table, or a PGS Catalog scoring file.")
ancestry = click.option("--ancestry", type=FILE, help="Principal components, such as All of Us's ancestry_preds.tsv.")
drop_samples = click.option("--drop-samples", type=FILE, help="People to leave out, such as a relatedness list.")
subtypes = click.option(
    "--subtypes", type=_subtype_count, metavar="N|auto", help="How many subtypes; auto may find none.  [default: 5]"
)
holdout = click.option(
    "--holdout", type=float, help="Share of people left out of fitting the Ahlqvist centres.  [default: 0.5]"
)


def genotypes(*, required: bool = False) -> Decorator:
    return click.option(
        "--genotypes",
        metavar="PATH",
        required=required,
        help="A file, prefix, glob or folder: PLINK 1 or 2, BGEN, VCF, BCF or a plain table.",
    )


def with_study(command: Callable[..., Any]) -> Callable[..., Any]:
    """Hand the command a `Study` in place of the options that describe it."""

    @functools.wraps(command)
    def call(**options: Any) -> Any:
        described = {name: options.pop(name) for name in _STUDY_PARAMETERS if name in options}
        if threads := described.get("threads"):
            # These libraries size their thread pools as they are imported.
            os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
        # By default OpenMP's threads spin as they wait, which slows training fivefold on shared cores.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from omop_t2d.study import Study

        return command(Study(**described, echo=click.echo), **options)

    return call
