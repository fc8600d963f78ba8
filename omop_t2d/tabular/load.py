"""Make one typed table of an engine from any sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from omop_t2d.engines.engine import Engine, ReadError, identifier
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.scan import Scan, alike, scan
from omop_t2d.tabular.sources import Source, TextFile
from omop_t2d.tabular.spelling import find_spelling, stated_spelling
from omop_t2d.tabular.values import Spelling, conversion


def load(
    engine: Engine, name: str, sources: Sequence[Source], columns: Mapping[str, Column], settings: FileSettings
) -> None:
    """Make `name`, with each of `columns` in its type and NULL where a source lacks it.

    Text is parsed once, into a table. Typed sources stay where they are, behind a view. Either way every value has
    been found readable by the time this returns.
    """
    scans = [scan(engine, f"{name}_{number}", group, columns) for number, group in enumerate(alike(sources))]
    scans = [_without_idle_fallbacks(engine, one) for one in scans]
    try:
        _create(engine, name, scans, columns, stated_spelling(settings))
    except ReadError:
        scans = [_well_formed(engine, one, columns) for one in scans]
        _create(engine, name, scans, columns, find_spelling(engine, scans, columns, settings))


def _create(
    engine: Engine, name: str, scans: Sequence[Scan], columns: Mapping[str, Column], spelling: Spelling
) -> None:
    selects = [_select(one, columns, spelling) for one in scans] or [f"{_select(None, columns, spelling)} WHERE false"]
    fallible = [
        (column, cell)
        for one in scans
        for column, cells in one.cells.items()
        for cell in cells
        if conversion(cell.sql, cell.stored, columns[column].kind, spelling).missing
    ]
    parses = any(isinstance(one.sources[0], TextFile) for one in scans) or any(
        cell.stored == pl.String for _, cell in fallible
    )
    engine.create(name, " UNION ALL ".join(selects), materialise=parses)
    if fallible and not parses:
        engine.fetch(
            f"SELECT {', '.join(sorted({f'max({identifier(column)})' for column, _ in fallible}))} FROM {name}"
        )


def _select(one: Scan | None, columns: Mapping[str, Column], spelling: Spelling) -> str:
    values = []
    for name, column in columns.items():
        cells = one.cells.get(name, ()) if one else ()
        choices = [conversion(cell.sql, cell.stored, column.kind, spelling).strict for cell in cells]
        value = f"coalesce({', '.join(choices)})" if len(choices) > 1 else next(iter(choices), "NULL")
        values.append(f"CAST({value} AS {column.kind.sql_type}) AS {identifier(name)}")
    if one is None:
        return f"SELECT {', '.join(values)}"
    select = f"SELECT {', '.join(values)} FROM {one.relation}"
    if isinstance(one.sources[0], TextFile):
        # Spreadsheets save blank rows as bare separators.
        select += " WHERE " + " OR ".join(f"trim({cell.sql}) <> ''" for cells in one.cells.values() for cell in cells)
    return select


def _without_idle_fallbacks(engine: Engine, one: Scan) -> Scan:
    """A date column with no gap needs no fallback, and Parquet's statistics say so without a scan."""
    cells = dict(one.cells)
    for column, (first, *fallback) in one.cells.items():
        if fallback and first.stored.is_temporal():
            gap = engine.fetch(f"SELECT 1 AS gap FROM {one.relation} WHERE {first.sql} IS NULL LIMIT 1")
            if gap.is_empty():
                cells[column] = [first]
    return replace(one, cells=cells)


def _well_formed(engine: Engine, one: Scan, columns: Mapping[str, Column]) -> Scan:
    """`one` if its rows have the right cells. Tab-separated files may need their quote marks honoured for that."""
    try:
        engine.fetch(f"SELECT count(*) FROM {one.relation}")
    except ReadError:
        files = [source for source in one.sources if isinstance(source, TextFile) and not source.layout.quoted]
        if not files:
            raise
        return scan(
            engine, one.relation, [replace(file, layout=replace(file.layout, quoted=True)) for file in files], columns
        )
    return one
