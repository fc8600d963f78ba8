"""How a section of the study file is declared."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """One `[section]` of the study file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def setting(default: Any, description: str, *, paper: Any = ..., **limits: Any) -> Any:
    """Declare a setting by its `recommended` value and, where it differs, its value under `paper`.

    `limits` are pydantic's: `ge`, `gt`, `le`, `lt`, `min_length`.
    """
    protocols = {} if paper is ... else {"paper": paper}
    return Field(default, description=description, json_schema_extra=protocols, **limits)
