"""A synthetic extract on disk."""

import json
import re
import shutil
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl

from omop_t2d.errors import UsageError
from omop_t2d.progress import track
from omop_t2d.synthetic.cdm import shard_starts, shards
from omop_t2d.synthetic.plink import write_genotypes
from omop_t2d.synthetic.recipe import Recipe

DEMO_PEOPLE = 8000
RECIPE_FILE = "synthetic.json"
STAGING = ".unfinished"
PRODUCTS = ("cdm", "genotypes", "truth.parquet", RECIPE_FILE)
OWN_FILE = re.compile(
    r"cdm/\w+/synthetic-\d+\.(parquet|csv)|genotypes/synthetic\.(pgen|pvar|psam)|truth\.parquet|synthetic\.json"
)


@dataclass(frozen=True)
class SyntheticExtract:
    """Where `write_extract` put things, the rows in each CDM table, and a few sentences on what was made."""

    cdm: Path
    genotypes: Path | None
    truth: Path
    rows: dict[str, int]
    findings: list[str]


def write_extract(
    folder: str | Path,
    people: int = DEMO_PEOPLE,
    *,
    seed: int = 0,
    file_format: Literal["parquet", "csv"] = "parquet",
    genotypes: bool = True,
    **options: Any,
) -> SyntheticExtract:
    """Write cdm/, genotypes/, truth.parquet and the recipe. The options are the fields of `Recipe`.

    The folder must be new, empty or an earlier synthetic extract, which is replaced only once the new one is whole.
    """
    recipe = Recipe(people, seed, **options)
    if file_format not in ("parquet", "csv"):
        raise UsageError(f"file_format must be parquet or csv, not {file_format!r}.")
    folder = Path(folder)
    _refuse_other_contents(folder)
    staging = folder / STAGING
    try:
        _remove(staging)
        staging.mkdir(parents=True)
        truth, rows = _write_cdm(staging / "cdm", recipe, file_format)
        truth.write_parquet(staging / "truth.parquet")
        if genotypes:
            (staging / "genotypes").mkdir()
            write_genotypes(staging / "genotypes" / "synthetic", truth, recipe)
        described = asdict(recipe) | {"hazard_ratios": recipe.planted_ratios, "confounded": recipe.is_confounded}
        (staging / RECIPE_FILE).write_text(json.dumps(described, indent=2) + "\n", encoding="utf-8")
        for name in PRODUCTS:
            _remove(folder / name)
            if (staging / name).exists():
                (staging / name).rename(folder / name)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror or error}. Choose another folder.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    findings = _findings(recipe, truth, rows)
    return SyntheticExtract(
        folder / "cdm", folder / "genotypes" if genotypes else None, folder / "truth.parquet", rows, findings
    )


def _refuse_other_contents(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a new or empty folder.")
    marked = (folder / RECIPE_FILE).is_file() and (folder / "truth.parquet").is_file()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        unfinished = name.startswith(f"{STAGING}/")
        own = (marked or unfinished) and OWN_FILE.fullmatch(name.removeprefix(f"{STAGING}/"))
        if path.is_symlink() or not (path.is_dir() or own):
            raise UsageError(
                f"{folder} holds {name}, which is not part of a synthetic extract. Name a new or empty folder."
            )


def _write_cdm(folder: Path, recipe: Recipe, file_format: str) -> tuple[pl.DataFrame, dict[str, int]]:
    truths = []
    rows: Counter[str] = Counter()
    for number, tables in enumerate(track(shards(recipe), "Writing the CDM", total=len(shard_starts(recipe)))):
        truths.append(tables.pop("truth"))
        for name, frame in tables.items():
            path = folder / name / f"synthetic-{number:05d}.{file_format}"
            path.parent.mkdir(parents=True, exist_ok=True)
            if file_format == "csv":
                frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
            else:
                frame.write_parquet(path, compression="snappy")
            rows[name] += frame.height
    return pl.concat(truths), dict(rows)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _findings(recipe: Recipe, truth: pl.DataFrame, rows: dict[str, int]) -> list[str]:
    planted = "in five planted subtypes" if recipe.signal else "and no signal in their codes before the work-up"
    return [
        f"Made {truth.height:,} synthetic people, with {sum(rows.values()):,} rows in {len(rows)} CDM tables.",
        f"{truth['is_case'].sum():,} have type 2 diabetes, {planted}.",
    ]
