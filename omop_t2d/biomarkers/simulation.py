"""The simulate stage: virtual patients, and how often they reproduce each subtype."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.biomarkers import tables, validity
from omop_t2d.biomarkers.description import box_statistics
from omop_t2d.biomarkers.lognormal import LogNormal
from omop_t2d.biomarkers.parallel import map_in_threads
from omop_t2d.biomarkers.tables import SUBTYPES
from omop_t2d.biomarkers.virtual import (
    DRAWN,
    PAPER_FAILURES,
    Clustered,
    Patients,
    cluster_patients,
    paper_data_sets,
    virtual_patients,
)
from omop_t2d.errors import DataError
from omop_t2d.settings import Settings
from omop_t2d.stage import Context, Outcome
from omop_t2d.store import Table

_STORED_PATIENTS = 5000
_CLEAR_LEAD_SD = 0.25


@dataclass(frozen=True)
class _Draw:
    data_set: str
    number: int
    model: LogNormal
    settings: Settings

    def rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, self.number, purpose])

    def patients(self) -> Patients:
        people, cap = self.settings.simulation.people, self.settings.biomarkers.homa2_ir_cap
        patients = virtual_patients(self.model, people, rng=self.rng(0), ir_cap=cap)
        if len(patients["bmi"]) < people / 2:
            raise DataError(
                "Most virtual patients fall outside HOMA2's range. Check the mean and sd of glucose and of insulin "
                "against the units in their names."
            )
        return patients

    def cluster(self) -> tuple[Clustered, Clustered]:
        """The draw clustered from the best of several starts, and from one."""
        patients = self.patients()
        best = cluster_patients(patients, starts=self.settings.simulation.starts, rng=self.rng(1))
        return best, cluster_patients(patients, starts=1, rng=self.rng(2))

    def elbow(self, patients: pl.DataFrame) -> pl.DataFrame:
        values = patients.select(tables.VARIABLE_SETS[tables.FULL_SET]).to_numpy()
        most, starts = self.settings.biomarkers.max_clusters, self.settings.simulation.starts
        return pl.DataFrame(validity.elbow(values, max_clusters=most, starts=starts, rng=self.rng(3)))


def run(context: Context, *, parameters: Path | None = None) -> Outcome:
    """Draw and cluster the paper's four data sets, or the one described in the file `parameters`, over many seeds."""
    settings = context.settings
    if parameters is None:
        models = paper_data_sets()
    else:
        from omop_t2d.biomarkers.virtual_parameters import read_parameters

        models = {"custom": read_parameters(parameters, settings)}
    parts = []
    for name, model in models.items():
        draws = [_Draw(name, number + 1, model, settings) for number in range(settings.simulation.seeds)]
        parts.append(_data_set_tables(draws, map_in_threads(_Draw.cluster, draws, context.resources.threads)))
    results = {table: table.conform(pl.concat(part[table] for part in parts)) for table in parts[0]}
    return Outcome(results, _findings(results[tables.VIRTUAL_REPRODUCTION]))


def _data_set_tables(draws: list[_Draw], results: list[tuple[Clustered, Clustered]]) -> dict[Table, pl.DataFrame]:
    name, model = draws[0].data_set, draws[0].model
    verdicts = [best.reproduced for best, _ in results]
    shown = verdicts.index(Counter(verdicts).most_common(1)[0][0])
    runs = pl.DataFrame(
        {
            "draw": draw.number,
            "subtype": subtype,
            "reproduced": best.reproduced[position],
            "lead_sd": best.leads[position],
            "reproduced_by_one_start": single.reproduced[position],
            "patients": np.count_nonzero(best.labels == position),
            "is_shown": draw is draws[shown],
        }
        for draw, (best, single) in zip(draws, results, strict=True)
        for position, subtype in enumerate(SUBTYPES)
    )
    patients = pl.DataFrame(dict(draws[shown].patients())).cast(pl.Float64)
    subtypes = pl.Series(SUBTYPES, dtype=pl.Enum(SUBTYPES)).gather(results[shown][0].labels)
    subtyped = patients.with_columns(subtype=subtypes)
    frames = {
        tables.VIRTUAL_PARAMETER: _parameters(model),
        tables.VIRTUAL_RUN: runs,
        tables.VIRTUAL_REPRODUCTION: _reproduction(runs, name),
        tables.VIRTUAL_SUMMARY: box_statistics(subtyped, patients.columns, by=["subtype"]),
        tables.VIRTUAL_ELBOW: draws[shown].elbow(patients.head(_STORED_PATIENTS)),
        tables.VIRTUAL_PATIENT: subtyped.head(_STORED_PATIENTS),
    }
    return {table: frame.with_columns(data_set=pl.lit(name)) for table, frame in frames.items()}


def _parameters(model: LogNormal) -> pl.DataFrame:
    return pl.DataFrame(
        {"variable": variable, "mean": mean, "sd": sd, "other": other, "log_correlation": correlation}
        for variable, mean, sd, row in zip(DRAWN, model.mean, model.sd, model.correlation, strict=True)
        for other, correlation in zip(DRAWN, row, strict=True)
        if other != variable
    )


def _reproduction(runs: pl.DataFrame, data_set: str) -> pl.DataFrame:
    def verdict(holds: pl.Expr) -> pl.Expr:
        return pl.when(holds).then(pl.lit("reproduced")).otherwise(pl.lit("not reproduced"))

    in_paper = pl.col("subtype").ne_missing(pl.lit(PAPER_FAILURES.get(data_set), pl.String))
    return (
        runs.group_by("subtype", maintain_order=True)
        .agg(
            draws=pl.len(),
            reproduced=pl.col("reproduced").sum(),
            frequency=pl.col("reproduced").mean(),
            clear_frequency=(pl.col("lead_sd").fill_nan(0) >= _CLEAR_LEAD_SD).mean(),
            one_start_frequency=pl.col("reproduced_by_one_start").mean(),
        )
        .with_columns(
            verdict=verdict(pl.col("frequency") > 0.5),
            is_narrow=(pl.col("frequency") > 0.5) & (pl.col("clear_frequency") <= 0.5),
            paper=verdict(in_paper) if data_set in PAPER_FAILURES else pl.lit(None, pl.String),
        )
    )


def _findings(reproduction: pl.DataFrame) -> list[str]:
    findings = []
    for (name,), rows in reproduction.group_by("data_set", maintain_order=True):
        failed = rows.filter(verdict="not reproduced")["subtype"]
        result = f"fails to reproduce {' and '.join(failed)}" if len(failed) else "reproduces all four subtypes"
        counts = ", ".join(f"{subtype} {count}" for subtype, count in rows.select("subtype", "reproduced").rows())
        paper = f"; in the paper {PAPER_FAILURES[name] or 'none'} fails" if name in PAPER_FAILURES else ""
        narrow = " and ".join(rows.filter("is_narrow")["subtype"])
        caution = f" {narrow} mostly passes by under {_CLEAR_LEAD_SD} SD." if narrow else ""
        findings.append(f"Virtual data set {name} {result} (of {rows['draws'][0]} seeds: {counts}){paper}.{caution}")
    return findings
