"""A model as two plain files, tensors and JSON, so that loading one runs no code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from omop_t2d.errors import DataError
from omop_t2d.hypergraph.additive import Terms
from omop_t2d.hypergraph.encoder import Encoder
from omop_t2d.hypergraph.modalities import Modality
from omop_t2d.hypergraph.model import Model
from omop_t2d.hypergraph.network import Network
from omop_t2d.hypergraph.recipe import Recipe

DESCRIPTION = "hypergraph.json"
WEIGHTS = "hypergraph.safetensors"


@dataclass(frozen=True)
class Fitted:
    """All that a fit leaves."""

    model: Model
    recipe: Recipe
    classes: list[Any]
    epochs: int
    seed: int | None


def write_fitted(fitted: Fitted, folder: Path) -> None:
    description = {
        "recipe": asdict(fitted.recipe),
        "modalities": [asdict(one) for one in fitted.model.network.modalities],
        "classes": fitted.classes,
        "epochs": fitted.epochs,
        "seed": fitted.seed,
    }
    folder.mkdir(parents=True, exist_ok=True)
    # A parameter search hands over NumPy's scalars.
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2, default=lambda scalar: scalar.item()))
    (folder / WEIGHTS).write_bytes(save({name: one.contiguous() for name, one in fitted.model.state_dict().items()}))


def read_fitted(folder: Path) -> Fitted:
    """The model in `folder`, on the CPU."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        recipe = Recipe(**description["recipe"])
        model = _rebuild([Modality(**one) for one in description["modalities"]], recipe, load_file(folder / WEIGHTS))
        return Fitted(model, recipe, description["classes"], description["epochs"], description["seed"])
    except (OSError, SafetensorError, ValueError, TypeError, LookupError, RuntimeError, ArithmeticError) as error:
        raise DataError(
            f"{folder} does not hold a whole model: {DESCRIPTION} or {WEIGHTS} is missing, damaged or from another "
            "model. Copy the folder again, or train again."
        ) from error


def _rebuild(modalities: list[Modality], recipe: Recipe, state: Mapping[str, Tensor]) -> Model:
    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): one for name, one in state.items() if name.startswith(prefix)}

    places = range(len(modalities))
    parts = [under(f"network.encoders.{place}.") for place in places]
    if [len(part["table"]) for part in parts] != [one.nodes for one in modalities]:
        raise ValueError("The node tables do not fit the modalities.")
    network = Network(modalities, [Encoder(part["table"], part["degrees"], recipe) for part in parts], recipe.clusters)
    additive = [Terms(**under(f"additive.{place}.")) for place in places if recipe.additive]
    model = Model(network, additive, [state[f"columns.{place}"] for place in places])
    model.load_state_dict(state)
    return model.requires_grad_(False).eval()
