"""Make one typed table of an engine from any sources."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from omop_t2d.engines.engine import Engine, ReadError
from omop_t2d.quoting import identifier
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.rows import well_formed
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
        with tempfile.TemporaryDirectory(prefix="omop-t2d-") as scratch:
            scans = [well_formed(engine, one, columns, Path(scratch)) for one in scans]
            _create(engine, name, scans, columns, find_spelling(engine, scans, columns, settings))


def _create(
    engine: Engine, name: str, scans: Sequence[Scan], columns: Mapping[str, Column], spelling: Spelling
) -> None:
    selects = []
    for one in scans:
        values, relation = _typed(engine, one, columns, spelling)
        selects.append(f"SELECT {select_list(values, columns)} FROM {relation}")
    engine.create(
        name, " UNION ALL ".join(selects) or f"SELECT {select_list({}, columns)} WHERE false", materialise=False
    )


def _typed(engine: Engine, one: Scan, columns: Mapping[str, Column], spelling: Spelling) -> tuple[dict[str, str], str]:
    """An expression for each column that `one` has, and the relation to select them from."""
    values, fallible, parses = {}, [], isinstance(one.sources[0], TextFile)
    for name, cells in one.cells.items():
        choices = [conversion(cell.sql, cell.stored, columns[name].kind, spelling) for cell in cells]
        values[name] = (
            f"coalesce({', '.join(choice.strict for choice in choices)}, NULL)" if cells[1:] else choices[0].strict
        )
        if any(choice.missing for choice in choices):
            fallible.append(name)
            parses = parses or not all(cell.stored.is_float() for cell in cells)
    if not parses:
        if fallible:
            checks = ", ".join(f"max({values[name]}) AS {identifier(name)}" for name in fallible)
            engine.fetch(f"SELECT {checks} FROM {one.relation}")
        return values, one.relation
    select = f"SELECT {select_list(values, {name: columns[name] for name in values})} FROM {one.relation}"
    if isinstance(one.sources[0], TextFile):
        # Spreadsheets save blank rows as bare separators.
        filled = ", ".join(f"nullif(trim({cell.sql}), '')" for cells in one.cells.values() for cell in cells)
        select += f" WHERE coalesce({filled}) IS NOT NULL"
    engine.create(f"{one.relation}_parsed", select)
    return {name: identifier(name) for name in values}, f"{one.relation}_parsed"


def select_list(values: Mapping[str, str], columns: Mapping[str, Column]) -> str:
    """A select list in which an absent column is a constant, so that the engine can fold it away."""
    return ", ".join(
        f"CAST({values.get(name, 'NULL')} AS {column.kind.sql_type}) AS {identifier(name)}"
        for name, column in columns.items()
    )


def _without_idle_fallbacks(engine: Engine, one: Scan) -> Scan:
    """A date column with no gap needs no fallback, and Parquet's statistics say so without a scan."""
    cells = dict(one.cells)
    for column, (first, *fallback) in one.cells.items():
        if fallback and first.stored.is_temporal():
            gap = engine.fetch(f"SELECT 1 AS gap FROM {one.relation} WHERE {first.sql} IS NULL LIMIT 1")
            if gap.is_empty():
                cells[column] = [first]
    return replace(one, cells=cells)
