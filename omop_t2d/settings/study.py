"""The settings of a whole study, and how a protocol fills them in."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from omop_t2d.settings.biomarkers import BiomarkerSettings, SimulationSettings
from omop_t2d.settings.cohort import FeatureSettings, MatchingSettings, PhenotypeSettings
from omop_t2d.settings.compare import CompareSettings
from omop_t2d.settings.export import ExportSettings
from omop_t2d.settings.files import FileSettings
from omop_t2d.settings.genetics import GeneticsSettings
from omop_t2d.settings.model import ModelSettings
from omop_t2d.settings.outcomes import OutcomeSettings
from omop_t2d.settings.section import Section, setting
from omop_t2d.settings.subtypes import SubtypeSettings

ConceptId = Annotated[int, Field(gt=0, lt=2**63)]


class Settings(Section):
    """Everything that can change a result. Code reads the values, and never asks which protocol set them."""

    protocol: Literal["recommended", "paper"] = setting("recommended", "The set of defaults.")
    seed: int = setting(0, "Seed of every random choice.", ge=0, lt=2**31)
    concepts: dict[str, list[ConceptId]] = setting({}, "Concept ids to add to a concept set, by the set's name.")
    files: FileSettings
    phenotype: PhenotypeSettings
    matching: MatchingSettings
    features: FeatureSettings
    genetics: GeneticsSettings
    model: ModelSettings
    subtypes: SubtypeSettings
    compare: CompareSettings
    biomarkers: BiomarkerSettings
    simulation: SimulationSettings
    outcomes: OutcomeSettings
    export: ExportSettings

    @classmethod
    def of(cls, protocol: str = "recommended", **chosen: Any) -> Self:
        """The protocol's settings, changed by `chosen`: `seed`, `concepts`, or a section's name with a dict."""
        values = {"protocol": protocol, **chosen}
        for name, section in cls.sections().items():
            changes = chosen.get(name, {})
            if isinstance(changes, Mapping):
                values[name] = {**protocol_values(section, str(protocol)), **changes}
        return cls.model_validate(values)

    @classmethod
    def sections(cls) -> dict[str, type[Section]]:
        """The study file's sections by name."""
        kinds = {name: field.annotation for name, field in cls.model_fields.items()}
        return {name: kind for name, kind in kinds.items() if isinstance(kind, type) and issubclass(kind, Section)}


def protocol_values(section: type[Section], protocol: str) -> dict[str, Any]:
    """The values in which `protocol` departs from the section's defaults."""
    declared = {name: field.json_schema_extra for name, field in section.model_fields.items()}
    return {name: extra[protocol] for name, extra in declared.items() if isinstance(extra, dict) and protocol in extra}
