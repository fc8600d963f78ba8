"""The files that stages save beside the database, kept in step with its commits.

A stage writes under `.pending/<run id>/`. The database commit decides its fate: if the manifest has the run id the
files move into place, and otherwise they are deleted. After a crash, the next run finishes whichever was due.
"""

import json
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

_PENDING = ".pending"


def pending_folder(folder: Path, run_id: str) -> Path:
    """Where a stage leaves its files."""
    return folder / _PENDING / run_id / "new"


def pending_files(folder: Path, run_id: str) -> list[str]:
    root = pending_folder(folder, run_id)
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def mark_obsolete(folder: Path, run_id: str, names: Iterable[str]) -> None:
    """Note the files that must go if this run is committed."""
    _obsolete_list(folder, run_id).write_text(json.dumps(list(names)))


def settle(folder: Path, committed: Collection[str]) -> None:
    """Put the files of the `committed` run ids in place, and discard any other pending files."""
    for run in (folder / _PENDING).glob("*"):
        if run.name in committed:
            _remove_obsolete(folder, run.name)
            for name in pending_files(folder, run.name):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (pending_folder(folder, run.name) / name).replace(folder / name)
    shutil.rmtree(folder / _PENDING, ignore_errors=True)


def _obsolete_list(folder: Path, run_id: str) -> Path:
    return folder / _PENDING / run_id / "obsolete.json"


def _remove_obsolete(folder: Path, run_id: str) -> None:
    """Delete file by file, so that whatever the user keeps in the same folders stays."""
    listing = _obsolete_list(folder, run_id)
    if not listing.exists():
        return
    for name in map(Path, json.loads(listing.read_text())):
        # The names come from a manifest, which may be someone else's.
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in name.parents[:-1]:
                    (folder / parent).rmdir()
    listing.unlink()
