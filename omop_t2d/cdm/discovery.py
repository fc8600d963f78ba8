"""Find an extract's tables among folders, files, databases and frames, from names and headers alone."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from omop_t2d.cdm import names
from omop_t2d.cdm.schema import EVENTS, OTHER_TABLES, TABLES
from omop_t2d.engines.engine import Engine
from omop_t2d.errors import DataError, UsageError
from omop_t2d.tabular.columns import known_names
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.sources import Frame, Source, StoredTable, TextFile, describe_file, has_rows, label

MAX_FILES = 200_000
RESULTS_FILE = "results.duckdb"
BESIDE_RESULTS = ("model", "export", "row_level", "figures", "synthetic", "biomarker_centres.csv")
UNFINISHED_DOWNLOAD = (".gstmp", ".crdownload", ".part")
NOT_A_TABLE = re.compile(r"readme|licen[cs]e|\.(?!csv|tsv|txt|tab|psv)[a-z]+\.gz$")
KNOWN_NAMES = set().union(*(known_names(table.readable) for table in TABLES.values()))
UNREAD_FORMAT = re.compile(r"\.(xlsx?|sas7bdat|dta|rds|feather|arrow|avro|orc|jsonl?|pkl|(\w+\.)?(zip|zst|bz2|xz))")


@dataclass
class Found:
    """One copy of one table."""

    shape: str
    sources: list[Source] = field(default_factory=list)


class Inventory:
    """The tables found so far."""

    def __init__(self) -> None:
        self._copies: dict[str, dict[object, Found]] = {}
        self._unread: dict[str, Path] = {}
        self._stems: dict[tuple[Path, str], Path] = {}
        self._seen: set[Path] = set()
        self.ignored: list[str] = []
        """Data files whose names and columns are not those of any CDM table."""

    def add_path(self, root: Path) -> None:
        """Add a file, or everything in a folder."""
        paths = list(islice(_walk(root), MAX_FILES + 1)) if root.is_dir() else [root]
        if len(paths) > MAX_FILES:
            raise UsageError(f"{root} holds more than the limit of {MAX_FILES:,} files. Name the extract's own folder.")
        for path in paths:
            if path.resolve() not in self._seen:
                self._seen.add(path.resolve())
                self._add_file(path, root)

    def add_database(self, engine: Engine, database: str, shape: str) -> None:
        """Add the tables of a database that have a CDM table's name."""
        for (schema, name), reference in sorted(engine.catalogue(database).items()):
            if name.lower() in TABLES:
                columns = tuple(engine.fetch(f"SELECT * FROM {reference} LIMIT 0").columns)
                source = StoredTable(f"table {schema}.{name} of {database}", columns, reference)
                self._add(name.lower(), reference, shape, source)

    def add_frames(self, frames: Mapping[str, Any]) -> None:
        """Add polars or pandas frames, known by their keys or else by their columns."""
        for key, frame in frames.items():
            source = _frame_source(key, frame)
            table = names.named_table(key) or _marked_table(source)
            if table in TABLES:
                self._add(table, key, "frame", source)
            elif table is None:
                self.ignored.append(label(source))

    def tables(self) -> dict[str, Found]:
        """The one copy of each table."""
        tables = {}
        for table, copies in self._copies.items():
            filled = [copy for copy in copies.values() if any(map(has_rows, copy.sources))]
            if len(filled) > 1:
                first, second = (label(copy.sources[0]) for copy in filled[:2])
                raise DataError(
                    f"There are two copies of {table}: {first} and {second}. "
                    f"Remove one or, if they are parts of one table, put them in one folder named {table}."
                )
            tables[table] = (filled or list(copies.values()))[0]
        for table in sorted(self._unread.keys() - tables.keys()):
            raise DataError(f"{self._unread[table]} is in a format that is not read. Save it as Parquet or CSV.")
        return tables

    def _add_file(self, path: Path, root: Path) -> None:
        own_name, folder = names.named_table(path.name), _table_folder(path, root)
        named = own_name or (names.named_table(folder.name) if folder else None)
        if own_name in OTHER_TABLES or not self._is_data(path, named, asked_for=path == root):
            return
        try:
            source = _describe(path, named)
        except DataError:
            if named in OTHER_TABLES and folder != root:
                return
            raise
        table = named if named in TABLES else None
        # A folder called `cohort`, or an extract's own folder called `survey`, need not hold what its name says.
        if source and not own_name and (table is None or folder == root):
            table = _marked_table(source) or table
        if source and table:
            shape = names.export_shape(path) or ("CDM" if table == named else "notebook")
            twin = self._stems.setdefault((path.parent, names.stem(path.name)), path) != path
            self._add(table, path if twin else names.copy_of(path, folder if table == named else None), shape, source)
        elif named is None:
            self.ignored.append(str(path))

    def _is_data(self, path: Path, table: str | None, *, asked_for: bool) -> bool:
        """Whether `path` is in a format that is read. One that is not, but is named for a table, is noted."""
        if path.suffix in UNFINISHED_DOWNLOAD and (table or names.hinted_table(path.name)):
            raise DataError(f"{path} is an unfinished download. Finish copying the extract.")
        base, dot, suffix = path.name.lower().partition(".")
        if (meant := table or names.named_table(base)) in TABLES and UNREAD_FORMAT.fullmatch(dot + suffix):
            self._unread.setdefault(str(meant), path)
        shard = not dot and bool(table or names.export_shape(path))
        return asked_for or shard or bool(names.DATA_SUFFIX.search(path.name))

    def _add(self, table: str, copy: object, shape: str, source: Source) -> None:
        self._copies.setdefault(table, {}).setdefault(copy, Found(shape)).sources.append(source)


def is_database(path: Path) -> bool:
    """Whether `path` is a DuckDB file."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _walk(folder: Path, above: Sequence[Path] = ()) -> Iterator[Path]:
    """The files under `folder`, without hidden ones, side tables such as `_mapping_*`, and this program's results."""
    if folder.resolve() in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise DataError(f"Cannot list {folder}: {error.strerror}.") from None
    holds_results = any(entry.name == RESULTS_FILE for entry in entries)
    for entry in entries:
        if entry.name.startswith((".", "_", "~$")) or (holds_results and entry.name in BESIDE_RESULTS):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry.path), (*above, folder.resolve()))
        elif entry.is_file() or entry.is_symlink():
            yield Path(entry.path)


def _table_folder(path: Path, root: Path) -> Path | None:
    """The nearest folder, up to `root`, that is named after a table, unless the file is named after another."""
    folders = (folder for folder in path.parents if folder.is_relative_to(root) and names.named_table(folder.name))
    folder = next(folders, None)
    return folder if folder and names.named_table(path.name) in (None, names.named_table(folder.name)) else None


def _describe(path: Path, table: str | None) -> Source | None:
    """A file's header. Passing over a table would give a wrong cohort, so only what cannot be one is passed over."""
    if table is None and NOT_A_TABLE.search(path.name.lower()):
        return None
    source = describe_file(path, KNOWN_NAMES)
    headless = isinstance(source, TextFile) and sum(bool(re.fullmatch(r"-?\d+", name)) for name in source.names) > 1
    if table is None and headless and names.hinted_table(path.name):
        raise DataError(f"{path} has no header. Save it with column names, or move it out of the extract.")
    return source


def _marked_table(source: Source) -> str | None:
    """The table that a source's columns point to."""
    columns = set(map(plain_name, source.names))
    if {"concept_id", "concept_code", "vocabulary_id", "concept_class_id"} <= columns and "person_id" not in columns:
        return "concept"
    if {"ancestor_concept_id", "descendant_concept_id"} <= columns:
        return "concept_ancestor"
    # Eras share the marks of events, and the Workbench's table of neighbourhoods shares those of `observation`.
    if any("_era_" in column for column in columns) or {"zip_code", "observation_datetime"} <= columns:
        return None
    marked = [table for table in TABLES.values() if columns.intersection(table.marks)]
    if "person_id" not in columns:
        # With its date but no person, it is still that table, and is refused for what it lacks.
        marked = [table for table in marked if table in EVENTS and columns.intersection(table.marks[:2])]
    dated = [table.name for table in marked if table in EVENTS and columns.intersection(table.marks[:2])]
    if len(dated) > 1:
        raise DataError(
            f"{label(source)} has the columns of both {dated[0]} and {dated[1]}. Save each table on its own."
        )
    return dated[0] if dated else marked[0].name if marked else None


def _frame_source(key: str, frame: Any) -> Frame:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
    elif not isinstance(frame, pl.DataFrame):
        raise UsageError(f"The entry {key!r} is a {type(frame).__name__}. Give a polars or pandas data frame.")
    return Frame(key, tuple(map(str, frame.columns)), frame)
