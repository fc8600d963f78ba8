"""The codes that a synthetic CDM is written in: real concepts for all that the rules look for, and invented ones."""

from datetime import date
from importlib import resources

import numpy as np
import polars as pl

from omop_t2d.synthetic.names import invent_names
from omop_t2d.synthetic.sampling import Ints

FIRST_INVENTED_ID = 2_000_100_000
ICD10_START = date(2015, 10, 1)
DAWN, DUSK = date(1970, 1, 1), date(2099, 12, 31)
ERA_CYCLE = 12


class Vocabulary:
    """Every code as a row of `frame`. Events refer to a code by its row number, and `vocabulary[key]` gives that."""

    def __init__(self, size: int) -> None:
        real, named = _read("real_codes.csv"), _read("invented_codes.csv")
        invented = pl.concat([named, _long_tail(size - named.height)], how="diagonal").with_columns(
            concept_id=FIRST_INVENTED_ID + pl.int_range(pl.len()),
            vocabulary_id=pl.lit("Synthetic"),
            concept_code=pl.format("SYN-{}", pl.int_range(pl.len())),
        )
        self.frame = pl.concat([real, invented], how="diagonal").with_columns(
            pl.col("first_date").fill_null(DAWN),
            pl.col("last_date").fill_null(DUSK),
            pl.col("setting").fill_null("outpatient"),
            pl.col("concept_code").fill_null(pl.col("concept_id").cast(pl.String)),
        )
        self.units = _read("units.csv")
        self._rows = {key: row for row, key in enumerate(self.frame["key"]) if key}

    def __getitem__(self, key: str) -> int:
        return self._rows[key]

    def concept_id(self, key: str) -> int:
        return self.frame["concept_id"][self[key]]

    def group(self, name: str) -> Ints:
        """The rows of a group of codes, the commonest first."""
        return (self.frame["group"] == name).arg_true().to_numpy().astype(np.int64)

    def topics(self) -> Ints:
        """The rows of the comorbidity topics' codes, topics by codes."""
        groups = self.frame["group"].unique(maintain_order=True).drop_nulls()
        return np.stack([self.group(name) for name in groups if name.startswith("topic_")])

    def tables(self) -> dict[str, pl.DataFrame]:
        """The CDM's `concept` and `concept_ancestor`, with the columns that have values."""
        concepts = self.frame.unique("concept_id", keep="first", maintain_order=True)
        return {"concept": _concept(concepts), "concept_ancestor": _concept_ancestor(concepts)}


def _read(name: str) -> pl.DataFrame:
    text = resources.files("omop_t2d.synthetic").joinpath("data", name).read_bytes()
    overrides = {"concept_code": pl.String, "icd9": pl.String, "first_date": pl.Date}
    header = pl.read_csv(text, n_rows=0, infer_schema=False).columns
    return pl.read_csv(text, schema_overrides={name: kind for name, kind in overrides.items() if name in header})


def _long_tail(count: int) -> pl.DataFrame:
    """One code in `ERA_CYCLE` ends with ICD-9 and another begins with ICD-10, as happens when mappings change."""
    phase = pl.int_range(pl.len()) % ERA_CYCLE
    return pl.DataFrame(invent_names(count), schema=["concept_name", "domain_id"], orient="row").with_columns(
        group=pl.lit("tail"),
        first_date=pl.when(phase == 0).then(pl.lit(ICD10_START)),
        last_date=pl.when(phase == 1).then(pl.lit(ICD10_START) - pl.duration(days=1)),
    )


def _concept(concepts: pl.DataFrame) -> pl.DataFrame:
    classes = {"Drug": "Ingredient", "Condition": "Clinical Finding", "Measurement": "Lab Test"}
    standard = concepts.select(
        "concept_id",
        "concept_name",
        "domain_id",
        "vocabulary_id",
        "concept_code",
        concept_class_id=pl.col("domain_id").replace(classes),
        standard_concept=pl.lit("S"),
    )
    sources = [
        concepts.drop_nulls(f"{icd}_concept_id").select(
            "concept_name",
            "domain_id",
            concept_id=f"{icd}_concept_id",
            vocabulary_id=pl.lit(f"{icd.upper()}CM"),
            concept_code=icd,
            concept_class_id=pl.lit("Billing code"),
        )
        for icd in ("icd9", "icd10")
    ]
    return (
        pl.concat([standard, *sources], how="diagonal")
        .unique("concept_id", keep="first")
        .with_columns(valid_start_date=pl.lit(DAWN), valid_end_date=pl.lit(DUSK))
        .sort("concept_id")
    )


def _concept_ancestor(concepts: pl.DataFrame) -> pl.DataFrame:
    parents = dict(concepts.select("concept_id", "ancestor_concept_id").iter_rows())
    rows = []
    for descendant in parents:
        ancestor, levels = descendant, 0
        while ancestor is not None:
            rows.append((ancestor, descendant, levels, levels))
            ancestor, levels = parents[ancestor], levels + 1
    columns = ["ancestor_concept_id", "descendant_concept_id", "min_levels_of_separation", "max_levels_of_separation"]
    return pl.DataFrame(sorted(rows), schema=columns, orient="row")
