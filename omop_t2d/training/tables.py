"""The tables that say how the risk model was trained and what drives it."""

from omop_t2d.store import Table

_MODALITY = ("VARCHAR", "The model's inputs: `ehr`, `gene` or `ehr+gene`.")
_FEATURE = {
    "kind": ("VARCHAR", "`code` or `snp`."),
    "concept_id": ("BIGINT", "The code; NULL for a SNP."),
    "rsid": ("VARCHAR", "The SNP; NULL for a code."),
}

TRAINING_RUN = Table(
    "training_run",
    "Each fit of the hypergraph model.",
    {
        "modality": _MODALITY,
        "repeat": ("INTEGER", "The repeat, as in `prediction`."),
        "people": ("BIGINT", "Training people."),
        "codes": ("INTEGER", "Codes among the inputs."),
        "snps": ("INTEGER", "SNPs among the inputs."),
        "epochs": ("INTEGER", "Epochs run."),
        "saved": ("BOOLEAN", "This fit is in the saved model. That of the fullest modality gave the drivers."),
    },
)

DRIVER = Table(
    "driver",
    "How much each code and SNP moves the saved model's prediction. An association, not a cause.",
    {
        "rank": ("INTEGER", "1 for the most important."),
        **_FEATURE,
        "name": ("VARCHAR", "The code's name, if known, or the SNP's cluster in the panel."),
        "people": ("BIGINT", "Study members with the code, or with a call of the SNP."),
        "effect": ("DOUBLE", "Mean change in log odds from having the code, or from one more risk allele."),
        "importance": ("DOUBLE", "Mean absolute contribution to the log odds, over all study members."),
    },
)

PERSON_DRIVER = Table(
    "person_driver",
    "The codes and SNPs that most move each study member's prediction.",
    {
        "person_id": ("BIGINT", "The person."),
        "rank": ("INTEGER", "1 for the largest contribution, up or down."),
        **_FEATURE,
        "contribution": ("DOUBLE", "Its contribution to the person's log odds."),
    },
)
