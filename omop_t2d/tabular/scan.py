"""Show sources to an engine as they are stored, with like shards together."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from omop_t2d.engines.engine import Engine
from omop_t2d.errors import DataError
from omop_t2d.quoting import identifier
from omop_t2d.tabular.columns import Column, locate
from omop_t2d.tabular.sources import Frame, ParquetFile, Source, TextFile, has_rows, label


@dataclass(frozen=True)
class Cell:
    """A stored column: its name for messages, its SQL and its type."""

    name: str
    sql: str
    stored: pl.DataType


@dataclass(frozen=True)
class Scan:
    """A relation of the engine, and the cells that each column is read from."""

    relation: str
    sources: Sequence[Source]
    cells: Mapping[str, Sequence[Cell]]


def alike(sources: Sequence[Source]) -> list[list[Source]]:
    """`sources` in groups that one scan can read, without those that have no rows."""
    groups: dict[Hashable, list[Source]] = {}
    for source in filter(has_rows, sources):
        if isinstance(source, TextFile):
            groups.setdefault((source.names, source.layout), []).append(source)
        else:
            key = (source.names, source.types) if isinstance(source, ParquetFile) else label(source)
            groups.setdefault(key, []).append(source)
    return list(groups.values())


def scan(engine: Engine, name: str, sources: Sequence[Source], columns: Mapping[str, Column]) -> Scan:
    """Make the relation `name` of one group of like sources."""
    first = sources[0]
    located = locate(first, columns)
    used = _used(first, columns)
    paths = [getattr(file, "copy", None) or file.path for file in sources if isinstance(file, TextFile | ParquetFile)]
    if isinstance(first, TextFile):
        engine.scan_text(name, paths, first.layout)
        cells = {
            i: Cell(own, f"c{i}" if first.layout.escape else _unquoted(f"c{i}"), pl.String()) for i, own in used.items()
        }
    else:
        if isinstance(first, ParquetFile):
            engine.scan_parquet(name, paths, partitioned=any(key in used.values() for key in first.partitions))
        elif isinstance(first, Frame):
            engine.put(name, to_polars(first, columns))
        else:
            engine.create(name, f"SELECT * FROM {first.reference}", materialise=False)
        types = engine.fetch(f"SELECT {', '.join(map(identifier, used.values()))} FROM {name} LIMIT 0").dtypes
        cells = {i: Cell(own, identifier(own), stored) for (i, own), stored in zip(used.items(), types, strict=True)}
    return Scan(name, sources, {column: [cells[i] for i in positions] for column, positions in located.items()})


def _unquoted(cell: str) -> str:
    """A tab-separated cell without the quote marks around it, which the engine was told to leave."""
    return f"""CASE WHEN {cell} LIKE '"%"' THEN replace({cell}[2:-2], '""', '"') ELSE {cell} END"""


def to_polars(source: Frame, columns: Mapping[str, Column]) -> pl.DataFrame:
    """The part of a frame that `columns` are read from."""
    used = _used(source, columns)
    if isinstance(source.frame, pl.DataFrame):
        return source.frame.select(source.frame.to_series(position) for position in used)
    series = []
    for position, name in used.items():
        values = source.frame.iloc[:, position]
        try:
            # An `object` column may mix types, which text can hold and the conversions can read.
            values = values.astype("string") if values.dtype == object else values
            series.append(pl.Series(name, values, nan_to_null=True))
        except (TypeError, ValueError, NotImplementedError):
            raise DataError(f"Column {name} of {label(source)} is of a type that cannot be read. Convert it.") from None
    return pl.DataFrame(series)


def _used(source: Source, columns: Mapping[str, Column]) -> dict[int, str]:
    return {i: source.names[i] for positions in locate(source, columns).values() for i in positions}
