"""The places that a table's rows can come from, described without reading the rows."""

import gzip
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from omop_t2d.engines.engine import DAMAGED, TextLayout
from omop_t2d.errors import DataError
from omop_t2d.tabular.header import find_header

HEAD_CHARACTERS = 2_000_000
HEAD_LINES = 200
OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh9": "compressed with bzip2",
    b"ARROW1": "a Feather file",
}


@dataclass(frozen=True)
class TextFile:
    """A delimited text file, perhaps gzipped."""

    path: Path
    names: tuple[str, ...]
    layout: TextLayout
    has_rows: bool
    copy: Path | None = None
    """A tidied copy to read in its place."""


@dataclass(frozen=True)
class ParquetFile:
    """A Parquet file. `names` ends with the `partitions`: the keys of the folders named `key=value` that hold it."""

    path: Path
    names: tuple[str, ...]
    types: str
    partitions: tuple[str, ...]


@dataclass(frozen=True)
class Frame:
    """A polars or pandas frame."""

    key: str
    names: tuple[str, ...]
    frame: Any


@dataclass(frozen=True)
class StoredTable:
    """A table of a DuckDB file or a Spark catalogue."""

    label: str
    names: tuple[str, ...]
    reference: str


Source = TextFile | ParquetFile | Frame | StoredTable


def label(source: Source) -> str:
    """What a message calls `source`."""
    if isinstance(source, Frame):
        return f"the frame {source.key!r}"
    return source.label if isinstance(source, StoredTable) else str(source.path)


def has_rows(source: Source) -> bool:
    """False if it is plain without reading `source` that it has no rows."""
    if isinstance(source, Frame):
        return len(source.frame) > 0
    return source.has_rows if isinstance(source, TextFile) else True


def describe_file(path: Path, known: Collection[str] = ()) -> TextFile | ParquetFile:
    """Read a file's header. `known` holds plain names that help to tell the header from a title."""
    try:
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
            return _parquet_file(path)
        for signature, other in OTHER_FORMATS.items():
            if start.startswith(signature):
                raise DataError(f"{path} is {other}. Save it as CSV, gzipped CSV or Parquet.")
        return _text_file(path, known, zipped=start.startswith(b"\x1f\x8b"))
    except (EOFError, zlib.error, gzip.BadGzipFile, pl.exceptions.PolarsError):
        raise DataError(f"Cannot read {path}: {DAMAGED}.") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or DAMAGED}.") from None


def _parquet_file(path: Path) -> ParquetFile:
    schema = pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema()
    keys = (folder.partition("=")[0] for folder in path.parent.parts if "=" in folder)
    partitions = tuple(key for key in keys if key not in schema)
    return ParquetFile(path, (*schema.names(), *partitions), str(schema.dtypes()), partitions)


def _text_file(path: Path, known: Collection[str], *, zipped: bool) -> TextFile:
    # Bytes that are not UTF-8 are the engine's to refuse, and only in the columns that are read.
    with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
        lines: list[str] = []
        while len(lines) < HEAD_LINES and (line := file.readline(HEAD_CHARACTERS)):
            if len(line) == HEAD_CHARACTERS:
                raise DataError(f"{path} has a line longer than the limit of 2 MB. Is it a table?")
            lines.append(line)
    if lines and "\0" in lines[0]:
        raise DataError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet.")
    header = find_header(lines, known)
    # Athena's tab-separated files hold stray quote marks, which would swallow the rows between them.
    quoted = header.delimiter != "\t" or (header.lines > 0 and '"' in lines[header.lines - 1])
    escape = '"' if quoted else ""
    layout = TextLayout(header.delimiter, header.lines, len(header.names), escape, "gzip" if zipped else "none")
    return TextFile(path, header.names, layout, header.has_rows)
