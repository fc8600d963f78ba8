"""Writes tables.md and settings.md from the declarations. Run it with `make docs`."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from omop_t2d.catalogue import tables_by_topic
from omop_t2d.rules.library import set_names
from omop_t2d.settings import Settings

MADE_BY = "<!-- Written by `make docs` from the declarations in the source. -->"
SETTINGS_INTRODUCTION = """\
# Settings

A study file is TOML, given with `--config study.toml` or `Study(config=...)`, which also takes a dict. It needs only
the settings that differ from the protocol's. An unknown key is an error that suggests the right one.

```toml
seed = 7

[phenotype]
hba1c_percent = 7.0

[features]
gap_days = 90

[concepts]
hypertension = [2000000001]
```

A command-line option wins over the study file, and the study file over the protocol. `cohort` and `run` start from
the protocol's values. A later stage starts from the settings of the results that it reads, and refuses one that
contradicts them. `predict` starts from the model's. The `manifest` table has the values that each stage used.

Where the `paper` column is empty, that protocol has the same value as `recommended`.
"""


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def tables_page():
    lines = [MADE_BY, "# Tables", "", "The tables of `results.duckdb`. The same text is in the database as comments."]
    for topic, tables in tables_by_topic().items():
        lines += ["", f"## {topic}"]
        for table in tables:
            lines += [
                "",
                f"### `{table.name}`",
                "",
                table.comment,
                "",
                row("Column", "Type", "Meaning"),
                "|---|---|---|",
            ]
            lines += [row(f"`{name}`", kind, comment) for name, (kind, comment) in table.stored_columns.items()]
    return "\n".join(lines) + "\n"


def settings_table(fields, recommended, paper):
    def spelt(value):
        return "unset" if value is None else f"`{json.dumps(value)}`"

    lines = [row("Key", "`recommended`", "`paper`", "Meaning"), "|---|---|---|---|"]
    for name, field in fields.items():
        meaning = field.description
        if get_origin(field.annotation) is Literal:
            meaning += f" One of {', '.join(map(spelt, get_args(field.annotation)))}."
        differs = paper[name] != recommended[name]
        lines.append(row(f"`{name}`", spelt(recommended[name]), spelt(paper[name]) if differs else "", meaning))
    return lines


def settings_page():
    recommended, paper = (Settings.of(protocol).model_dump(mode="json") for protocol in ("recommended", "paper"))
    general = {name: Settings.model_fields[name] for name in ("protocol", "seed")}
    lines = [MADE_BY, SETTINGS_INTRODUCTION, *settings_table(general, recommended, paper)]
    lines += ["", "## `[concepts]`", "", Settings.model_fields["concepts"].description, ""]
    lines += [f"The sets are {', '.join(f'`{name}`' for name in sorted(set_names()))}."]
    for name, section in Settings.sections().items():
        lines += ["", f"## `[{name}]`", "", section.__doc__, ""]
        lines += settings_table(section.model_fields, recommended[name], paper[name])
    return "\n".join(lines) + "\n"


PAGES = {"tables.md": tables_page, "settings.md": settings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (Path(__file__).parent / name).write_text(page(), encoding="utf-8")
