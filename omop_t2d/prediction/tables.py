"""The tables that only `predict` writes."""

from omop_t2d.evaluation.tables import PREDICTION
from omop_t2d.store import Table

SCORED_PERSON = Table(
    "scored_person",
    "Everyone whom predict scored, and on what. Someone with no health record is not scored.",
    {
        "person_id": ("BIGINT", "The person."),
        "status": ("VARCHAR", "case, control_pool or excluded."),
        "as_of_date": ("DATE", "A case's index date, or anyone else's last care day."),
        "codes": ("INTEGER", "Codes in the feature window."),
        "known_codes": ("INTEGER", "Those among them that the model knows. With none, the score says nothing."),
    },
)
MODEL_COVERAGE = Table(
    "model_coverage",
    "How much of the extract the saved model knew.",
    {
        "model_codes": ("INTEGER", "Codes in the model's vocabulary."),
        "extract_codes": ("INTEGER", "Distinct codes in the scored people's windows."),
        "known_codes": ("INTEGER", "Codes in both."),
        "known_share": ("DOUBLE", "Share of the people's codes that the model knows, counting each person's."),
        "model_snps": ("INTEGER", "SNPs in the model."),
        "known_snps": ("INTEGER", "Those that were called in the genotypes given."),
        "is_training_extract": ("BOOLEAN", "Its cases are the very ones that trained the model."),
    },
)
MATCHED_PREDICTION = Table(
    "matched_prediction",
    "The predictions behind the external performance: the extract's own matched study, each as of their index date.",
    PREDICTION.columns,
)
