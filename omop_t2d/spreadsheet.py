"""CSV in which text stays text when a spreadsheet opens it."""

import polars as pl
import polars.selectors as cs

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def to_csv(frame: pl.DataFrame) -> str:
    """The frame as CSV. Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.

    >>> print(to_csv(pl.DataFrame({"name": ["=1+1", "gout"], "effect": [-0.5, 2.0], "ids": [[1, 2], []]})), end="")
    name,effect,ids
    '=1+1,-0.5,1 2
    gout,2.0,""
    """
    flat = frame.with_columns(
        (cs.list() | cs.array()).cast(pl.List(pl.String)).list.join(" "),
        cs.struct().struct.json_encode(),
        cs.binary().bin.encode("hex"),
        cs.duration().dt.to_string(),
        (cs.enum() | cs.categorical()).cast(pl.String),
    )
    return flat.with_columns(cs.string().str.replace(_FORMULA_START, "'$1")).write_csv()
