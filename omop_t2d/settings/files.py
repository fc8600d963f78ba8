"""Settings for reading files."""

from typing import Literal

from omop_t2d.settings.section import Section, setting


class FileSettings(Section):
    """How text files spell their values, where the files cannot tell."""

    decimal_mark: Literal["auto", "point", "comma"] = setting(
        "auto",
        "Whether 1,234 is over a thousand (`point`) or just over one (`comma`). "
        "`auto` takes the only reading that fits every number of a table, and stops if both fit.",
    )
    date_order: Literal["auto", "day_first", "month_first"] = setting(
        "auto",
        "Whether 01/02/2024 is in February (`day_first`) or January (`month_first`). "
        "`auto` takes the only reading that fits every date of a table, and stops if both fit.",
    )
