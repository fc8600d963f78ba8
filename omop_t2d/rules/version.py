"""The version of the rules, stored with each result beside their hash."""

import hashlib

from omop_t2d.rules.library import FOLDER

HASH_OF_VERSION = {
    1: "948527a33093c97d",
}
"""After any change under sql/, add the next version here with the new `sql_hash()`."""

SQL_VERSION = max(HASH_OF_VERSION)


def sql_hash() -> str:
    """A digest of the name and text of every step and data file, whatever its line ends."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*.*")):
        if name.endswith((".sql", ".csv")):
            digest.update(f"{name}\0{(FOLDER / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:16]
