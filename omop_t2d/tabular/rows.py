"""Second readings of text files whose rows did not fit their header. Each is as strict as the first."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from omop_t2d.engines.engine import Engine, ReadError
from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.scan import Scan, scan
from omop_t2d.tabular.sources import TextFile

MAX_TIDIED_BYTES = 10**9


def well_formed(engine: Engine, one: Scan, columns: Mapping[str, Column], scratch: Path) -> Scan:
    """A scan of `one`'s sources in which every row has the header's cells, or else the error of the first."""
    count = f"SELECT count(*) FROM {one.relation}"
    try:
        engine.fetch(count)
    except ReadError:
        with suppress(EOFError, OSError, zlib.error):
            for files in _other_readings([source for source in one.sources if isinstance(source, TextFile)], scratch):
                with suppress(ReadError):
                    again = scan(engine, one.relation, files, columns)
                    engine.fetch(count)
                    return again
        raise
    return one


def _other_readings(files: Sequence[TextFile], scratch: Path) -> Iterator[Sequence[TextFile]]:
    if files and sum(file.path.stat().st_size for file in files) <= MAX_TIDIED_BYTES:
        files = [_tidied(file, scratch) for file in files]
        yield files
    if files:
        # Spark escapes quote marks with a backslash, and a tab-separated file may have quoted cells after all.
        escape = "\\" if files[0].layout.escape else '"'
        yield [replace(file, layout=replace(file.layout, escape=escape)) for file in files]


def _tidied(file: TextFile, scratch: Path) -> TextFile:
    """A copy without what editing by hand leaves: line ends of two kinds, and lines of nothing but spaces."""
    copy = Path(tempfile.mkdtemp(dir=scratch)) / "tidied"
    opener = gzip.open if file.layout.compression == "gzip" else open
    with opener(file.path, "rb") as lines, copy.open("wb") as tidied:
        tidied.writelines(line.rstrip(b"\r\n") + b"\n" if line.strip() else b"\n" for line in lines)
    return replace(file, copy=copy, layout=replace(file.layout, compression="none"))
