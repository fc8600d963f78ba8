"""Settings of the biomarkers and simulate stages."""

from typing import Literal

from omop_t2d.settings.section import Section, setting


class BiomarkerSettings(Section):
    """Ahlqvist subtypes."""

    established_cvd_only: bool = setting(
        False, "Cluster only people with established cardiovascular disease at baseline.", paper=True
    )
    holdout: float = setting(
        0.5, "Share of each sex held out while the centres are fitted, and then assigned to them.", ge=0, lt=1
    )
    lab_window_days: int = setting(
        90, "Most days between the first and the last baseline measurement in a CDM, both ends included.", ge=0, le=3650
    )
    lookback_days: int = setting(
        365, "Days before baseline in which insulin therapy and the risk scores' inputs are looked for.", ge=0, le=36500
    )
    insulin_pmol_per_uu: float = setting(6.0, "pmol/L of insulin in 1 uU/mL. Some laboratories use 6.945.", ge=5, le=8)
    hormone: Literal["auto", "insulin", "c_peptide"] = setting(
        "auto", "What HOMA2 comes from. `auto` prefers the one that more people have, and then takes the other."
    )
    homa2_ir_cap: float = setting(20.0, "HOMA2-IR above this is set to it.", gt=1)
    min_people: int = setting(40, "Fewest people of one sex on whom centres are fitted.", ge=12)
    starts: int = setting(500, "Random starts of k-means. The tightest result is kept.", ge=1, le=10_000)
    resamples: int = setting(100, "Bootstrap samples behind stability and certainty. 0 skips them.", ge=0, le=10_000)
    null_samples: int = setting(99, "Log-normal data sets in the test of structure. 0 skips it.", ge=0, le=10_000)
    max_clusters: int = setting(8, "Largest number of clusters in the elbow and silhouette curves.", ge=4, le=20)


class SimulationSettings(Section):
    """Virtual patients."""

    people: int = setting(100_000, "Virtual patients drawn for each data set.", ge=200, le=10_000_000)
    seeds: int = setting(20, "Times each data set is drawn and clustered afresh.", ge=1, le=10_000)
    starts: int = setting(10, "Random starts of k-means for each draw. The tightest result is kept.", ge=1, le=1000)
