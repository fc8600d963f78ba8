"""The settings that a user chose: reading a study file, and saying what is wrong with it."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omop_t2d.errors import UsageError
from omop_t2d.settings.study import Settings

Choices = dict[str, Any]
"""Some settings, nested as in a study file."""

MAX_STUDY_FILE_BYTES = 10 * 2**20


def read_choices(config: str | Path | Mapping[str, Any]) -> Choices:
    """The checked content of a study file, or of a dict of the same shape."""
    if isinstance(config, Mapping):
        choices, origin = dict(config), "these settings"
    else:
        choices, origin = _read_toml(Path(config).expanduser()), str(config)
    return _as_checked(choices, resolve(choices, origin=origin).model_dump(mode="json"))


def merge(*layers: Mapping[str, Any]) -> Choices:
    """Lay choices over one another, key by key. None means not chosen.

    >>> merge({"model": {"layers": 1, "heads": 2}}, {"model": {"layers": 3}, "seed": None})
    {'model': {'layers': 3, 'heads': 2}}
    """
    merged: Choices = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                if section := merge(merged.get(key, {}), value):
                    merged[key] = section
            elif value is not None:
                merged[key] = value
    return merged


def resolve(choices: Choices, *, origin: str = "the stored settings") -> Settings:
    """The chosen protocol's settings with the other choices laid over them."""
    try:
        return Settings.of(**choices)
    except ValidationError as error:
        problems = dict.fromkeys(_describe(problem) for problem in error.errors())
        raise UsageError("\n  ".join([f"Correct {origin}:", *problems])) from None


def _as_checked(choices: Mapping[str, Any], checked: Mapping[str, Any]) -> Choices:
    """The chosen keys with their checked values, which JSON can hold."""
    return {
        key: _as_checked(value, checked[key]) if isinstance(value, Mapping) else checked[key]
        for key, value in choices.items()
    }


def _read_toml(path: Path) -> Choices:
    try:
        if path.stat().st_size > MAX_STUDY_FILE_BYTES:
            raise UsageError(f"{path} is over {MAX_STUDY_FILE_BYTES >> 20} MiB, too large to be a study file.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the study file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"The study file {path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"The study file {path} is not valid TOML: {error}. "
            'Write `key = value` under a [section], with text in "straight quotes", true or false in lower case, '
            "a decimal point, and # before a remark."
        ) from None


def _describe(problem: Mapping[str, Any]) -> str:
    depth = 2 if problem["loc"] and problem["loc"][0] in {*Settings.sections(), "concepts"} else 1
    key = ".".join(map(str, problem["loc"][:depth]))
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg']}."
    suggestion = _closest_key(key)
    return f"{key} is not a setting. " + (f"Did you mean {suggestion}?" if suggestion else "See docs/settings.md.")


def _closest_key(key: str) -> str | None:
    """The setting meant by a misspelt key, or by a good one in the wrong section."""
    nested = [f"{name}.{field}" for name, section in Settings.sections().items() for field in section.model_fields]
    section, _, word = key.lower().rpartition(".")

    def likeness(candidate: str) -> tuple[float, bool]:
        its_section, _, its_word = candidate.rpartition(".")
        ratio = difflib.SequenceMatcher(None, word, its_word).ratio()
        return max(ratio, 0.7 * (len(word) > 3 and word in its_word)), its_section == section

    best = max([*Settings.model_fields, *nested], key=likeness)
    return best if likeness(best)[0] >= 0.6 else None
