"""What a synthetic CDM should hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from omop_t2d.errors import UsageError

SUBTYPES = ("obesity", "insulin_deficient", "cardiometabolic", "liver_lipid", "ageing")
AHLQVIST = ("SIDD", "SIRD", "MOD", "MARD")
HAZARD_RATIOS: Mapping[str, Mapping[str, float]] = {
    "mace": {"SIDD": 1.6, "SIRD": 1.4},
    "egfr_decline": {"SIDD": 1.3, "SIRD": 2.2},
    "new_drug_class": {"SIDD": 2.5, "MOD": 1.3},
    "death": {"SIDD": 1.5, "SIRD": 1.3},
}
LATE_BY = ("labs", "qualifying", "enrolment")
LIMITS = {
    "people": (1, 100_000_000),
    "seed": (0, 2**63 - 1),
    "signal": (0, 10),
    "case_share": (0, 0.9),
    "rows_per_person": (60, 2000),
    "codes": (300, 100_000),
    "carriers": (0, 1),
    "risk_factor_effect": (0, 3),
    "event_rate": (0, 20),
    "fst": (0, 0.5),
    "background_snps": (0, 1_000_000),
}


def day_number(day: date) -> int:
    """Days since 1970, which is how the generator holds dates."""
    return (day - date(1970, 1, 1)).days


@dataclass(frozen=True)
class Recipe:
    """The options of `generate` and `write_extract`. docs/synthetic.md describes each."""

    people: int
    seed: int = 0
    signal: float = True
    confounded: bool | None = None
    case_share: float = 0.2
    rows_per_person: int = 150
    codes: int = 1000
    carriers: float = 0.12
    hazard_ratios: Mapping[str, Mapping[str, float]] | None = None
    risk_factor_effect: float = 1.0
    event_rate: float = 1.0
    late_subtype: str | None = None
    late_by: Literal["labs", "qualifying", "enrolment"] = "labs"
    fst: float = 0.1
    background_snps: int = 2000

    def __post_init__(self) -> None:
        for name, (lowest, highest) in LIMITS.items():
            if not lowest <= getattr(self, name) <= highest:
                raise UsageError(f"{name} must be from {lowest:,} to {highest:,}.")
        _require_one_of("late_by", self.late_by, LATE_BY)
        if self.late_subtype is not None:
            _require_one_of("late_subtype", self.late_subtype, AHLQVIST + SUBTYPES)
        for endpoint, ratios in self.planted_ratios.items():
            _require_one_of("An endpoint in hazard_ratios", endpoint, tuple(HAZARD_RATIOS))
            for subtype, ratio in ratios.items():
                _require_one_of("A subtype in hazard_ratios", subtype, AHLQVIST + SUBTYPES)
                if not ratio > 0:
                    raise UsageError(f"The hazard ratio of {subtype} for {endpoint} must be above 0.")

    @property
    def is_confounded(self) -> bool:
        """Whether the eight covariates bear on who becomes a case."""
        return bool(self.signal) if self.confounded is None else self.confounded

    @property
    def planted_ratios(self) -> Mapping[str, Mapping[str, float]]:
        """Hazard ratios by endpoint and subtype; any that is not named is 1."""
        if self.hazard_ratios is not None:
            return self.hazard_ratios
        return HAZARD_RATIOS if self.signal else {}


def _require_one_of(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
