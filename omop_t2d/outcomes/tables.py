"""The tables of the outcomes stage. Intervals are 95%."""

from omop_t2d.store import Table

_ENDPOINT = {"endpoint": ("VARCHAR", "`mace`, `egfr_decline`, `new_drug_class`, `death`, or one from a plain table.")}
_ORIGIN = {
    "origin": (
        "VARCHAR",
        "Where follow-up starts: `diagnosis` (qualified as a case, and enrolled) or `baseline` (and had the labs).",
    )
}
_GROUPING = {
    "grouping": (
        "VARCHAR",
        "`ahlqvist` or a reduced variable set, `hypergraph`, `score`, `score2_diabetes`, `kdigo`, `hba1c_quartile`, "
        "`age_sex`, or a variable set's inputs left continuous, such as `ahlqvist_continuous`.",
    )
}
_COUNTS = {"people": ("INTEGER", "People followed."), "events": ("INTEGER", "Those of them who had the event.")}
_INTERVAL = {
    "lower": ("DOUBLE", "Lower end of the 95% interval."),
    "upper": ("DOUBLE", "Upper end of the 95% interval."),
}
_POSITION = {"position": ("INTEGER", "The level's place in its grouping, from 1: the order in which to show it.")}

FOLLOW_UP = Table(
    "follow_up",
    "Each person's time to each endpoint. People with no time at risk for an endpoint have no row for it.",
    {
        "person_id": ("BIGINT", "The person."),
        **_ENDPOINT,
        **_ORIGIN,
        "start_date": ("DATE", "The day on which follow-up starts; NULL for a plain table."),
        "days": ("DOUBLE", "Days from the start to the event or to censoring."),
        "event": ("BOOLEAN", "Whether follow-up ended with the event."),
    },
)

RISK_SCORE = Table(
    "risk_score",
    "Ordinary risk scores at baseline. A score is NULL where an input is missing or the person is outside its ages.",
    {
        "person_id": ("BIGINT", "The person."),
        "score_risk": ("DOUBLE", "SCORE: ten-year risk of fatal cardiovascular disease, from 0 to 1."),
        "score": ("VARCHAR", "Its band."),
        "score2_diabetes_risk": ("DOUBLE", "SCORE2-Diabetes: ten-year cardiovascular risk, from 0 to 1; ages 40-69."),
        "score2_diabetes": ("VARCHAR", "Its band."),
        "egfr": ("DOUBLE", "eGFR by CKD-EPI 2021, mL/min/1.73 m2."),
        "kdigo": ("VARCHAR", "KDIGO colour: `green`, `yellow`, `orange` or `red`."),
        "hba1c_quartile": ("VARCHAR", "Quartile of HbA1c, `Q1` (lowest) to `Q4`."),
    },
)

ENDPOINT_SUMMARY = Table(
    "endpoint_summary",
    "How much follow-up each endpoint has, and whether it could be analysed.",
    {
        **_ENDPOINT,
        **_ORIGIN,
        **_COUNTS,
        "not_followed": ("INTEGER", "People left out: no time at risk, or no baseline value to compare with."),
        "person_years": ("DOUBLE", "Years at risk, summed."),
        "status": ("VARCHAR", "`analysed`, `too few events` or `no follow-up`."),
        "note": ("VARCHAR", "What the data lacks for this endpoint, such as causes of death; otherwise NULL."),
    },
)

HAZARD_RATIO = Table(
    "hazard_ratio",
    "Cox models of each endpoint on each grouping alone, with Efron's method for ties: the forest plots.",
    {
        **_ENDPOINT,
        **_GROUPING,
        **_ORIGIN,
        "level": ("VARCHAR", "A level of the grouping, the reference included, or a continuous input."),
        **_POSITION,
        "reference": ("VARCHAR", "The level with a hazard ratio of 1; for an input, `per SD` or `not male`."),
        "hazard_ratio": ("DOUBLE", "The hazard ratio; NULL unless `status` is `estimated` or `reference`."),
        **_INTERVAL,
        "p_value": ("DOUBLE", "Wald test of a ratio of 1."),
        "people": ("INTEGER", "People at this level; for a continuous input, all in the model."),
        "events": _COUNTS["events"],
        "status": (
            "VARCHAR",
            "`estimated`, `reference`, `empty level`, `no events`, `too few events`, `no variation` or "
            "`did not converge`.",
        ),
    },
)

PROPORTIONAL_HAZARDS = Table(
    "proportional_hazards",
    "Grambsch and Therneau's test that the ratios of a model of `hazard_ratio` are constant over time, where it has"
    " enough event days to tell.",
    {
        **_ENDPOINT,
        **_GROUPING,
        **_COUNTS,
        "chi_square": ("DOUBLE", "Score test of a trend in all coefficients with the rank of time."),
        "degrees_of_freedom": ("INTEGER", "Coefficients tested."),
        "p_value": ("DOUBLE", "The test's p-value."),
        "verdict": (
            "VARCHAR",
            "`doubtful` if p is under 0.05 (the ratios are then averages over time), else `no sign of change`.",
        ),
    },
)

SURVIVAL_CURVE = Table(
    "survival_curve",
    "Kaplan-Meier curves of the people of `hazard_ratio`, read off at up to 100 evenly spaced days.",
    {
        **_ENDPOINT,
        **_GROUPING,
        "level": ("VARCHAR", "A level of the grouping."),
        **_POSITION,
        "days": ("INTEGER", "Days since the start of follow-up."),
        "survival": ("DOUBLE", "The share still free of the event."),
        **_INTERVAL,
        "at_risk": ("INTEGER", "People followed for at least this long."),
        "events": ("INTEGER", "Events since the row before, up to and including this day."),
    },
)

CONCORDANCE = Table(
    "concordance",
    "Harrell's C of each model of `hazard_ratio`. Groupings can cover different people: to compare two, use "
    "`concordance_difference`.",
    {
        **_ENDPOINT,
        **_GROUPING,
        **_ORIGIN,
        "method": ("VARCHAR", "How `value` was found: `cross-validated` or `in sample`."),
        "value": ("DOUBLE", "The concordance: 0.5 is chance."),
        **_INTERVAL,
        "in_sample": ("DOUBLE", "The concordance on the people to whom the model was fitted."),
        **_COUNTS,
        "status": ("VARCHAR", "`estimated`, `no data`, `too few events`, `no variation` or `did not converge`."),
    },
)

CONCORDANCE_DIFFERENCE = Table(
    "concordance_difference",
    "Whether subtypes beat, or add to, an ordinary score. A row compares two models on all the people who have both.",
    {
        **_ENDPOINT,
        "grouping": ("VARCHAR", "The subtypes: `ahlqvist` or a reduced variable set, or `hypergraph`."),
        "comparator": ("VARCHAR", "The grouping that they are compared with."),
        "comparison": (
            "VARCHAR",
            "`head to head`: each alone. `added`: age, sex and the comparator, with the subtype and without it.",
        ),
        "headline": (
            "BOOLEAN",
            "The row that answers the question: against the endpoint's ordinary score or, where that gives no "
            "result, against age and sex.",
        ),
        **_ORIGIN,
        "method": ("VARCHAR", "`cross-validated` or `in sample`."),
        "value": ("DOUBLE", "Concordance of the model with the subtype."),
        "comparator_value": ("DOUBLE", "Concordance of the model without it."),
        "difference": ("DOUBLE", "The first less the second."),
        **_INTERVAL,
        "p_value": ("DOUBLE", "For `added`: the likelihood-ratio test of the subtype, in sample."),
        **_COUNTS,
        "verdict": (
            "VARCHAR",
            "By the interval: `better`, `worse` or `no clear difference`; `adds` or `no clear gain`. Or why there is "
            "none: `no data`, `too few events`, `no variation`, `did not converge`.",
        ),
    },
)

SUBTYPE_OVERLAP = Table(
    "subtype_overlap",
    "Hypergraph subtypes against Ahlqvist subtypes, among the people who have both.",
    {
        "variable_set": ("VARCHAR", "The variables behind the Ahlqvist subtypes."),
        "hypergraph_subtype": ("VARCHAR", "The hypergraph subtype."),
        "ahlqvist_subtype": ("VARCHAR", "The Ahlqvist subtype."),
        "people": ("INTEGER", "People with both."),
        "share": ("DOUBLE", "Their share of the hypergraph subtype."),
        "enrichment": ("DOUBLE", "Their number over that expected if the two were unrelated."),
    },
)

SUBTYPE_OVERLAP_SUMMARY = Table(
    "subtype_overlap_summary",
    "How far hypergraph and Ahlqvist subtypes are the same thing.",
    {
        "variable_set": ("VARCHAR", "The variables behind the Ahlqvist subtypes."),
        "people": ("INTEGER", "People with both subtypes."),
        "adjusted_rand": ("DOUBLE", "Adjusted Rand index: 0 by chance, 1 for the same groups."),
        "cramers_v": ("DOUBLE", "Cramer's V."),
        "p_value": ("DOUBLE", "Permutation test of independence."),
        "verdict": (
            "VARCHAR",
            "`no clear relation` (p is 0.05 or more), `related`, `much the same` (adjusted Rand of 0.5 or more), or "
            "`no variation`.",
        ),
    },
)
