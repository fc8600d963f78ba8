"""Tables of predictions and of how good they are."""

from omop_t2d.store import Table

HYPERGRAPH = "hypergraph"
RECORD_LENGTH = "record_length"

_MODEL = {
    "model": ("VARCHAR", "hypergraph, lr, svm, rf, xgb, mlp, or record_length, which sees no code."),
    "modality": ("VARCHAR", "ehr, gene or ehr+gene."),
}
_REPEAT = {"repeat": ("INTEGER", "Which of the differently seeded fits, from 0.")}
_METRIC = {"metric": ("VARCHAR", "accuracy, auroc, aupr, f1, f1_macro or brier. Accuracy and F1 cut at 0.5.")}
_INTERVAL = {
    "lower": ("DOUBLE", "Lower end of the 95% interval, from resampling whole matched sets."),
    "upper": ("DOUBLE", "Upper end of that interval."),
}
_COUNTS = {"people": ("BIGINT", "Test people counted."), "cases": ("BIGINT", "Cases among them.")}

PREDICTION = Table(
    "prediction",
    "Each person's probability of being a case. It comes from a matched sample, so it is not an absolute risk.",
    {
        "person_id": ("BIGINT", "The person."),
        **_MODEL,
        **_REPEAT,
        "probability": ("DOUBLE", "Probability of being a case, at the study's ratio of cases to controls."),
    },
    shared=True,
)
MODEL_METRIC = Table(
    "model_metric",
    "Performance of each fit on the test split; after predict, on the whole matched study of another extract.",
    {**_MODEL, **_REPEAT, **_METRIC, "value": ("DOUBLE", "The metric."), **_INTERVAL},
    shared=True,
)
MODEL_SUMMARY = Table(
    "model_summary",
    "Zhang's Table 1: performance on the test split, averaged over repeats.",
    {
        **_MODEL,
        **_METRIC,
        "value": ("DOUBLE", "Mean over repeats."),
        **_INTERVAL,
        "sd": ("DOUBLE", "Standard deviation over repeats; NULL with one."),
        "repeats": ("INTEGER", "Fits averaged."),
        **_COUNTS,
    },
    shared=True,
)
MODEL_CURVE = Table(
    "model_curve",
    "ROC and precision-recall curves of the first repeat on the test split, on a fixed grid.",
    {
        **_MODEL,
        "curve": ("VARCHAR", "roc or precision_recall."),
        "x": ("DOUBLE", "False positive rate, or recall."),
        "y": ("DOUBLE", "True positive rate, or precision."),
    },
    shared=True,
)
MODEL_CALIBRATION = Table(
    "model_calibration",
    "Predicted against observed share of cases on the test split, by tenth of the first repeat's probability.",
    {
        **_MODEL,
        "bin": ("INTEGER", "1 holds the lowest probabilities."),
        "predicted": ("DOUBLE", "Mean probability."),
        "observed": ("DOUBLE", "Share who are cases."),
        **_COUNTS,
    },
    shared=True,
)
MODEL_DIFFERENCE = Table(
    "model_difference",
    "The hypergraph against each other model on the same test people and the same resamples.",
    {
        **_MODEL,
        **_METRIC,
        "difference": ("DOUBLE", "The hypergraph's metric minus this model's, each averaged over repeats."),
        **_INTERVAL,
    },
)
MODEL_SUBGROUP = Table(
    "model_subgroup",
    "Test AUROC within groups of people, averaged over repeats.",
    {
        **_MODEL,
        "characteristic": ("VARCHAR", "sex, age or ancestry."),
        "level": ("VARCHAR", "The group."),
        "auroc": ("DOUBLE", "NULL where the group lacks cases or controls."),
        **_INTERVAL,
        **_COUNTS,
    },
)
BASELINE_TUNING = Table(
    "baseline_tuning",
    "Every grid point tried for each baseline, scored on the validation split.",
    {
        **_MODEL,
        "parameters": ("VARCHAR", "The grid point, as JSON."),
        "validation_auroc": ("DOUBLE", "AUROC on the validation split."),
        "chosen": ("BOOLEAN", "Whether this point made the predictions."),
    },
)
