"""Frames and paths on the terminal."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import polars as pl

    from omop_t2d import Study

MAX_ROWS_SHOWN = 1000


def say_where(study: Study, **more: str) -> None:
    """End a command by saying where its results are."""
    for label, name in {"results": "results.duckdb", "report": "report.html", **more}.items():
        if (study.out / name).exists():
            click.echo(f"{label.capitalize()}: {study.out / name}")


def show_all(frames: Mapping[str, pl.DataFrame]) -> None:
    for name, frame in frames.items():
        if frame.height:
            click.secho(f"\n{name}", bold=True)
            show(frame)


def show(frame: pl.DataFrame, form: str = "table") -> None:
    import polars as pl

    if form == "json":
        click.echo(frame.write_json())
    elif form == "csv":
        from omop_t2d.spreadsheet import to_csv

        click.echo(to_csv(frame), nl=False)
    else:
        with pl.Config(
            tbl_rows=-1,
            tbl_cols=-1,
            tbl_width_chars=max(shutil.get_terminal_size((-1, 0)).columns, -1),
            tbl_formatting="ASCII_MARKDOWN",
            tbl_hide_column_data_types=True,
            tbl_hide_dataframe_shape=True,
            fmt_str_lengths=2000,
            fmt_table_cell_list_len=20,
        ):
            click.echo(frame.head(MAX_ROWS_SHOWN))
        if frame.height > MAX_ROWS_SHOWN:
            click.echo(f"The first {MAX_ROWS_SHOWN:,} of {frame.height:,} rows. `--format csv` prints them all.")
