"""Settings of the genotypes stage."""

from typing import Literal

from omop_t2d.settings.section import Section, setting


class GeneticsSettings(Section):
    """Genotype calls and genetic scores."""

    build: Literal["auto", "GRCh37", "GRCh38"] = setting(
        "auto", "Genome build of the genotype files. `auto` takes the build in which clearly more panel SNPs match."
    )
    multiallelic: bool = setting(True, "Use panel SNPs at sites with more than two alleles.", paper=False)
    min_call_rate: float = setting(
        0.9,
        "A SNP called in a smaller share of people is not used. One missing call never fails a SNP.",
        paper=0.0,
        ge=0,
        le=1,
    )
    min_person_call_rate: float = setting(
        0.5, "A person called at a smaller share of the usable SNPs gets no scores.", paper=0.0, ge=0, le=1
    )
    min_probability: float = setting(
        0.9, "Least probability at which a BGEN genotype becomes a call. Below it the call is missing.", gt=0.5, le=1
    )
    missing: Literal["frequency", "zero"] = setting(
        "frequency", "What a missing call adds to a score: twice the risk allele's frequency, or nothing.", paper="zero"
    )
    fit_on: Literal["training", "all"] = setting(
        "training",
        "Who sets call rates, frequencies, score scales and the ancestry adjustment: "
        "everyone outside the validation and test splits, or everyone.",
        paper="all",
    )
    low_coverage: float = setting(
        0.8, "A score that rests on a smaller share of its panel SNPs is marked as low in coverage.", ge=0, le=1
    )
    ancestry_snps: int = setting(
        3000,
        "Most SNPs outside the panel from which to estimate ancestry components when none are given. 0: estimate none.",
        ge=0,
        le=50_000,
    )
    max_components: int = setting(
        16, "Most ancestry components to estimate. Only those that stand out from noise are kept.", ge=1, le=100
    )
