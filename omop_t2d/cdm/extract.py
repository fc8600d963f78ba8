"""An extract in any shape, as typed views in an engine."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from omop_t2d.cdm.discovery import Found, Inventory, is_database
from omop_t2d.cdm.schema import EVENTS, EXTENSIONS, ID, TABLES, InputTable
from omop_t2d.cdm.views import create_views, has_extension
from omop_t2d.engines.choice import start_engine
from omop_t2d.engines.engine import Engine
from omop_t2d.errors import DataError, UsageError
from omop_t2d.progress import track
from omop_t2d.settings import Resources
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column, locate, require
from omop_t2d.tabular.load import load
from omop_t2d.tabular.scan import alike, to_polars
from omop_t2d.tabular.sources import Frame, ParquetFile, TextFile, label

Location = str | os.PathLike[str]
Sources = Location | Mapping[str, Any] | Iterable[Location | Mapping[str, Any]]

PARTIAL_SHAPES = ("Dataset Builder", "Data Explorer")
FOLDED_IN = {"observation": "survey", "death": "aou_death", "person": "person_ext"}


class Extract:
    """Folders, files, DuckDB files, Spark databases or a dict of frames, read only when first needed.

    >>> people = pl.DataFrame({"PERSON_ID": ["7"], "year_of_birth": [1960]})
    >>> codes = pl.DataFrame({"person_id": [7, 8], "condition_concept_id": 201826, "condition_start_date": 20190301})
    >>> with Extract({"person": people, "condition_occurrence": codes}) as extract:
    ...     extract.engine.fetch("SELECT person_id, condition_start_date FROM condition_occurrence").rows()
    ...     extract.set_aside.rows()
    [(7, datetime.date(2019, 3, 1))]
    [('condition_occurrence', 'person not in person', 1)]
    """

    def __init__(
        self, sources: Sources, *, settings: FileSettings | None = None, resources: Resources | None = None
    ) -> None:
        self.sources: list[Any] = [sources] if isinstance(sources, str | os.PathLike | Mapping) else list(sources)
        self._settings = settings or FileSettings()
        self._resources = resources or Resources()
        self._databases: list[Path] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the engine, if it was started."""
        self._stack.close()

    @property
    def engine(self) -> Engine:
        """The engine, holding the views of `schema.VIEWS`."""
        return self._loaded[0]

    @property
    def set_aside(self) -> pl.DataFrame:
        """The rows that the views leave out: table, reason, rows."""
        return self._loaded[1]

    def fingerprint(self) -> str | None:
        """A digest that changes when the data does: of files' names, sizes and times, and of frames' contents.

        None for a Spark catalogue, which does not say when a table last changed.
        """
        digest = hashlib.sha256()
        paths = []
        for name, found in sorted(self._found.items()):
            for source in found.sources:
                if isinstance(source, TextFile | ParquetFile):
                    paths.append(source.path)
                elif isinstance(source, Frame):
                    frame = to_polars(source, self._columns(TABLES[name]))
                    digest.update(f"{name}{frame.schema}".encode())
                    digest.update(frame.hash_rows().sort().to_numpy().tobytes() if frame.width else b"")
                elif not self._databases:
                    return None
        logs = [log for database in self._databases if (log := Path(f"{database}.wal")).exists()]
        for path in (*paths, *self._databases, *logs):
            status = path.stat()
            digest.update(repr((str(path.resolve()), status.st_size, status.st_mtime_ns)).encode())
        return digest.hexdigest()

    def has(self, table: str) -> bool:
        """Whether the extract came with rows of `table`. Survey answers count as observations."""
        names = [name for name in (table, FOLDED_IN.get(table)) if name in self._present]
        return any(self._rows[name] for name in names)

    def had_column(self, table: str, column: str) -> bool:
        """Whether a view's column came from the extract, and is not just filled with NULL."""
        names = (table, FOLDED_IN.get(table), f"{table}_ext")
        return any(column in self._present.get(str(name), ()) for name in names)

    @property
    def partial(self) -> bool:
        """Whether this is a point-and-click export, which holds only the concept sets that its user chose."""
        return any(
            found.shape in PARTIAL_SHAPES or name == "survey" or "source_code" in self._present.get(name, ())
            for name, found in self._found.items()
        )

    @property
    def ignored(self) -> list[str]:
        """The data files that were passed over, having neither the name nor the columns of a CDM table."""
        return self._inventory.ignored

    @cached_property
    def tables(self) -> pl.DataFrame:
        """Each table found: its shape, how many files and rows it has, and the CDM columns that it lacks."""
        rows = [
            (
                name,
                found.shape,
                sum(isinstance(source, TextFile | ParquetFile) for source in found.sources),
                self._rows.get(name, 0),
                ", ".join(
                    column for column in TABLES[name].columns if column not in self._present.get(name, (column,))
                ),
            )
            for name, found in sorted(self._found.items())
        ]
        schema = {
            "table": pl.String,
            "shape": pl.String,
            "files": pl.Int64,
            "rows": pl.Int64,
            "missing_columns": pl.String,
        }
        return pl.DataFrame(rows, schema=schema, orient="row")

    @cached_property
    def _loaded(self) -> tuple[Engine, pl.DataFrame]:
        present, engine = self._present, self._bare_engine
        for name, table in track(TABLES.items(), "Reading tables"):
            if name in present or table not in EXTENSIONS.values():
                sources = self._found[name].sources if name in present else []
                load(engine, f"_{name}", sources, self._columns(table), self._settings)
        return engine, create_views(engine, present, label(self._found["person"].sources[0]))

    @cached_property
    def _bare_engine(self) -> Engine:
        engine = start_engine(self._resources)
        self._stack.callback(engine.close)
        return engine

    @cached_property
    def _inventory(self) -> Inventory:
        inventory = Inventory()
        for source in self.sources:
            if isinstance(source, Mapping):
                inventory.add_frames(source)
                continue
            path = Path(os.path.abspath(Path(source).expanduser()))  # noqa: PTH100 - drops "..", and follows no link
            if is_database(path):
                self._databases.append(path)
                inventory.add_database(self._bare_engine, str(path), "DuckDB file")
            elif os.path.exists(path):  # noqa: PTH110 - is false, not an error, for a name that is too long
                inventory.add_path(path)
            elif self._resources.engine == "spark" and re.fullmatch(r"\w+(\.\w+)?", str(source)):
                inventory.add_database(self._bare_engine, str(source), "Spark catalogue")
            elif re.match(r"\w\w+:/", str(source)):
                raise UsageError(f"{source} is not on this machine. Copy or mount it, and give the local path.")
            else:
                raise UsageError(f"There is no folder or file {source}.")
        return inventory

    @cached_property
    def _found(self) -> dict[str, Found]:
        found = self._inventory.tables()
        where = " or ".join("the frames" if isinstance(source, Mapping) else str(source) for source in self.sources)
        if "person" not in found:
            raise DataError(
                f"There is no person table in {where}. Add person.csv, person.parquet or a folder of shards."
            )
        if not any(table.name in found for table in EVENTS):
            raise DataError(f"There is no table of events in {where}. Add one of {', '.join(t.name for t in EVENTS)}.")
        return found

    @cached_property
    def _present(self) -> dict[str, set[str]]:
        """The columns that each table with rows came with."""
        present: dict[str, set[str]] = {}
        for name, found in self._found.items():
            table, columns = TABLES[name], self._columns(TABLES[name])
            for source, *_ in alike(found.sources):
                row_id = [[f"{name}_id"]] if has_extension(name, self._found) else []
                require(source, columns, [*table.required, *row_id])
                present.setdefault(name, set()).update(locate(source, columns))
        return present

    @cached_property
    def _rows(self) -> dict[str, int]:
        counts = ", ".join(f"(SELECT count(*) FROM _{name}) AS {name}" for name in self._present)
        return self.engine.fetch(f"SELECT {counts}").row(0, named=True)

    def _columns(self, table: InputTable) -> dict[str, Column]:
        """Row ids are read only where a side table needs them."""
        return table.readable | ({f"{table.name}_id": ID} if has_extension(table.name, self._found) else {})
