"""Runs the SQL steps on an extract, each after what it reads."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from omop_t2d.rules.library import data_files, load_data, load_step, step_files
from omop_t2d.rules.parameters import parameter_tables
from omop_t2d.settings import Settings

if TYPE_CHECKING:
    from omop_t2d.cdm.extract import Extract


class Rules:
    """The rules under one study's settings. A step is named by its file, with or without the folder, and runs once."""

    def __init__(self, extract: Extract, settings: Settings) -> None:
        self._parameters = parameter_tables(settings)
        self._engine = extract.engine
        self._parameters["extract_traits"] = pl.DataFrame(
            {"has_sex_at_birth": [extract.had_column("person", "sex_at_birth_concept_id")]}
        )
        self._made: set[str] = set()

    def put(self, name: str, frame: pl.DataFrame) -> None:
        """Make `frame` the table `name`, for steps that have not yet run. It stands in for a step of that name."""
        self._engine.put(name, frame)
        self._made.add(name)

    def run(self, step: str) -> None:
        """Make the table or view of `step`."""
        found = load_step(step)
        if found.name not in self._made:
            for name in found.reads:
                self._provide(name)
            self._engine.create(found.name, found.sql, materialise=found.is_table)
            self._made.add(found.name)

    def fetch(self, step: str, *, sort: bool = False) -> pl.DataFrame:
        """The rows of `step`, in no particular order unless the engine is to `sort` them by every column."""
        self.run(step)
        return self._engine.fetch(f"SELECT * FROM {Path(step).name}{' ORDER BY ALL' if sort else ''}")

    def _provide(self, name: str) -> None:
        """Make `name`, unless it is made already or is a table of the CDM."""
        if name in self._made:
            return
        if name in self._parameters:
            self.put(name, self._parameters[name])
        elif name in data_files():
            self.put(name, load_data(name))
        elif name in step_files():
            self.run(name)
