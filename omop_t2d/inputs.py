"""What the manifest records of a stage's input files: enough to find them again, and to tell when they change."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from omop_t2d.cdm.extract import Extract
from omop_t2d.errors import UsageError


def describe_cdm(extract: Extract) -> dict[str, Any]:
    """Where the extract lies, which is None for frames, and its fingerprint."""
    on_disk = not any(isinstance(source, Mapping) for source in extract.sources)
    paths = list(map(_located, extract.sources)) if on_disk else None
    fingerprint = extract.fingerprint()
    # A catalogue does not say when its tables changed, so it never counts as unchanged.
    unknown = {} if fingerprint else {"read_at": datetime.now(UTC).isoformat()}
    return {"cdm": {"paths": paths, "fingerprint": fingerprint, **unknown}}


def describe_files(**files: str | Path | None) -> dict[str, Any]:
    """Each file that was given, under its option's name."""
    return {name: _describe([Path(path)]) for name, path in files.items() if path is not None}


def describe_genotypes(genotypes: Any) -> dict[str, Any]:
    if genotypes is None:
        return {}
    from omop_t2d.genetics.files import genotype_files

    return {"genotypes": _describe(genotype_files(genotypes))}


def _describe(paths: Iterable[Path]) -> dict[str, Any]:
    names, digest = [], hashlib.sha256()
    for path in paths:
        if not path.exists():
            raise UsageError(f"There is no file {path}.")
        status = path.stat()
        names.append(_located(path))
        digest.update(repr((status.st_size, status.st_mtime_ns)).encode())
    return {"paths": names, "fingerprint": digest.hexdigest()}


def _located(source: str | os.PathLike[str]) -> str:
    """A path made absolute. Any other name, such as a Spark database's, stays as it is."""
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() else str(source)
