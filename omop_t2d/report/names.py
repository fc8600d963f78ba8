"""What the tables' keys are called in print. A key that is not listed is printed as it is."""

import re
from collections.abc import Mapping
from typing import Any

from omop_t2d.biomarkers.tables import FULL_SET
from omop_t2d.report.formats import uncapital


class Names(dict[str, str]):
    """Names by key, in the order in which they are shown."""

    def __missing__(self, key: str) -> str:
        return key


MODELS = Names(
    hypergraph="Hypergraph",
    lr="Logistic regression",
    svm="SVM",
    rf="Random forest",
    xgb="XGBoost",
    mlp="MLP",
    record_length="Record length alone",
)
BASELINES = Names(MODELS, lr="logistic regression", rf="random forest")
"""The same within a sentence."""
MODALITIES = Names({"ehr": "Codes", "gene": "SNPs", "ehr+gene": "Codes and SNPs"})
METRICS = Names(accuracy="Accuracy", auroc="AUROC", aupr="AUPR", f1="F1", f1_macro="Macro F1", brier="Brier")
SEXES = Names(all="Everyone", female="Women", male="Men")
HORMONES = Names(insulin="insulin", c_peptide="C-peptide")
CHARACTERISTICS = Names(
    female="Female",
    male="Male",
    sex="Sex",
    age="Age, years",
    age_squared="Age squared",
    race="Race",
    region="Region",
    ancestry="Ancestry",
    half="Half",
    bmi="BMI, kg/m²",
    hypertension="Hypertension",
    hypercholesterolaemia="Hypercholesterolaemia",
    smoker="Smoker",
    kidney_disease="Kidney disease",
    index_year="Index year",
    history_days="History, days",
    care_days="Care days",
    days_since_last_care="Days since last care",
    bmi_missing="BMI missing",
    smoker_missing="Smoking missing",
)
VARIABLES = Names(
    hba1c_pct="HbA1c",
    bmi="BMI",
    age_at_diagnosis="Age at diagnosis",
    homa2_b="HOMA2-B",
    homa2_ir="HOMA2-IR",
    glucose_mmol_l="Fasting glucose",
    insulin_pmol_l="Fasting insulin",
    c_peptide_nmol_l="C-peptide",
)
_UNITS = {
    "hba1c_pct": "%",
    "bmi": "kg/m²",
    "age_at_diagnosis": "years",
    "homa2_b": "%",
    "glucose_mmol_l": "mmol/L",
    "insulin_pmol_l": "pmol/L",
    "c_peptide_nmol_l": "nmol/L",
}
MEASURES = Names({key: f"{name}, {_UNITS[key]}" if key in _UNITS else name for key, name in VARIABLES.items()})
VARIABLE_SETS = Names(
    {
        FULL_SET: "all five variables",
        "age_hba1c_ir": "age, HbA1c, HOMA2-IR",
        "age_hba1c_insulin": "age, HbA1c, insulin",
        "age_bmi_hba1c": "age, BMI, HbA1c",
    }
)
GROUPINGS = Names(
    {
        **{key: f"Ahlqvist ({name})" for key, name in VARIABLE_SETS.items()},
        FULL_SET: "Ahlqvist subtypes",
        "hypergraph": "Hypergraph subtypes",
        "score": "SCORE",
        "score2_diabetes": "SCORE2-Diabetes",
        "kdigo": "KDIGO",
        "hba1c_quartile": "HbA1c quartile",
        **{f"{key}_continuous": f"Continuous: {name}" for key, name in VARIABLE_SETS.items()},
        "age_sex": "Age and sex",
    }
)
ENDPOINTS = Names(mace="MACE", egfr_decline="eGFR decline", new_drug_class="New drug class", death="Death")
SCORE_CLUSTERS = Names(total="All SNPs")


def subtype(number: object) -> str:
    return f"Subtype {number}"


def concept(row: Mapping[str, Any], column: str = "concept_name") -> str:
    """A code's name, or its id where the extract had no name for it."""
    return row[column] or f"Concept {row['concept_id'] or 'unknown'}"


def data_set(key: str) -> str:
    return "Custom set" if key == "custom" else f"Set {key}"


def stratum(row: Mapping[str, Any]) -> str:
    """The people who were clustered together."""
    return f"{SEXES[row['sex']]}, {HORMONES[row['hormone']]}" if row["hormone"] else SEXES[row["sex"]]


def pair(first: str, second: str) -> str:
    return f"{VARIABLES[first]} and {in_words(second)}"


def in_words(text: str) -> str:
    """Text with the biomarkers' column names replaced by their names.

    >>> in_words("highest median hba1c_pct and lowest median homa2_b")
    'highest median HbA1c and lowest median HOMA2-B'
    """
    return re.sub(r"\w+", lambda word: uncapital(VARIABLES[word[0]]) if word[0] in VARIABLES else word[0], text)
