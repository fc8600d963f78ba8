"""Tables of the genotypes stage."""

from omop_t2d.store import Table

TOTAL = "total"
"""The `cluster` of the score over all SNPs."""
GIVEN, ESTIMATED, UNADJUSTED = "given components", "estimated components", "unadjusted"
"""The values of `genotype_summary.adjustment`."""

_PERSON = {
    "person_id": ("BIGINT", "The person. With no cohort, samples whose ids are not numbers are numbered -1, -2, ..."),
    "sample_id": ("VARCHAR", "The id in the genotype files."),
}
_CLUSTER = ("VARCHAR", "The cluster as spelled in the panel, or `total` for all SNPs.")
_LOW_COVERAGE = ("BOOLEAN", "Whether the score rests on too few of its panel SNPs to stand for the published one.")

GENOTYPE = Table(
    "genotype",
    "Each person's calls at the usable panel SNPs.",
    {
        **_PERSON,
        "call_rate": ("DOUBLE", "Share of the usable SNPs with a call."),
        "risk_alleles": ("TINYINT[]", "Copies of the risk allele, -1 if missing. Index it by `panel_snp.snp_index`."),
    },
)

PANEL_SNP = Table(
    "panel_snp",
    "Every SNP of the panel, and what became of it.",
    {
        "rsid": ("VARCHAR", "The SNP's name in the panel."),
        "chrom": ("VARCHAR", "Chromosome, without `chr`."),
        "pos_grch37": ("BIGINT", "Position in GRCh37, if the panel gives it."),
        "pos_grch38": ("BIGINT", "Position in GRCh38, if the panel gives it."),
        "position": ("BIGINT", "Position, from a panel that does not state its build."),
        "risk_allele": ("VARCHAR", "The allele that is counted."),
        "other_allele": ("VARCHAR", "The other allele, if the panel gives it."),
        "beta": ("DOUBLE", "Weight of one risk allele: the log odds ratio."),
        "cluster": ("VARCHAR", "The SNP's cluster. NULL if it counts only towards the total."),
        "locus": ("VARCHAR", "Name of the locus."),
        "fate": (
            "VARCHAR",
            "`matched` (used), `absent`, `allele mismatch`, `opposite strand`, `duplicate` (found more than once, "
            "with calls that disagree), `poorly called`, or `multiallelic` where such sites are not used.",
        ),
        "snp_index": ("INTEGER", "Place in `genotype.risk_alleles`, from 1. NULL unless matched."),
        "palindromic": ("BOOLEAN", "A/T or C/G: the strand cannot be checked, and is taken as written."),
        "panel_frequency": ("DOUBLE", "Frequency of the risk allele according to the panel."),
        "frequency": ("DOUBLE", "Frequency of the risk allele among the called people of the fit."),
        "imputed": ("DOUBLE", "Copies of the risk allele that a missing call counts as in the scores."),
        "call_rate": ("DOUBLE", "Share of the people of the fit with a call. NULL if the SNP was not read."),
        "people": ("BIGINT", "People of the fit with a call."),
    },
)

GENETIC_COVERAGE = Table(
    "genetic_coverage",
    "How much of each cluster of the panel the genotype files cover.",
    {
        "cluster": _CLUSTER,
        "panel_snps": ("INTEGER", "SNPs in the panel."),
        "usable_snps": ("INTEGER", "SNPs that are matched. A cluster with none has no score."),
        "coverage": ("DOUBLE", "Usable SNPs as a share of the panel's."),
        "weight_coverage": ("DOUBLE", "The same share, with each SNP weighted by the square of its beta."),
        "low_coverage": _LOW_COVERAGE,
    },
)

CHROMOSOME_COVERAGE = Table(
    "chromosome_coverage",
    "The panel's SNPs by chromosome, which shows a file that was left out.",
    {
        "chrom": ("VARCHAR", "Chromosome, without `chr`."),
        "panel_snps": ("INTEGER", "SNPs in the panel."),
        "usable_snps": ("INTEGER", "SNPs that are matched."),
        "absent": ("BOOLEAN", "Whether none of its panel SNPs is in the files."),
    },
)

GENETIC_SCORE = Table(
    "genetic_score",
    "Each person's genetic risk score in each cluster that has a usable SNP, and in total.",
    {
        **_PERSON,
        "cluster": _CLUSTER,
        "raw": ("DOUBLE", "Sum of beta times the copies of the risk allele."),
        "standardized": ("DOUBLE", "The raw score in SDs from the mean of the fit. NULL if it does not vary."),
        "adjusted": ("DOUBLE", "What ancestry components leave of the score, in its own SDs. NULL when unadjusted."),
        "low_coverage": _LOW_COVERAGE,
    },
)

GENETIC_SCORE_SCALE = Table(
    "genetic_score_scale",
    "The fit that puts any batch of people on the scale of `genetic_score`.",
    {
        "cluster": _CLUSTER,
        "people": ("BIGINT", "People of the fit."),
        "mean": ("DOUBLE", "Mean raw score."),
        "sd": ("DOUBLE", "SD of the raw score."),
        "intercept": ("DOUBLE", "Intercept of the raw score's regression on the ancestry components."),
        "slopes": ("DOUBLE[]", "Its slope on each component."),
        "residual_sd": ("DOUBLE", "SD of its residuals."),
        "ancestry_r2": ("DOUBLE", "Share of the score's variance that the components explain."),
    },
)

PERSON_ANCESTRY = Table(
    "person_ancestry",
    "Each genotyped person's ancestry. No row where neither a label nor components are known.",
    {
        **_PERSON,
        "ancestry": (
            "VARCHAR",
            "The label given, or else `PC group A`, `PC group B`, ...: people close in components, not populations.",
        ),
        "components": ("DOUBLE[]", "Principal components, given or estimated."),
    },
)

ANCESTRY_SCORE = Table(
    "ancestry_score",
    "Mean genetic scores by ancestry, before and after adjustment.",
    {
        "ancestry": ("VARCHAR", "As in `person_ancestry`."),
        "cluster": _CLUSTER,
        "people": ("BIGINT", "People with a score."),
        "mean_standardized": ("DOUBLE", "Mean standardised score."),
        "mean_adjusted": ("DOUBLE", "Mean adjusted score."),
        "sd_adjusted": ("DOUBLE", "SD of the adjusted score."),
        "low_coverage": _LOW_COVERAGE,
    },
)

ANCESTRY_SNP = Table(
    "ancestry_snp",
    "The SNPs outside the panel from which ancestry components were estimated. Empty if none were.",
    {
        "chrom": ("VARCHAR", "Chromosome, without `chr`. From a plain table, the rsid."),
        "position": ("BIGINT", "Position in the build of the genotype files."),
        "allele": ("VARCHAR", "The allele that is counted."),
        "other_allele": ("VARCHAR", "The other allele."),
        "frequency": ("DOUBLE", "Frequency of the counted allele among the people of the fit."),
        "loadings": ("DOUBLE[]", "Weight of the standardised count in each component."),
    },
)

GENOTYPE_SUMMARY = Table(
    "genotype_summary",
    "One row on what was read, and how the scores were adjusted.",
    {
        "format": ("VARCHAR", "Format of the genotype files."),
        "files": ("INTEGER", "Filesets read."),
        "build": ("VARCHAR", "Their genome build. NULL where SNPs were matched by rsid."),
        "matches_grch37": ("INTEGER", "Panel SNPs whose position and alleles fit GRCh37."),
        "matches_grch38": ("INTEGER", "Panel SNPs whose position and alleles fit GRCh38."),
        "samples": ("BIGINT", "Samples in the files."),
        "people": ("BIGINT", "People whose calls were read."),
        "people_in_fit": ("BIGINT", "Of those, people who set frequencies, scales and the adjustment."),
        "people_not_genotyped": ("BIGINT", "Cases and study members who are not in the files."),
        "people_dropped": ("BIGINT", "People left out as listed in `--drop-samples`."),
        "people_poorly_called": ("BIGINT", "People with too few calls for a score."),
        "people_without_components": ("BIGINT", "People left unadjusted, being absent from the ancestry file."),
        "adjustment": ("VARCHAR", "`given components`, `estimated components` or `unadjusted`."),
        "adjustment_note": ("VARCHAR", "Why the scores are unadjusted."),
        "components": ("INTEGER", "Components adjusted for."),
        "ancestry_snps": ("INTEGER", "SNPs from which they were estimated."),
        "ancestry_labels": ("VARCHAR", "`given`, `derived` from the components, or NULL."),
    },
)
