"""SQL that turns a stored value into a typed one, exactly or not at all.

A plain cast will not do: it rounds 1.5 to an id, takes 1.23457E+18 for one, and reads 01/02/03 as the year 1.
"""

from dataclasses import dataclass
from enum import Enum

import polars as pl

from omop_t2d.engines.engine import UNREADABLE
from omop_t2d.quoting import literal

MISSING_VALUE = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", ".")
TIME = r"([ T:,]+\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(UTC|GMT|Z|[+-]00(:?00)?))?)?"
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec "


class Kind(Enum):
    """What a column holds: its SQL type, and what a value must look like."""

    INTEGER = ("BIGINT", "a whole number with all its digits (a spreadsheet or a float column rounds long ids)")
    NUMBER = ("DOUBLE", "a number")
    DATE = ("DATE", "a date with a four-digit year, such as 2024-03-31 (not a spreadsheet's serial number)")
    BOOLEAN = ("BOOLEAN", "true or false, yes or no, 1 or 0")
    TEXT = ("VARCHAR", "text")
    CODE = ("VARCHAR", "a code stored as text (as a number, 250.10 has lost its last digit)")

    def __init__(self, sql_type: str, expected: str) -> None:
        self.sql_type, self.expected = sql_type, expected


PLAIN = {Kind.INTEGER: "CAST({cast} AS VARCHAR) = {cell}", Kind.DATE: "{cell} LIKE '____-__-__'"}


@dataclass(frozen=True)
class Spelling:
    """How a table writes numbers and dates. None admits only the forms that can be read in one way."""

    decimal_mark: str | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class Conversion:
    """An expression that is NULL for a missing or unreadable value, and the test that tells a missing one."""

    value: str
    missing: str | None = None
    """None where no value can be unreadable."""

    @property
    def unreadable(self) -> str:
        """Whether the value is there but cannot be read."""
        return f"({self.value}) IS NULL AND NOT ({self.missing})" if self.missing else "false"

    @property
    def strict(self) -> str:
        """The value, or a failure of the whole statement."""
        if not self.missing:
            return self.value
        return f"coalesce({self.value}, CASE WHEN NOT ({self.missing}) THEN error('{UNREADABLE}') END)"


def conversion(cell: str, stored: pl.DataType, kind: Kind, spelling: Spelling) -> Conversion:
    """How to read the expression `cell`, of the type `stored`, as `kind`.

    >>> conversion("person_id", pl.Int32(), Kind.INTEGER, Spelling()).strict
    'CAST(person_id AS BIGINT)'
    """
    if (kind is Kind.INTEGER and stored.is_integer() and stored not in (pl.UInt64, pl.Int128)) or (
        (kind is Kind.DATE and isinstance(stored, pl.Date | pl.Datetime))
        or (kind is Kind.BOOLEAN and stored == pl.Boolean)
        or (kind is Kind.NUMBER and (stored.is_integer() or stored.is_decimal() or stored == pl.Boolean))
    ):
        return Conversion(f"CAST({cell} AS {kind.sql_type})")
    if stored.is_float():
        return _from_float(cell, kind, single=stored != pl.Float64)
    text = f"trim(CAST({cell} AS VARCHAR))"
    if kind.sql_type == "VARCHAR":
        return Conversion(f"nullif({text}, '')")
    value = _parse(text, kind, spelling)
    if stored == pl.String and kind in PLAIN:
        # Nearly every value is plain, and this test takes a third of the time of the patterns.
        cast = f"TRY_CAST({cell} AS {kind.sql_type})"
        plain = PLAIN[kind].format(cell=cell, cast=cast)
        value = f"CASE WHEN {cell} IS NULL THEN NULL WHEN {plain} THEN {cast} ELSE {value} END"
    return Conversion(value, f"{cell} IS NULL OR lower({text}) IN ({_listed(MISSING_VALUE)})")


def _from_float(cell: str, kind: Kind, *, single: bool) -> Conversion:
    # Through its shortest digits, a 32-bit 5.7 stays 5.7 and does not fall below a threshold of 5.7.
    number = f"CAST(CAST({cell} AS VARCHAR) AS DOUBLE)" if single else cell
    if kind is Kind.NUMBER:
        return Conversion(f"CASE WHEN NOT isnan({cell}) THEN {number} END")
    whole = _whole(cell, 2**24 if single else 2**53)
    if kind is Kind.TEXT:
        digits = f"CASE WHEN NOT isnan({cell}) THEN CAST({cell} AS VARCHAR) END"
        return Conversion(f"coalesce(CAST({whole} AS VARCHAR), {digits})")
    value = f"CAST({whole} AS {kind.sql_type})"
    if kind in (Kind.DATE, Kind.BOOLEAN):
        value = _parse(f"CAST({whole} AS VARCHAR)", kind, Spelling())
    return Conversion(value, f"{cell} IS NULL OR isnan({cell})")


def _whole(number: str, exact_below: int) -> str:
    return (
        f"CASE WHEN abs({number}) < {exact_below} AND {number} = round({number}) THEN TRY_CAST({number} AS BIGINT) END"
    )


def _parse(text: str, kind: Kind, spelling: Spelling) -> str:
    if kind is Kind.DATE:
        return _date(text, spelling.date_order)
    if kind is Kind.BOOLEAN:
        return _cases(f"lower({text})", {"true|t|yes|y|1([.,]0+)?": "true", "false|f|no|n|0([.,]0+)?": "false"})
    text = _with_point(text, spelling.decimal_mark)
    number = f"TRY_CAST({text} AS DOUBLE)"
    if kind is Kind.NUMBER:
        return f"nullif({number}, CAST('NaN' AS DOUBLE))"
    # pandas writes 8554.0 and R writes 1e+05, both exactly. A spreadsheet's 1.23457E+11 is rounded.
    return _cases(
        text,
        {
            r"[+-]?\d+": f"TRY_CAST({text} AS BIGINT)",
            r"[+-]?\d+\.0*|-?\d(\.\d+)?e\+(0\d|1[0-4])": _whole(number, 2**53),
        },
    )


def _with_point(text: str, decimal_mark: str | None) -> str:
    """A number's digits with a decimal point and no marks between the thousands."""
    if decimal_mark is None:
        return text
    point, group = (r"\.", "[, '\u00a0\u202f\u2019]") if decimal_mark == "point" else (",", "[. '\u00a0\u202f\u2019]")
    pattern = rf"[+-]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({point}\d*)?([eE][+-]?\d+)?"
    signed = f"replace({text}, '\u2212', '-')"
    return _cases(signed, {pattern: f"replace(regexp_replace({signed}, {literal(group)}, '', 'g'), ',', '.')"})


def _date(text: str, order: str | None) -> str:
    instant = f"TRY_CAST(replace(replace({text}, ' +', '+'), ' -', '-') AS TIMESTAMPTZ)"
    forms = {
        rf"\d{{4}}-\d\d-\d\d{TIME}": f"TRY_CAST(substring({text}, 1, 10) AS DATE)",
        r"\d{4}-\d\d-\d\d[ T][\d:.]+ ?[+-]\d\d(:?\d\d)?": f"CAST({instant} AS DATE)",
    }
    parts = {r"(\d{4})(\d\d)(\d\d)(?:\.0)?": "ymd", r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": "ymd"}
    if order:
        parts[r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"] = "dmy" if order == "day_first" else "mdy"
        parts[r"(\d\d?)[-. ]*([A-Za-z]{3})[A-Za-z]*[-., ]*(\d{4})"] = "dby"
        parts[r"([A-Za-z]{3})[A-Za-z]*[. ]+(\d\d?)[, ]+(\d{4})"] = "bdy"
    for pattern, fields in parts.items():
        part = {field: f"regexp_extract({text}, '^{pattern}', {group})" for group, field in enumerate(fields, 1)}
        month = part.get("m") or f"CAST((strpos('{MONTHS}', lower({part['b']}) || ' ') + 3) // 4 AS VARCHAR)"
        forms[pattern + TIME] = f"TRY_CAST({part['y']} || '-' || {month} || '-' || {part['d']} AS DATE)"
    return _cases(text, forms)


def _cases(text: str, forms: dict[str, str]) -> str:
    """The expression of the first pattern that matches the whole of `text`."""
    branches = (f"WHEN regexp_matches({text}, {literal(f'^(?:{form})$')}) THEN {then}" for form, then in forms.items())
    return f"CASE {' '.join(branches)} END"


def _listed(words: tuple[str, ...]) -> str:
    return ", ".join(map(literal, words))
