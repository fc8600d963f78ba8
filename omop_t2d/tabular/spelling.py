"""Where a table's values are not plain, find the one spelling that reads them all, or say which column defeats it."""

from collections.abc import Mapping, Sequence

from omop_t2d.engines.engine import Engine
from omop_t2d.errors import DataError
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.scan import Scan, scan
from omop_t2d.tabular.sources import label
from omop_t2d.tabular.values import Kind, Spelling, conversion

CHOICES = {"decimal_mark": ("point", "comma"), "date_order": ("day_first", "month_first")}
EXAMPLES = {"decimal_mark": "numbers such as 1,234", "date_order": "dates such as 01/02/2024"}


def stated_spelling(settings: FileSettings) -> Spelling:
    """What the settings say, and no more."""
    return Spelling(
        **{setting: getattr(settings, setting) for setting in CHOICES if getattr(settings, setting) != "auto"}
    )


def find_spelling(
    engine: Engine, scans: Sequence[Scan], columns: Mapping[str, Column], settings: FileSettings
) -> Spelling:
    """The spelling under which every value is readable. All of a table's columns and shards count as evidence."""
    chosen = {}
    for setting, choices in CHOICES.items():
        stated = getattr(settings, setting)
        governed = {name: c for name, c in columns.items() if (c.kind is Kind.DATE) == (setting == "date_order")}
        chosen[setting] = _choose(engine, scans, governed, setting, choices if stated == "auto" else (stated,))
    return Spelling(**chosen)


def _choose(
    engine: Engine, scans: Sequence[Scan], columns: Mapping[str, Column], setting: str, choices: Sequence[str]
) -> str | None:
    spellings = {choice: Spelling(**{setting: choice}) for choice in choices}
    faults = {
        choice: [(one, _count(engine, one, _unreadable(one, columns, spelling))) for one in scans]
        for choice, spelling in spellings.items()
    }
    totals = {choice: sum(sum(counts.values()) for _, counts in found) for choice, found in faults.items()}
    best = min(choices, key=totals.__getitem__)
    for one, counts in faults[best]:
        for name in counts:
            raise _unreadable_error(engine, one, name, columns[name], spellings[best])
    if len(choices) > 1 and not any(totals.values()):
        for one in scans:
            for name in _count(engine, one, _differing(one, columns, *spellings.values())):
                raise DataError(
                    f"Column {one.cells[name][0].name} of {label(one.sources[0])} holds {EXAMPLES[setting]}, "
                    f'which can be read in two ways. Set {setting} to "{choices[0]}" or "{choices[1]}" under [files] '
                    "in the study file."
                )
    return best


def _unreadable(one: Scan, columns: Mapping[str, Column], spelling: Spelling) -> dict[str, str]:
    """For each column, the condition that a row's value is unreadable. A fallback counts only where it is used."""
    conditions = {}
    for name in (name for name in one.cells if name in columns):
        first, *fallback = (conversion(cell.sql, cell.stored, columns[name].kind, spelling) for cell in one.cells[name])
        tests = [first.unreadable, *(f"({first.value}) IS NULL AND {other.unreadable}" for other in fallback)]
        conditions[name] = " OR ".join(tests)
    return conditions


def _differing(one: Scan, columns: Mapping[str, Column], *spellings: Spelling) -> dict[str, str]:
    """For each column, the condition that two spellings give a row different values."""
    conditions = {}
    for name in (name for name in one.cells if name in columns):
        readings = (
            (conversion(c.sql, c.stored, columns[name].kind, s).value for c in one.cells[name]) for s in spellings
        )
        conditions[name] = " <> ".join(f"coalesce({', '.join(reading)}, NULL)" for reading in readings)
    return conditions


def _count(engine: Engine, one: Scan, conditions: Mapping[str, str]) -> dict[str, int]:
    """The rows that meet each condition, where any do."""
    if not conditions:
        return {}
    counts = ", ".join(f"count(CASE WHEN {test} THEN 1 END) AS n{i}" for i, test in enumerate(conditions.values()))
    row = engine.fetch(f"SELECT {counts} FROM {one.relation}").row(0)
    return {name: count for name, count in zip(conditions, row, strict=True) if count}


def _unreadable_error(engine: Engine, one: Scan, name: str, column: Column, spelling: Spelling) -> DataError:
    """Name the first shard at fault and the row, but never the value."""
    for source in one.sources:
        shard = scan(engine, "_shard", [source], {name: column})
        faulty = _unreadable(shard, {name: column}, spelling)[name]
        count, row = engine.fetch(
            "SELECT count(*) AS n, min(place) AS place FROM (SELECT row_number() OVER (ORDER BY NULL) AS place, "
            f"{faulty} AS faulty FROM _shard) AS numbered WHERE faulty"
        ).row(0)
        if count:
            break
    names = " or ".join(cell.name for cell in one.cells[name])
    rows = f"data row {row:,}" + (f" and {count - 1:,} more" if count > 1 else "")
    return DataError(
        f"Column {names} of {label(source)} cannot be read in {rows}. "
        f"Each value must be empty or {column.kind.expected}, spelled in one way throughout the table."
    )
