"""From what the user typed after `--genotypes` to the filesets that it means."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from omop_t2d.errors import UsageError
from omop_t2d.genetics.readers.bgen import Bgen
from omop_t2d.genetics.readers.fileset import Fileset
from omop_t2d.genetics.readers.plain import PlainTable
from omop_t2d.genetics.readers.plink import Plink
from omop_t2d.genetics.readers.vcf import Vcf
from omop_t2d.settings import Settings

Spec = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
"""A file, a prefix, a glob or a folder, or several of them."""

_CALLS = (".pgen", ".bed", ".bgen", ".bcf", ".vcf.bgz", ".vcf.gz", ".vcf")
"""Quickest to read first: of several formats under one name, only the first is read."""
_COMPANIONS = {
    **dict.fromkeys((".bim", ".fam"), ".bed"),
    **dict.fromkeys((".pvar", ".pvar.zst", ".psam"), ".pgen"),
    ".sample": ".bgen",
    **dict.fromkeys((".bgi", ".tbi", ".csi"), ""),
}
_TABLES = (".parquet", ".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", ".tsv.bgz")


def open_filesets(spec: Spec, settings: Settings) -> list[Fileset]:
    """A reader for each file of calls, in order of name. Nothing is parsed yet."""
    parts = [spec] if isinstance(spec, str | os.PathLike) else spec
    paths = sorted({path for part in parts for path in _call_files(Path(part).expanduser().absolute())})
    filesets = [_reader(path, settings) for path in paths]
    if len({isinstance(fileset, PlainTable) for fileset in filesets}) != 1:
        raise UsageError("--genotypes must name either genotype files or plain tables, and at least one.")
    return filesets


def genotype_files(spec: Spec) -> list[Path]:
    """Every file that reading `spec` depends on."""
    return sorted({path for fileset in open_filesets(spec, Settings.of()) for path in fileset.paths})


def _reader(path: Path, settings: Settings) -> Fileset:
    if path.suffix in (".bed", ".pgen"):
        return Plink(path)
    if path.suffix == ".bgen":
        return Bgen(path, min_probability=settings.genetics.min_probability)
    return Vcf(path) if _ending(path, _CALLS) else PlainTable(path, settings.files)


def _call_files(path: Path) -> list[Path]:
    if path.is_file() and not _ending(path, (*_CALLS, *_COMPANIONS)):
        return [path]
    named = [file for file in _expand(path) if file.is_file() and not file.name.startswith(".")]
    candidates = {calls for file in named if (calls := _calls_of(file))}
    by_name: dict[str, Path] = {}
    for ending in _CALLS:
        for file in (file for file in candidates if _ending(file, _CALLS) == ending):
            by_name.setdefault(str(file)[: -len(ending)], file)
    if found := list(by_name.values()) or [file for file in named if _ending(file, _TABLES)]:
        return found
    raise UsageError(
        f"There are no genotypes at {path}. Name a {', '.join(_CALLS)} file or a plain table, "
        "or give a prefix, a glob or a folder of them."
    )


def _expand(path: Path) -> list[Path]:
    """What a file, folder, prefix or glob names. A path that exists is never taken for a pattern."""
    if path.is_file():
        return [path]
    prefixed = [file for ending in _CALLS if (file := Path(f"{path}{ending}")).is_file()]
    if prefixed or path.is_dir():
        return prefixed or list(path.iterdir())
    folder = next(parent for parent in path.parents if parent.is_dir())
    pattern = str(path.relative_to(folder))
    patterns = [pattern, *(pattern + ending for ending in _CALLS)]
    if path.name.lower().endswith(("chr", "_", "-", ".")):
        patterns.append(f"{glob.escape(pattern)}*")
    return [file for each in patterns for file in folder.glob(each)]


def _calls_of(file: Path) -> Path | None:
    """The file of calls that `file` is, or accompanies."""
    if _ending(file, _CALLS):
        return file
    if ending := _ending(file, tuple(_COMPANIONS)):
        calls = Path(str(file)[: -len(ending)] + _COMPANIONS[ending])
        if calls.is_file():
            return calls
        if ending in (".bim", ".pvar", ".pvar.zst") and not calls.with_suffix(".pgen").is_file():
            raise UsageError(f"{file} needs {calls.name} beside it. Copy that file too.")
    return None


def _ending(path: Path, endings: tuple[str, ...]) -> str | None:
    return next((ending for ending in endings if path.name.lower().endswith(ending)), None)
