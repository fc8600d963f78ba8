"""Follow-up from the SQL of sql/outcomes or from a plain table, in one shape."""

from dataclasses import dataclass

import polars as pl

from omop_t2d.outcomes.tables import ENDPOINT_SUMMARY, FOLLOW_UP
from omop_t2d.rules.library import load_step
from omop_t2d.rules.runner import Rules
from omop_t2d.settings.outcomes import OutcomeSettings

DAYS_A_YEAR = 365.25


@dataclass(frozen=True)
class Endpoints:
    """Some people's follow-up."""

    times: pl.DataFrame
    """The rows of `follow_up`."""
    sought: pl.DataFrame
    """Each `endpoint` and `origin` that was looked for, with the people `considered` and a `note`."""

    def __add__(self, other: "Endpoints") -> "Endpoints":
        return Endpoints(pl.concat([self.times, other.times]), pl.concat([self.sought, other.sought]))

    def summary(self, min_events: int) -> pl.DataFrame:
        """The rows of `endpoint_summary`."""
        counts = self.times.group_by("endpoint", "origin").agg(
            people=pl.len(), events=pl.col("event").sum(), person_years=pl.col("days").sum() / DAYS_A_YEAR
        )
        rows = self.sought.join(counts, on=["endpoint", "origin"], how="left", maintain_order="left").fill_null(0)
        status = (
            pl.when(pl.col("people") == 0)
            .then(pl.lit("no follow-up"))
            .when(pl.col("events") < min_events)
            .then(pl.lit("too few events"))
            .otherwise(pl.lit("analysed"))
        )
        return ENDPOINT_SUMMARY.conform(
            rows.with_columns(status=status, not_followed=pl.col("considered") - pl.col("people"))
        )


def from_extract(rules: Rules, cases: pl.DataFrame, settings: OutcomeSettings) -> tuple[Endpoints, pl.DataFrame]:
    """The endpoints of `People.cases_to_follow`, and their sex and age at the start."""
    rules.put("followed_case", cases)
    stated = pl.DataFrame({"end_date": [settings.deaths_known_until]}, schema={"end_date": pl.Date})
    rules.put("stated_ascertainment", stated)
    times = FOLLOW_UP.conform(rules.fetch("outcomes/time_to_event")).sort("endpoint", "origin", "person_id")
    considered = cases.group_by("origin").len("considered")
    sought = rules.fetch("outcomes/endpoint_note").join(considered, on="origin").sort("position", "origin")
    people = rules.fetch("outcomes/time_at_risk").select("person_id", "origin", "sex", "age")
    return Endpoints(times, sought.select("endpoint", "origin", "considered", "note")), people


def from_table(supplied: pl.DataFrame, person_ids: pl.Series) -> Endpoints:
    """The endpoints that a plain table brought for `person_ids`."""
    rows = supplied.with_columns(origin=pl.lit("baseline"), start_date=None)
    times = rows.filter(pl.col("person_id").is_in(person_ids.implode()))
    sought = rows.select("endpoint", "origin").unique().sort("endpoint")
    return Endpoints(
        FOLLOW_UP.conform(times).sort("endpoint", "person_id"),
        sought.with_columns(considered=pl.lit(len(person_ids), pl.UInt32), note=pl.lit(None, pl.String)),
    )


def egfr(people: pl.DataFrame) -> pl.DataFrame:
    """`person_id` and `egfr` from `sex`, `age` and `creatinine_mg_dl`, by the statement that the endpoint uses.

    >>> man = pl.DataFrame({"person_id": 1, "sex": "male", "age": 55.0, "creatinine_mg_dl": 1.2})
    >>> round(egfr(man)["egfr"].item(), 2)
    71.42
    """
    readings = pl.SQLContext(creatinine_day=people.with_columns(event_date=None))
    return readings.execute(load_step("outcomes/egfr").sql, eager=True).select("person_id", "egfr")
