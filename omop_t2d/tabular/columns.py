"""The columns that a reader asks for, and where a source keeps them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from omop_t2d.errors import DataError
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.sources import Source, TextFile, label
from omop_t2d.tabular.values import Kind

LABEL_TWIN = "t_disp_"


@dataclass(frozen=True)
class Column:
    """A column to read."""

    kind: Kind
    aliases: tuple[str, ...] = ()
    """Other names, tried in order where the source has no column of this one's own."""
    fallback: str | None = None
    """A column that stands in wherever this one is absent or empty."""


def known_names(columns: Mapping[str, Column]) -> set[str]:
    """Every plain name that `columns` can be read from."""
    return {
        plain_name(name) for own, column in columns.items() for name in (own, *column.aliases, column.fallback) if name
    }


def locate(source: Source, columns: Mapping[str, Column]) -> dict[str, list[int]]:
    """For each column that `source` has, its position there and then its fallback's."""
    positions = _positions(source.names)
    located = {}
    for name, column in columns.items():
        own = [alias for alias in map(plain_name, (name, *column.aliases)) if alias in positions][:1]
        found = own + ([column.fallback] if column.fallback in positions else [])
        for repeated in (alias for alias in found if len(positions[alias]) > 1):
            raise DataError(f"{label(source)} has two columns named {repeated}. Remove or rename one.")
        if found:
            located[name] = [positions[alias][0] for alias in found]
    return located


def require(source: Source, columns: Mapping[str, Column], required: Iterable[Sequence[str]]) -> None:
    """Refuse a source that lacks all the columns of some group in `required`.

    The message never lists the header, which may be a row of data.
    """
    located = locate(source, columns)
    lacking = [
        " or ".join(
            dict.fromkeys(
                filter(None, (n for name in group for n in (name, *columns[name].aliases, columns[name].fallback)))
            )
        )
        for group in required
        if not located.keys() & set(group)
    ]
    if lacking and not located and isinstance(source, TextFile):
        raise DataError(
            f"{label(source)} has no header with the columns {'; '.join(lacking)}. Save it with column names."
        )
    if lacking:
        raise DataError(
            f"{label(source)} has no column {', and none named '.join(lacking)}. Add it, or correct its name."
        )


def _positions(names: Sequence[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(plain_name(name), []).append(position)
    # In a Data Explorer export a label column holds a concept id, and its twin holds the label.
    for twin in [name for name in positions if name.startswith(LABEL_TWIN) and not name.endswith("_id")]:
        name = twin.removeprefix(LABEL_TWIN)
        if name in positions:
            positions.setdefault(f"{name}_concept_id", positions[name])
        positions[name] = positions[twin]
    return positions
