"""The tables of the biomarkers and simulate stages."""

from omop_t2d.store import Table

SUBTYPES = ("SIDD", "SIRD", "MOD", "MARD")
SEXES = ("female", "male")
FULL_SET = "ahlqvist"
VARIABLE_SETS = {
    FULL_SET: ("hba1c_pct", "bmi", "age_at_diagnosis", "homa2_b", "homa2_ir"),
    "age_hba1c_ir": ("hba1c_pct", "age_at_diagnosis", "homa2_ir"),
    "age_hba1c_insulin": ("hba1c_pct", "age_at_diagnosis", "insulin_pmol_l"),
    "age_bmi_hba1c": ("hba1c_pct", "bmi", "age_at_diagnosis"),
}
"""The columns of `biomarker_baseline` that each variable set clusters, in order of preference."""

_PERSON = {"person_id": ("BIGINT", "The person.")}
_SET = {"variable_set": ("VARCHAR", "The variables clustered: `ahlqvist` (all five) or a reduced set.")}
_SEX = {"sex": ("VARCHAR", "`female` or `male`.")}
_STRATUM = {
    **_SET,
    **_SEX,
    "hormone": ("VARCHAR", "What HOMA2 came from: `insulin` and `c_peptide` are clustered apart. NULL without HOMA2."),
}
_SEX_OR_ALL = {"sex": ("VARCHAR", "`female`, `male` or `all`.")}
_SUBTYPE = {"subtype": ("VARCHAR", "`SIDD`, `SIRD`, `MOD` or `MARD`.")}
_VARIABLE = {"variable": ("VARCHAR", "A column of `biomarker_baseline`.")}
_PAIR = {"x": ("VARCHAR", "The first variable."), "y": ("VARCHAR", "The second variable.")}
_PEOPLE = {"people": ("INTEGER", "People behind the row.")}
_CURVE = {
    "clusters": ("INTEGER", "Number of clusters."),
    "unexplained": ("DOUBLE", "Sum of squares within clusters, as a share of the total."),
    "silhouette": ("DOUBLE", "Mean silhouette width, on at most 2,000 people. NULL for one cluster."),
    "is_best": ("BOOLEAN", "This number has the widest silhouette."),
}
_BOX = {
    **_VARIABLE,
    **_PEOPLE,
    "mean": ("DOUBLE", "Mean."),
    "sd": ("DOUBLE", "Standard deviation."),
    "p05": ("DOUBLE", "5th percentile, the lower whisker."),
    "p25": ("DOUBLE", "Lower quartile."),
    "median": ("DOUBLE", "Median."),
    "p75": ("DOUBLE", "Upper quartile."),
    "p95": ("DOUBLE", "95th percentile, the upper whisker."),
}

BIOMARKER_BASELINE = Table(
    "biomarker_baseline",
    "Baseline values of everyone considered for Ahlqvist subtypes: every case of a CDM, or every row of a table. "
    "An impossible value is NULL.",
    {
        **_PERSON,
        "source": ("VARCHAR", "`cdm`, or `table` for a plain table, whose ids need not be the cohort's."),
        "source_id": ("VARCHAR", "The id as a table spells it, where ids are not whole numbers and were numbered."),
        "baseline_date": ("DATE", "Day of the last baseline measurement. NULL for a table, or with no baseline."),
        **_SEX,
        "race": ("VARCHAR", "Race, as recorded."),
        "region": ("VARCHAR", "Region, as recorded."),
        "age": ("DOUBLE", "Age at baseline, years."),
        "age_at_diagnosis": ("DOUBLE", "Age at diagnosis, years."),
        "hba1c_pct": ("DOUBLE", "HbA1c, %."),
        "bmi": ("DOUBLE", "Body mass index, kg/m2."),
        "glucose_mmol_l": ("DOUBLE", "Fasting glucose, mmol/L."),
        "insulin_pmol_l": ("DOUBLE", "Fasting insulin, pmol/L."),
        "c_peptide_nmol_l": ("DOUBLE", "Fasting C-peptide, nmol/L."),
        "homa2_b": ("DOUBLE", "HOMA2 beta-cell function, %. NULL outside HOMA2's range."),
        "homa2_ir": ("DOUBLE", "HOMA2 insulin resistance, capped. NULL outside HOMA2's range."),
        "homa2_source": ("VARCHAR", "`supplied`, or approximated from `insulin` or `c_peptide`."),
        "smoker": ("BOOLEAN", "Smokes at baseline."),
        "sbp_mmhg": ("DOUBLE", "Systolic blood pressure, mmHg."),
        "cholesterol_mmol_l": ("DOUBLE", "Total cholesterol, mmol/L."),
        "hdl_mmol_l": ("DOUBLE", "HDL cholesterol, mmol/L."),
        "creatinine_mg_dl": ("DOUBLE", "Serum creatinine, mg/dL."),
        "uacr_mg_g": ("DOUBLE", "Urine albumin to creatinine ratio, mg/g."),
        "established_cvd": ("BOOLEAN", "Ischaemic heart disease, peripheral arterial disease or stroke by baseline."),
        "on_insulin": ("BOOLEAN", "Treated with insulin at baseline."),
        "gad_positive": ("BOOLEAN", "Has GAD antibodies, and so is set aside as SAID. NULL if untested."),
        "included": ("BOOLEAN", "Has a subtype in at least one variable set."),
        "reason": ("VARCHAR", "Why the person is not included."),
        "half": ("VARCHAR", "`training` if among those that centres are fitted on, else `validation`."),
    },
)

SUPPLIED_ENDPOINT = Table(
    "supplied_endpoint",
    "Follow-up that came with a plain table, as `<endpoint>_days` and `<endpoint>_event`. Empty for a CDM.",
    {
        **_PERSON,
        "endpoint": ("VARCHAR", "The endpoint's name, in lower case."),
        "days": ("DOUBLE", "Days from baseline to the event or to censoring."),
        "event": ("BOOLEAN", "Whether follow-up ended in the event."),
    },
)

BIOMARKER_SUBTYPE = Table(
    "biomarker_subtype",
    "Each person's Ahlqvist subtype under every variable set whose values they have.",
    {
        **_PERSON,
        **_SET,
        **_SUBTYPE,
        "homa2_b": ("DOUBLE", "HOMA2 beta-cell function, %."),
        "homa2_ir": ("DOUBLE", "HOMA2 insulin resistance, capped."),
        "margin": ("DOUBLE", "1 - distance to the own centre / distance to the next. 0 is on a border."),
        "certainty": ("DOUBLE", "Share of bootstrap refits that give the same subtype. NULL with saved centres."),
    },
)

BIOMARKER_SET = Table(
    "biomarker_set",
    "Which variable sets could be clustered, and how each agrees with the full one.",
    {
        **_SET,
        "variables": ("VARCHAR", "The columns of `biomarker_baseline` that it clusters, separated by commas."),
        "is_main": ("BOOLEAN", "The fullest set that could be clustered: the one to report."),
        "verdict": ("VARCHAR", "`fitted`, `saved centres`, or why the set could not be clustered."),
        "people": ("INTEGER", "People with a subtype."),
        "compared": ("INTEGER", "People who also have a subtype under the full set."),
        "agreeing": ("INTEGER", "Those among them whose two subtypes are the same."),
        "agreement": ("DOUBLE", "agreeing / compared."),
    },
)

BIOMARKER_ATTRITION = Table(
    "biomarker_attrition",
    "From everyone considered to the people clustered, for each variable set.",
    {
        **_SET,
        "step": ("INTEGER", "Order of the step. 0 is everyone."),
        "reason": ("VARCHAR", "Why people leave at this step."),
        "people": ("INTEGER", "People left after it."),
        "excluded": ("INTEGER", "People who leave at it."),
    },
)

BIOMARKER_REJECTED = Table(
    "biomarker_rejected",
    "Baseline values that were not used.",
    {**_VARIABLE, "reason": ("VARCHAR", "Why not."), **_PEOPLE},
)

BIOMARKER_CENTRE = Table(
    "biomarker_centre",
    "Cluster centres and the scaling that goes with them. Also saved as `biomarker_centres.csv`, for reuse.",
    {
        **_STRATUM,
        **_SUBTYPE,
        **_VARIABLE,
        "centre": ("DOUBLE", "The centre, in standard deviations from the mean."),
        "mean": ("DOUBLE", "Mean among the people of this sex and hormone that the centres were fitted on."),
        "sd": ("DOUBLE", "Their standard deviation."),
        "andis": ("DOUBLE", "The ANDIS centre that gave the name. Insulin takes that of HOMA2-IR."),
        "people": ("INTEGER", "People of this sex and hormone that the centres were fitted on."),
    },
)

BIOMARKER_FLOW = Table(
    "biomarker_flow",
    "How people move between subtypes from the full variable set to a reduced one (Aoki, Fig 4).",
    {**_SET, "full_subtype": ("VARCHAR", "Subtype under the full set."), **_SUBTYPE, **_PEOPLE},
)

BIOMARKER_SUMMARY = Table(
    "biomarker_summary",
    "Box statistics of each variable by subtype and sex (Aoki, Fig 2).",
    {**_SET, **_SEX_OR_ALL, **_SUBTYPE, **_BOX},
)

BIOMARKER_ELLIPSE = Table(
    "biomarker_ellipse",
    "Each subtype as a bivariate log-normal, for two-dimensional densities that show no person (Aoki, Fig 5).",
    {
        **_SET,
        **_SEX_OR_ALL,
        **_SUBTYPE,
        **_PAIR,
        **_PEOPLE,
        "log_mean_x": ("DOUBLE", "Mean of ln x."),
        "log_mean_y": ("DOUBLE", "Mean of ln y."),
        "log_sd_x": ("DOUBLE", "Standard deviation of ln x."),
        "log_sd_y": ("DOUBLE", "Standard deviation of ln y."),
        "log_correlation": ("DOUBLE", "Correlation of ln x and ln y."),
    },
)

BIOMARKER_CRITERION = Table(
    "biomarker_criterion",
    "Aoki's four criteria: whether each subtype has the highest or lowest medians that define it.",
    {
        **_SET,
        **_SEX_OR_ALL,
        **_SUBTYPE,
        "criterion": ("VARCHAR", "What the subtype must show."),
        "verdict": ("VARCHAR", "`reproduced`, `not reproduced`, or `not assessable` where a variable is lacking."),
        **_PEOPLE,
    },
)

BIOMARKER_SHARE = Table(
    "biomarker_share",
    "Distribution of the subtypes overall and by half, sex, race and region (Aoki, Fig 6).",
    {
        **_SET,
        "grouping": ("VARCHAR", "`all`, `half`, `sex`, `race` or `region`."),
        "level": ("VARCHAR", "The group; `unknown` where it is not recorded."),
        **_SUBTYPE,
        **_PEOPLE,
        "share": ("DOUBLE", "Share of the group with this subtype."),
    },
)

BIOMARKER_CORRELATION = Table(
    "biomarker_correlation",
    "Correlations between the variables among the people of the main set, by sex.",
    {
        **_SEX_OR_ALL,
        **_PAIR,
        **_PEOPLE,
        "correlation": ("DOUBLE", "Pearson correlation."),
        "log_correlation": ("DOUBLE", "Pearson correlation of the logarithms, as `simulate` takes it."),
    },
)

BIOMARKER_QUANTILE = Table(
    "biomarker_quantile",
    "Q-Q check of each variable against a log-normal, among the people of the main set (Aoki, S1 Fig).",
    {
        **_VARIABLE,
        "probability": ("DOUBLE", "The quantile's probability."),
        "observed": ("DOUBLE", "Quantile of the variable's logarithm."),
        "expected": ("DOUBLE", "Quantile of the normal with the same mean and standard deviation."),
        "straightness": ("DOUBLE", "Correlation of observed and expected for this variable. 1 is log-normal."),
        **_PEOPLE,
    },
)

BIOMARKER_ELBOW = Table(
    "biomarker_elbow",
    "Elbow and silhouette curves of the main set (Aoki, S4 Fig).",
    {**_STRATUM, **_CURVE, **_PEOPLE},
)

BIOMARKER_STABILITY = Table(
    "biomarker_stability",
    "Bootstrap stability of each cluster, among the people that the centres were fitted on.",
    {
        **_STRATUM,
        **_SUBTYPE,
        "jaccard": ("DOUBLE", "Mean Jaccard index with the most similar cluster of each refit."),
        "verdict": ("VARCHAR", "`stable` from 0.75, `dissolved` up to 0.5, else `uncertain`."),
        **_PEOPLE,
    },
)

BIOMARKER_STRUCTURE = Table(
    "biomarker_structure",
    "Whether the four clusters of the main set are more distinct than those of data with no groups in it.",
    {
        **_STRATUM,
        "null_model": ("VARCHAR", "`log-normal` (Aoki's), or `copula`, which also keeps each variable's own shape."),
        "unexplained": ("DOUBLE", "Sum of squares within the four clusters, as a share of the total."),
        "null_mean": ("DOUBLE", "Its mean over the null data sets."),
        "null_lower": ("DOUBLE", "Its 2.5th percentile over them."),
        "null_upper": ("DOUBLE", "Its 97.5th percentile over them."),
        "p_value": ("DOUBLE", "One-sided Monte Carlo p-value."),
        "verdict": (
            "VARCHAR",
            "`tighter than the null` at p of 0.05 or less, else `like the null`; `not tested enough` below 19 nulls.",
        ),
        **_PEOPLE,
    },
)

_DATA_SET = {"data_set": ("VARCHAR", "`1` to `4` as in Aoki et al., or `custom`.")}

VIRTUAL_PARAMETER = Table(
    "virtual_parameter",
    "The log-normal that each virtual data set is drawn from: a row for each pair of variables.",
    {
        **_DATA_SET,
        **_VARIABLE,
        "mean": ("DOUBLE", "The variable's mean."),
        "sd": ("DOUBLE", "Its standard deviation."),
        "other": ("VARCHAR", "The other variable."),
        "log_correlation": ("DOUBLE", "Correlation of their logarithms."),
    },
)

VIRTUAL_RUN = Table(
    "virtual_run",
    "Whether each draw of each virtual data set reproduces each subtype.",
    {
        **_DATA_SET,
        "draw": ("INTEGER", "The draw, from 1. Each has its own seed."),
        **_SUBTYPE,
        "reproduced": ("BOOLEAN", "Whether the subtype meets Aoki's criterion."),
        "lead_sd": ("DOUBLE", "How far its median is ahead of the runner-up's, in SDs. Above 0 meets the criterion."),
        "reproduced_by_one_start": ("BOOLEAN", "The same from a single start of k-means, which is R's default."),
        "patients": ("INTEGER", "Virtual patients in the cluster."),
        "is_shown": ("BOOLEAN", "The first draw with the commonest result, which the other tables describe."),
    },
)

VIRTUAL_REPRODUCTION = Table(
    "virtual_reproduction",
    "How often each virtual data set reproduces each subtype over seeds.",
    {
        **_DATA_SET,
        **_SUBTYPE,
        "draws": ("INTEGER", "Draws made."),
        "reproduced": ("INTEGER", "Draws in which the subtype meets Aoki's criterion."),
        "frequency": ("DOUBLE", "reproduced / draws."),
        "one_start_frequency": ("DOUBLE", "The same from a single start of k-means, which is R's default."),
        "verdict": ("VARCHAR", "`reproduced` if in more than half of the draws, else `not reproduced`."),
        "clear_frequency": ("DOUBLE", "Share of draws in which it leads the runner-up by 0.25 SD or more."),
        "is_narrow": ("BOOLEAN", "`reproduced`, but by such a lead in only half of the draws or fewer."),
        "paper": ("VARCHAR", "What Aoki et al. found. NULL for a custom data set."),
    },
)

VIRTUAL_SUMMARY = Table(
    "virtual_summary",
    "Box statistics of the virtual patients by subtype, in the draw shown (Aoki, Fig 7).",
    {**_DATA_SET, **_SUBTYPE, **_BOX},
)

VIRTUAL_ELBOW = Table(
    "virtual_elbow",
    "Elbow and silhouette curves of the patients in `virtual_patient` (Aoki, S4 Fig).",
    {**_DATA_SET, **_CURVE},
)

VIRTUAL_PATIENT = Table(
    "virtual_patient",
    "The first 5,000 virtual patients of the draw shown, for density plots (Aoki, Fig 8). None is a real person.",
    {
        **_DATA_SET,
        **_SUBTYPE,
        **{
            name: BIOMARKER_BASELINE.columns[name]
            for name in (*VARIABLE_SETS[FULL_SET], "glucose_mmol_l", "insulin_pmol_l")
        },
    },
)
