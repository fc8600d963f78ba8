"""Settings of the outcomes stage."""

from datetime import date
from typing import Literal

from omop_t2d.settings.section import Section, setting

Score = Literal["score", "score2_diabetes", "kdigo", "hba1c_quartile"]
Subtype = Literal["SIDD", "SIRD", "MOD", "MARD"]

ORDINARY_SCORES = {"egfr_decline": "kdigo", "new_drug_class": "hba1c_quartile"}
REFERENCE_SUBTYPES = {"mace": "MOD"}


class OutcomeSettings(Section):
    """Endpoints, risk scores and Cox models."""

    recurrence_gap_days: int = setting(
        28, "An infarct or stroke coded again within this many days of its last record is the same event.", ge=0
    )
    death_after_care_days: int = setting(
        365, "A death within this many days of the last care day ends follow-up for MACE, and can be an event.", ge=0
    )
    deaths_known_until: date | None = setting(
        None,
        "The end of death ascertainment, for people without a usable observation period. Unset, it is the day of the "
        "latest death in the extract.",
    )
    egfr_decline: float = setting(0.3, "eGFR must fall from baseline by more than this share.", gt=0, lt=1)
    egfr_baseline_days: int = setting(
        365, "How long before the baseline labs, or diagnosis, a baseline creatinine may date from.", ge=0
    )
    egfr_wait_days: int = setting(90, "How long follow-up for eGFR waits for a baseline, if there is none yet.", ge=0)
    min_followed_share: float = setting(
        0.2, "With care after the start for a smaller share of people than this, only death is analysed.", ge=0, le=1
    )
    score_region: Literal["low", "high"] = setting("high", "SCORE's formula: for low- or high-risk countries.")
    measured_cholesterol: bool = setting(
        True, "SCORE uses measured cholesterol where there is one. Otherwise it uses 6 mmol/L.", paper=False
    )
    score2_region: Literal["low", "moderate", "high", "very_high"] = setting(
        "moderate", "The risk region to which SCORE2-Diabetes is calibrated."
    )
    ordinary_score: dict[str, Score] = setting(
        {},
        "The score that subtypes must beat, by endpoint. Where none is named: `kdigo` for `egfr_decline`, "
        "`hba1c_quartile` for `new_drug_class`, otherwise `score`.",
    )
    reference_subtype: dict[str, Subtype] = setting(
        {},
        "The Ahlqvist subtype with a hazard ratio of 1, by endpoint. Where none is named: MOD for `mace`, else MARD.",
    )
    validation_half: bool = setting(
        False, "Leave out the people on whom the Ahlqvist centres were fitted, if any were held out.", paper=True
    )
    cross_validate: bool = setting(
        True,
        "Cross-validate each grouping's own concordance. What a subtype adds is always cross-validated.",
        paper=False,
    )
    folds: int = setting(5, "Folds of cross-validation.", ge=2, le=20)
    min_events: int = setting(20, "A model with fewer events than this is not fitted.", ge=2)
    table_is_cohort: bool = setting(
        False,
        "The ids of a plain biomarker table are the cohort's, so its people may be joined to hypergraph subtypes.",
    )

    def score_for(self, endpoint: str) -> str:
        """The ordinary score of an endpoint."""
        return {**ORDINARY_SCORES, **self.ordinary_score}.get(endpoint, "score")

    def reference_for(self, endpoint: str) -> str:
        """The Ahlqvist subtype to which the others are compared."""
        return {**REFERENCE_SUBTYPES, **self.reference_subtype}.get(endpoint, "MARD")
