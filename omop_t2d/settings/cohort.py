"""Settings of the cohort stage."""

from typing import Literal, Self

from pydantic import model_validator

from omop_t2d.settings.section import Section, setting

_CENTURY = 36_525


class PhenotypeSettings(Section):
    """Who is a case, and who may be a control."""

    hba1c_percent: float = setting(6.5, "An HbA1c in % at or above this is abnormal.", gt=0)
    hba1c_mmol_mol: float = setting(48.0, "The same for an HbA1c reported in mmol/mol.", gt=0)
    fasting_glucose_mg_dl: float = setting(126.0, "A fasting glucose in mg/dL at or above this is abnormal.", gt=0)
    fasting_glucose_mmol_l: float = setting(7.0, "The same for a fasting glucose reported in mmol/L.", gt=0)
    ogtt_mg_dl: float = setting(200.0, "A 2-hour OGTT glucose in mg/dL at or above this is abnormal.", gt=0)
    ogtt_mmol_l: float = setting(11.1, "The same for an OGTT reported in mmol/L.", gt=0)
    plausible_share: float = setting(
        0.9, "A missing unit is inferred if this share of the concept's unit-less values fit one unit.", ge=0, le=1
    )
    abnormal_labs: int = setting(
        2, "Abnormal labs that make a case. A test counts once a day.", paper=1, ge=1, le=_CENTURY
    )
    discount_pregnancy: bool = setting(True, "Labs near a record of pregnancy do not make a case.", paper=False)
    pregnancy_days: int = setting(270, "How near that is, before or after, in days.", ge=0, le=_CENTURY)
    exclude_other_types: bool = setting(
        True, "Nobody with more days of type 1 or secondary codes than of type 2 codes is a case.", paper=False
    )
    index_on_untyped_code: bool = setting(
        True, "An earlier diabetes code of no stated type sets a case's index date.", paper=False
    )
    drug_lookback_days: int = setting(
        365, "The index date moves back to a glucose-lowering drug begun this many days before it, at most.",
        paper=0, ge=0, le=_CENTURY,
    )  # fmt: skip
    strict_controls: bool = setting(
        True, "A control also has no abnormal lab, no self-reported diabetes and no drug used only for diabetes.",
        paper=False,
    )  # fmt: skip
    observation_period: Literal["auto", "table", "events"] = setting(
        "auto",
        "Where observation time comes from: the `table`, or `events` (first to last care day). `auto` takes the table "
        "unless it is absent or the extract is from All of Us.",
    )
    cohort_definition_id: int | None = setting(
        None, "Which cohort holds the cases, in a cohort table that has several.", ge=0, lt=2**63
    )


class MatchingSettings(Section):
    """Who enters the matched study."""

    min_age: int = setting(18, "Least age at the index date, in years.", paper=0, ge=0, le=120)
    min_history_days: int = setting(365, "Days of observation before the index date.", paper=0, ge=0, le=_CENTURY)
    incident_only: bool = setting(
        True,
        "Nobody has a glucose-lowering drug, a self-report of diabetes or a diabetes code outside pregnancy before the "
        "index date.",
        paper=False,
    )
    control_index_date: bool = setting(
        True,
        "A control gets an index date near their case's, and is also matched on index year and the extent of the "
        "record. If off, a control's whole record is used.",
        paper=False,
    )
    index_tolerance_days: int = setting(
        365, "Most days between a control's index date and the case's.", ge=0, le=_CENTURY
    )
    history_tolerance_days: int = setting(
        365, "A control's history may differ from the case's by these days,", ge=0, le=_CENTURY
    )
    history_tolerance_share: float = setting(
        0.2, "or by this share of the case's history, if that is more.", ge=0, le=100
    )
    dates_per_case: int = setting(
        6, "Index dates on offer for each case, shared out among the pool: from 1 to 12 a person.", ge=1, le=10_000
    )
    later_values: bool = setting(
        False, "Where BMI or smoking was not recorded in time, take the nearest later value.", paper=True
    )
    controls: int = setting(2, "Most controls for one case.", ge=1, le=100)
    caliper: float = setting(0.2, "Widest difference in score within a matched set.", paper=0.001, gt=0)
    caliper_scale: Literal["logit_sd", "score"] = setting(
        "logit_sd", "The caliper's unit: standard deviations of the score's logit, or the score itself.", paper="score"
    )
    refinements: int = setting(3, "Most times that the score is corrected and matching redone.", paper=0, ge=0, le=20)
    refine_above: float = setting(0.05, "That happens while a standardised difference is above this.", gt=0)
    validation_share: float = setting(0.1, "Share of matched sets for validation.", gt=0, lt=1)
    test_share: float = setting(0.2, "Share of matched sets for the test.", gt=0, lt=1)

    @model_validator(mode="after")
    def _leave_people_to_train(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share must add up to less than 1")
        return self


class FeatureSettings(Section):
    """Which codes the model sees."""

    gap_days: int = setting(
        30, "Features and covariates come from more than this many days before the index date.",
        paper=0, ge=0, le=_CENTURY,
    )  # fmt: skip
    remove_work_up: bool = setting(
        True, "Also remove tests for diabetes, prediabetes and hyperglycaemia from the features.", paper=False
    )
    roll_up_drugs: bool = setting(True, "Replace a drug by its ingredients where the vocabulary gives them.")
