"""Settings of the subtyping."""

from typing import Annotated, Literal

from pydantic import Field

from omop_t2d.settings.section import Section, setting

SubtypeCount = Annotated[int, Field(ge=2, le=20)]


class SubtypeSettings(Section):
    """Subtypes of cases, and the tests of them."""

    count: SubtypeCount | Literal["auto"] = setting(
        5, 'The number of subtypes, or "auto" to choose it from the data, which can answer that there are none.'
    )
    most: SubtypeCount = setting(8, "The largest number of subtypes that is weighed.")
    method: Literal["contrast", "embedding"] = setting(
        "contrast",
        "`contrast` clusters what sets cases apart from controls. `embedding` takes the hypergraph's deep embedded "
        "clusters.",
        paper="embedding",
    )
    clustered_people: Literal["cases", "all"] = setting(
        "cases", "Who is in the clustering loss of the `embedding` method.", paper="all"
    )
    use_genotypes: bool = setting(True, "Let SNPs help to form the subtypes, where there are genotypes.")
    adjust_scores: bool = setting(
        True, "Compare subtypes on ancestry-adjusted genetic scores, where there are any.", paper=False
    )
    stability_runs: int = setting(10, "Refits with other seeds, and as many on resampled people.", ge=2, le=1000)
    stable_jaccard: float = setting(
        0.75, "A subtype is stable if its mean Jaccard overlap with its match in the refits reaches this.", gt=0, le=1
    )
    collapsed_share: float = setting(
        0.8, "The result has collapsed if one subtype holds more than this share of the cases.", gt=0.5, le=1
    )
    smallest_share: float = setting(
        0.01, "The result has collapsed if a subtype holds no more than this share of the cases.", ge=0, lt=0.5
    )
    listed_codes: int = setting(20, "Enriched codes listed for each subtype.", ge=1)
    listed_drivers: int = setting(5, "Drivers of risk listed for each person.", ge=1, le=100)
