"""The command group, and how failures reach the user."""

import os
import traceback
from pathlib import Path
from typing import Any

import click

from omop_t2d.errors import OmopT2dError

INTERRUPTED = 130


class Commands(click.Group):
    """Lists commands in the order of a study, and turns every failure into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except OmopT2dError as error:
            message, status = f"Error: {error}", error.exit_status
        except BaseException as error:
            if _is_interruption(error):
                message, status = "Interrupted. The stages that finished are stored; `run` carries on.", INTERRUPTED
            elif isinstance(error, SystemExit) or os.environ.get("OMOP_T2D_TRACEBACK"):
                raise
            else:
                message, status = _describe_fault(error), 1
        click.echo(message, err=True)
        raise click.exceptions.Exit(status)


def _is_interruption(error: BaseException | None) -> bool:
    """Native libraries wrap the KeyboardInterrupt in an error of their own."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interruption(error.__context__))


def _describe_fault(error: BaseException) -> str:
    """Where an unforeseen error arose, without its text, which may quote a participant's data."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "omop_t2d" in Path(frame.filename).parts] or frames
    place = f"{'/'.join(Path(ours[-1].filename).parts[-2:])}, line {ours[-1].lineno}"
    return (
        f"Error: omop-t2d met a fault of its own ({type(error).__name__} in {place}). Earlier results are as they "
        "were. Please report it. OMOP_T2D_TRACEBACK=1 shows the details, which may hold participants' data."
    )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="omop-t2d")
def main() -> None:
    """From an OMOP extract to a matched type 2 diabetes cohort, a hypergraph risk model and tested subtypes.

    Try `omop-t2d demo`. With your own data, start with `omop-t2d check --cdm PATH`, then `omop-t2d run --cdm PATH`.

    Exit status: 0 done, 1 the data cannot give a result, 2 wrong usage.
    """
