"""Who is analysed: the subtypes and baselines of earlier stages, with the risk scores."""

import polars as pl

from omop_t2d.biomarkers.tables import BIOMARKER_BASELINE, BIOMARKER_SET, BIOMARKER_SUBTYPE, SUBTYPES, VARIABLE_SETS
from omop_t2d.cohort.tables import PERSON_STATUS
from omop_t2d.errors import DataError, UnsupportedError
from omop_t2d.outcomes import risk_scores
from omop_t2d.outcomes.endpoints import egfr
from omop_t2d.outcomes.groupings import HYPERGRAPH, Grouping, Plan
from omop_t2d.rules.runner import Rules
from omop_t2d.settings.outcomes import OutcomeSettings
from omop_t2d.stage import Results
from omop_t2d.store import Table
from omop_t2d.subtypes.tables import SUBTYPE


class People:
    """The people of earlier stages. Either kind of subtype may be absent."""

    def __init__(self, results: Results, rules: Rules | None, settings: OutcomeSettings) -> None:
        self._results, self._settings = results, settings
        self.hypergraph = self._read(SUBTYPE).select("person_id", pl.col("subtype").alias(HYPERGRAPH))
        self._ahlqvist = self._read(BIOMARKER_SUBTYPE).select("person_id", "variable_set", "subtype")
        if self.hypergraph.is_empty() and self._ahlqvist.is_empty():
            raise UnsupportedError("There are no subtypes to test against outcomes. Run `train` or `biomarkers` first.")
        everyone = self._baseline(rules).sort("person_id")
        self.from_table = bool((everyone["source"] == "table").any())
        self._linked = self.hypergraph if self._ids_are_shared(everyone) else self.hypergraph.clear()
        self.variable_sets = self._chosen_sets()
        self.scored = with_scores(
            everyone.filter(pl.lit(self.from_table) | pl.col("baseline_date").is_not_null()), settings
        )
        self.at_baseline = self._with_subtypes(self.scored)

    @property
    def unlinked(self) -> bool:
        """Whether there are both kinds of subtype, under ids that may not be joined."""
        return self._linked.is_empty() and not self.hypergraph.is_empty()

    def both_subtypes(self) -> pl.DataFrame:
        """Who has an Ahlqvist and a hypergraph subtype, for each variable set, the fullest first."""
        both = self._ahlqvist.join(self._linked, on="person_id")
        both = both.sort(pl.col("variable_set").cast(pl.Enum(VARIABLE_SETS.keys())))
        return both.rename({"subtype": "ahlqvist_subtype", HYPERGRAPH: "hypergraph_subtype"})

    def cases_to_follow(self) -> pl.DataFrame:
        """The cohort's people, once for each origin from which they are followed."""
        origins = [self.hypergraph.select("person_id", origin=pl.lit("diagnosis"), baseline_date=pl.lit(None, pl.Date))]
        if not self.from_table:
            origins.append(self.at_baseline.select("person_id", pl.lit("baseline").alias("origin"), "baseline_date"))
        return pl.concat(origins).join(
            self._read(PERSON_STATUS).select("person_id", "index_date", "qualified_date"), on="person_id"
        )

    def plan(self, at_start: pl.DataFrame | None) -> Plan:
        """What to test. `at_start` has the age and sex of `cases_to_follow`, if they were followed."""
        people = {"baseline": self.at_baseline.with_columns(_comparable_homa2(), in_main_analysis="included")}
        if at_start is not None:
            diagnosed = at_start.filter(origin="diagnosis").drop("origin").join(self.hypergraph, on="person_id")
            people["diagnosis"] = diagnosed.with_columns(in_main_analysis=True)
        text = pl.col(f"^{HYPERGRAPH}$").cast(pl.String)
        people = {origin: rows.with_columns(text, male=pl.col("sex") == "male") for origin, rows in people.items()}
        subtypes = [Grouping(name, SUBTYPES) for name in self.variable_sets]
        if len(self.hypergraph):
            subtypes.append(Grouping(HYPERGRAPH, tuple(map(str, self.hypergraph[HYPERGRAPH].unique().sort()))))
        continuous = {name: Grouping(f"{name}_continuous", inputs=VARIABLE_SETS[name]) for name in self.variable_sets}
        lacks_age = self.from_table and self.at_baseline["age"].is_null().all()
        age_sex = Grouping("age_sex", inputs=("age_at_diagnosis" if lacks_age else "age", "male"))
        return Plan(people, tuple(subtypes), continuous, age_sex)

    def _read(self, table: Table) -> pl.DataFrame:
        return self._results.read(table) if self._results.has(table) else table.of([])

    def _baseline(self, rules: Rules | None) -> pl.DataFrame:
        """The stored baseline. Where labs were too few to cluster there is none, yet they may serve for a score."""
        if self._results.has(BIOMARKER_BASELINE) or rules is None:
            return self._read(BIOMARKER_BASELINE)
        cases = self._read(PERSON_STATUS).join(self.hypergraph, on="person_id", how="semi")
        rules.put("biomarker_case", cases.select("person_id", "index_date"))
        values = rules.fetch("biomarkers/biomarker_value").with_columns(included=True)
        return pl.concat([BIOMARKER_BASELINE.of([]), values], how="diagonal_relaxed")

    def _ids_are_shared(self, baseline: pl.DataFrame) -> bool:
        if not self.from_table:
            return True
        if not self._settings.table_is_cohort or self.hypergraph.is_empty():
            return False
        strangers = baseline.join(self._read(PERSON_STATUS), on="person_id", how="anti")
        if len(strangers) or baseline["source_id"].is_not_null().any():
            raise DataError(
                "outcomes.table_is_cohort is set, but the biomarker table's person_id column holds ids that are not in "
                "the CDM. Give the table the CDM's ids, or remove the setting."
            )
        return True

    def _chosen_sets(self) -> list[str]:
        """The main variable set and, if another reaches more people, the one that reaches most."""
        sets = self._read(BIOMARKER_SET).filter(pl.col("people") > 0)
        main = sets.filter("is_main")
        widest = sets.sort("people", "is_main", descending=True, maintain_order=True).head(1)
        return list(dict.fromkeys([*main["variable_set"], *widest["variable_set"]]))

    def _with_subtypes(self, baseline: pl.DataFrame) -> pl.DataFrame:
        """Those who have a subtype of either kind, with a column for each."""
        for name in self.variable_sets:
            subtypes = self._ahlqvist.filter(variable_set=name).select("person_id", pl.col("subtype").alias(name))
            baseline = baseline.join(subtypes, on="person_id", how="left")
        if len(self._linked):
            baseline = baseline.join(self._linked, on="person_id", how="left")
        if self._settings.validation_half and (baseline["half"] == "validation").any():
            baseline = baseline.filter(half="validation")
        return baseline.filter(pl.col("included") | pl.col("person_id").is_in(self._linked["person_id"].implode()))


def with_scores(baseline: pl.DataFrame, settings: OutcomeSettings) -> pl.DataFrame:
    """`baseline` with the columns of `risk_score`, and each risk as a log cumulative hazard."""
    risks = baseline.join(egfr(baseline), on="person_id", how="left", maintain_order="left").with_columns(
        score_risk=risk_scores.score_risk(
            region=settings.score_region, measured_cholesterol=settings.measured_cholesterol
        ),
        score2_diabetes_risk=risk_scores.score2_diabetes_risk(region=settings.score2_region),
    )
    score, score2 = pl.col("score_risk"), pl.col("score2_diabetes_risk")
    return risks.with_columns(
        score=risk_scores.score_band(score),
        score_log_hazard=_log_hazard(score),
        score2_diabetes=risk_scores.score2_diabetes_band(score2),
        score2_diabetes_log_hazard=_log_hazard(score2),
        kdigo=risk_scores.kdigo(),
        hba1c_quartile=risk_scores.hba1c_quartile(among=pl.col("included")),
    )


def _comparable_homa2() -> pl.Expr:
    """HOMA2 runs far higher from C-peptide than from insulin, so each gets its own scale, as for clustering."""
    value = pl.col("homa2_b", "homa2_ir")
    return ((value - value.mean()) / value.std(ddof=0)).fill_nan(0).over("homa2_source")


def _log_hazard(risk: pl.Expr) -> pl.Expr:
    return (-(-risk.clip(1e-6, 0.99)).log1p()).log()
