"""Settings of the compare stage."""

from typing import Literal

from omop_t2d.settings.section import Section, setting

Baseline = Literal["lr", "svm", "rf", "xgb", "mlp"]


class CompareSettings(Section):
    """Baselines and intervals."""

    baselines: tuple[Baseline, ...] = setting(("lr", "svm", "rf", "xgb", "mlp"), "The baselines to fit.", min_length=1)
    age_bands: tuple[int, ...] = setting((45, 65), "Ages at which results by age are divided.", min_length=1)
