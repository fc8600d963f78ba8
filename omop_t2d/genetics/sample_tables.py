"""The user's tables about samples: their ancestry, and which to drop."""

import re
from pathlib import Path

import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.identifiers import ID_COLUMNS, present, sample_key
from omop_t2d.genetics.readers.fileset import reading
from omop_t2d.settings import Settings
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.read import column_names, read_table

_LABEL_COLUMNS = ("ancestry", "ancestry_pred", "superpopulation", "super_pop", "superpop", "population", "pop")
_PACKED_COLUMNS = ("pca_features", "components", "scores")
_ID_ALIASES = {"person_id": (*ID_COLUMNS[1:], "id")}


def read_ancestry(path: Path, settings: Settings) -> pl.DataFrame:
    """`key, ancestry, components` from a table of labels, components (`PC1`, `PC2`, ... or one list), or both."""
    header = column_names(path, known=(*ID_COLUMNS, *_LABEL_COLUMNS, "pc1"))
    numbers = {name: re.fullmatch(r"pc_?(\d+)(_avg)?", plain_name(name)) for name in header}
    separate = [name for _, name in sorted((int(found[1]), name) for name, found in numbers.items() if found)]
    packed = None if separate else present(header, _PACKED_COLUMNS)
    if not (separate or packed or present(header, _LABEL_COLUMNS)):
        raise DataError(f"{path} has no ancestry. Give it the columns PC1, PC2, ... (or pca_features), or `ancestry`.")
    texts = dict.fromkeys(["person_id", "ancestry", *([packed] if packed else [])], pl.String)
    rows = read_table(
        path,
        {**texts, **dict.fromkeys(separate, pl.Float64)},
        required=["person_id"],
        aliases={**_ID_ALIASES, "ancestry": _LABEL_COLUMNS[1:]},
        settings=settings.files,
    )
    components = pl.lit(None, dtype=pl.List(pl.Float64))
    if separate:
        components = pl.when(pl.any_horizontal(pl.col(separate).is_not_null())).then(pl.concat_list(separate))
    elif packed:
        components = pl.col(packed).str.extract_all(r"[^\s,\[\]]+").cast(pl.List(pl.Float64), strict=False)
    rows = rows.select(key=sample_key(pl.col("person_id")), ancestry="ancestry", components=components).unique()
    known = rows["components"].drop_nulls()
    if known.list.len().n_unique() > 1 or not known.explode().is_finite().fill_null(False).all():
        raise DataError(f"Some components in {path} are blank or not numbers. Give each person all of them, or none.")
    if rows["key"].has_nulls() or rows["key"].is_duplicated().any():
        raise DataError(f"{path} has a row with no id, or two different rows for one person. Keep one row a person.")
    return rows


def dropped_keys(path: Path, settings: Settings) -> pl.Series:
    """The samples on a list: a table with a column of ids, or bare ids, after a family id if PLINK wrote them."""
    header = column_names(path, known=ID_COLUMNS)
    if re.fullmatch(r"(?:0 |(\S+) (?=\1$))?\S*\d+", " ".join(header)):  # The first row is a sample, not a header.
        with reading(path):
            lines = filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines())
        rows = pl.DataFrame({"person_id": [re.findall(r"[^\s,;\"]+", line)[-1] for line in lines]})
    else:
        rows = read_table(path, {"person_id": pl.String}, aliases=_ID_ALIASES, settings=settings.files)
    return rows.select(sample_key(pl.col("person_id"))).to_series().drop_nulls().unique().sort()
