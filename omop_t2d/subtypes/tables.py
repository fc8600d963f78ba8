"""The tables that describe and test the subtypes."""

from omop_t2d.store import Table

_PERSON = ("BIGINT", "The case.")
_SUBTYPE = ("INTEGER", "The subtype, numbered from 1 by falling size.")
_BASIS = ("VARCHAR", "What formed the subtypes: `ehr` (codes alone) or `ehr+gene`.")
_SCORE_CLUSTER = ("VARCHAR", "The panel's cluster of SNPs, or the total.")
_COVERAGE = {
    "coverage": ("DOUBLE", "Share of the cluster's SNPs that the score rests on."),
    "low_coverage": ("BOOLEAN", "Those are too few for the score to stand for the published one."),
}
_MAP = {
    "x": ("DOUBLE", "First coordinate on a two-dimensional map, in no unit."),
    "y": ("DOUBLE", "Second coordinate on the map."),
}
_NODE_CLUSTER = {
    "cluster": (
        "INTEGER",
        "Under `contrast`, the subtype that it marks, or 0 for none. Under `embedding`, a cluster numbered by size, "
        "with no tie to the subtype of that number.",
    ),
    "probability": ("DOUBLE", "Probability of belonging to that cluster."),
}
_DISTINCT = ("BOOLEAN", "Every subtype has codes of its own, and no two are halves of one.")
_SEPARATION = {
    "separation": (
        "DOUBLE",
        "How far the subtypes' codes exclude one another in cases who did not help to pick those codes, in standard "
        "errors. About 0 or below where cases differ only by degree.",
    ),
    "separation_needed": ("DOUBLE", "The separation that counts as better than the null."),
}

SUBTYPE = Table(
    "subtype",
    "The subtype of every eligible case that has a feature. Where there are no subtypes, everyone is in subtype 1.",
    {
        "person_id": _PERSON,
        "subtype": _SUBTYPE,
        "probability": ("DOUBLE", "Probability of belonging to that subtype."),
        "matched": ("BOOLEAN", "In the matched study. The others were placed by the frozen model."),
    },
)

SUBTYPE_MEMBERSHIP = Table(
    "subtype_membership",
    "Each case's probability of belonging to each subtype.",
    {"person_id": _PERSON, "subtype": _SUBTYPE, "probability": ("DOUBLE", "Sums to 1 over a case's rows.")},
)

SUBTYPE_SUMMARY = Table(
    "subtype_summary",
    "Each subtype's size.",
    {
        "subtype": _SUBTYPE,
        "people": ("BIGINT", "Cases in the subtype."),
        "share": ("DOUBLE", "Their share of all cases with a subtype."),
        "mean_probability": ("DOUBLE", "Their mean probability of belonging to it."),
    },
)

SUBTYPE_VERDICT = Table(
    "subtype_verdict",
    "Whether the subtypes can be believed. One row.",
    {
        "method": ("VARCHAR", "`contrast` or `embedding`."),
        "basis": _BASIS,
        "automatic": ("BOOLEAN", "The number of subtypes was chosen from the data."),
        "subtypes": ("INTEGER", "The number of subtypes; 1 if there are none."),
        "supported_subtypes": ("INTEGER", "The number that `auto` chooses, by `contrast`; 1 for none."),
        "people": ("BIGINT", "Cases with a subtype."),
        "largest_share": ("DOUBLE", "Their share in the largest subtype."),
        "smallest_share": ("DOUBLE", "Their share in the smallest."),
        "seed_ari": ("DOUBLE", "Mean adjusted Rand index against refits with other seeds."),
        "resample_ari": ("DOUBLE", "Mean adjusted Rand index against refits on resampled people."),
        **_SEPARATION,
        "collapsed": ("BOOLEAN", "One subtype holds nearly everyone, or one holds nearly nobody."),
        "unstable": ("BOOLEAN", "Some subtype does not come back in the refits."),
        "all_distinct": _DISTINCT,
        "ancestry_association": ("DOUBLE", "Cramér's V between subtype and ancestry label: 0 for none, 1 at most."),
        "no_better_than_null": ("BOOLEAN", "Cases that have no subtypes could be divided as well."),
        "verdict": (
            "VARCHAR",
            "The first that applies of `too few people`, `no subtypes`, `collapsed`, `no better than null`, "
            "`unstable`, `not all distinct` and `stable`.",
        ),
    },
)

SUBTYPE_STABILITY = Table(
    "subtype_stability",
    "How well each subtype comes back when the clustering is repeated.",
    {
        "subtype": _SUBTYPE,
        "perturbation": ("VARCHAR", "`seed` or `resample`."),
        "runs": ("INTEGER", "Refits."),
        "people": ("BIGINT", "Cases of the subtype that were compared."),
        "jaccard": ("DOUBLE", "Mean Jaccard overlap with its match in a refit."),
        "lowest_jaccard": ("DOUBLE", "The overlap in the worst refit."),
        "verdict": ("VARCHAR", "`stable` or `unstable`."),
    },
)

SUBTYPE_CHOICE = Table(
    "subtype_choice",
    "The evidence for each number of subtypes by `contrast`, on codes alone. `auto` takes the largest supported.",
    {
        "subtypes": ("INTEGER", "The number tried."),
        "people": ("BIGINT", "Cases used."),
        **_SEPARATION,
        "all_distinct": _DISTINCT,
        "supported": ("BOOLEAN", "They are all distinct, and better than the null."),
        "chosen": ("BOOLEAN", "This number was taken."),
    },
)

SUBTYPE_CODE = Table(
    "subtype_code",
    "Each subtype's most enriched codes (Zhang's Table 3). The codes formed the subtypes, so there is no p-value.",
    {
        "subtype": _SUBTYPE,
        "rank": ("INTEGER", "1 for the code that most sets the subtype apart from other cases."),
        "concept_id": ("BIGINT", "The code."),
        "concept_name": ("VARCHAR", "Its name, if known."),
        "people": ("BIGINT", "Cases in the subtype."),
        "people_with_code": ("BIGINT", "Those of them with the code."),
        "prevalence": ("DOUBLE", "Their share."),
        "other_cases": ("BIGINT", "Cases in the other subtypes."),
        "other_cases_with_code": ("BIGINT", "Those of them with the code."),
        "other_prevalence": ("DOUBLE", "Their share."),
        "controls": ("BIGINT", "Matched controls."),
        "controls_with_code": ("BIGINT", "Those of them with the code."),
        "control_prevalence": ("DOUBLE", "Their share."),
        "odds_ratio": ("DOUBLE", "Odds of the code against other cases, with a half added to each count."),
        "standardized_difference": ("DOUBLE", "Difference in prevalence from other cases, in pooled SDs."),
    },
)

SUBTYPE_PROFILE = Table(
    "subtype_profile",
    "Demographics, covariates and record size by subtype.",
    {
        "subtype": _SUBTYPE,
        "characteristic": ("VARCHAR", "A column of `person_profile`."),
        "level": ("VARCHAR", "The category, or NULL for a number."),
        "people": ("BIGINT", "Cases in the category; for a number, cases with a value."),
        "share": ("DOUBLE", "Their share of the subtype."),
        "mean": ("DOUBLE", "Mean of a number."),
        "sd": ("DOUBLE", "Its standard deviation."),
    },
)

SUBTYPE_ANCESTRY = Table(
    "subtype_ancestry",
    "Each subtype's make-up by genetic ancestry. Empty without ancestry labels.",
    {
        "subtype": _SUBTYPE,
        "ancestry": ("VARCHAR", "The ancestry label, or `unknown`."),
        "people": ("BIGINT", "Cases of the subtype with that label."),
        "share": ("DOUBLE", "Their share of the subtype."),
    },
)

CODE_CLUSTER = Table(
    "code_cluster",
    "Clusters of codes, learned together with the subtypes. Empty where there are no subtypes.",
    {
        "concept_id": ("BIGINT", "The code."),
        "concept_name": ("VARCHAR", "Its name, if known."),
        **_NODE_CLUSTER,
        "people": ("BIGINT", "Study members with the code."),
        **_MAP,
    },
)

SNP_CLUSTER = Table(
    "snp_cluster",
    "Clusters of SNPs, learned together with the subtypes. Empty where SNPs did not help to form them.",
    {
        "rsid": ("VARCHAR", "The SNP."),
        "panel_cluster": ("VARCHAR", "Its cluster in the panel."),
        **_NODE_CLUSTER,
        "people": ("BIGINT", "Study members with a call."),
        **_MAP,
    },
)

SUBTYPE_GENETIC_SCORE = Table(
    "subtype_genetic_score",
    "Mean standardised genetic score of each subtype in each cluster of the panel (Zhang's Table 2).",
    {
        "basis": _BASIS,
        "subtype": ("INTEGER", "The subtype. One from codes alone takes the number of the reported one most like it."),
        "cluster": _SCORE_CLUSTER,
        "people": ("BIGINT", "Cases of the subtype with a score."),
        "mean": ("DOUBLE", "Their mean score, in SDs."),
        "lower": ("DOUBLE", "Lower end of its 95% interval."),
        "upper": ("DOUBLE", "Upper end."),
        "adjusted": ("BOOLEAN", "The scores are adjusted for ancestry."),
        "descriptive": ("BOOLEAN", "The SNPs helped to form the subtypes, so a difference validates nothing."),
        **_COVERAGE,
    },
)

SUBTYPE_GENETIC_TEST = Table(
    "subtype_genetic_test",
    "Whether genetic scores differ between subtypes formed from codes alone, which never saw a SNP.",
    {
        "cluster": _SCORE_CLUSTER,
        "people": ("BIGINT", "Cases with a score."),
        "variance_explained": ("DOUBLE", "Share of the score's variance that lies between subtypes."),
        "p_value": ("DOUBLE", "Of a one-way analysis of variance."),
        "p_holm": ("DOUBLE", "The same after Holm's correction over this table's rows."),
        "adjusted": ("BOOLEAN", "The scores are adjusted for ancestry."),
        **_COVERAGE,
        "verdict": ("VARCHAR", "`differs` if `p_holm` is under 0.05, else `no evidence`; or `too few people`."),
    },
)

SUBTYPE_REPLICATION = Table(
    "subtype_replication",
    "Each saved subtype in the cases of another extract.",
    {
        "subtype": ("INTEGER", "The subtype, as numbered in the saved model."),
        "people": ("BIGINT", "Cases here whom the saved model puts in it."),
        "share": ("DOUBLE", "Their share of the cases here."),
        "saved_share": ("DOUBLE", "Its share where the model was made."),
        "jaccard": ("DOUBLE", "Overlap with its match among subtypes learned afresh from this extract's codes."),
        "verdict": ("VARCHAR", "`replicated`, `not replicated`, or why there was no test."),
    },
)

SUBTYPE_REPLICATION_VERDICT = Table(
    "subtype_replication_verdict",
    "Whether the saved subtypes as a whole replicate in another extract. One row.",
    {
        "subtypes": ("INTEGER", "The number of saved subtypes."),
        "people": ("BIGINT", "Cases here who have a code that the model knows."),
        "controls": ("BIGINT", "Controls here who have one."),
        "ari": ("DOUBLE", "Adjusted Rand index between the saved model's subtypes and those learned afresh."),
        **_SEPARATION,
        "verdict": (
            "VARCHAR",
            "`replicated`, `partly replicated`, `not replicated`, `no subtypes` (none were saved) or `too few people`.",
        ),
    },
)
