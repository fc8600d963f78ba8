"""Settings of the risk model."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from omop_t2d.settings.section import Section, setting


class ModelSettings(Section):
    """The hypergraph model and its training."""

    min_cases: int = setting(200, "Fewest matched cases with which a model is trained.", ge=10)
    min_people_per_code: int = setting(5, "Fewest people who must have a code for it to be a node.", paper=1, ge=1)
    graph: Literal["training", "all"] = setting(
        "training", "Whose codes form the vocabulary and the graph. Labels come from training people only.", paper="all"
    )
    repeats: int = setting(1, "Times that each model is trained, each from its own seed.", paper=5, ge=1, le=100)
    additive: bool = setting(
        True,
        "Blend the network with an additive path: a weight for each code, SNP and telling combination of codes.",
        paper=False,
    )
    node_table: Literal["fixed", "trained"] = setting(
        "fixed",
        "`fixed` keeps the components of DeepWalk that stand above noise, and sums them as well as attending to them. "
        "`trained` starts from DeepWalk and learns each node's embedding.",
        paper="trained",
    )
    node_width: int = setting(128, "Size of a node's DeepWalk embedding; at most this, if fixed.", ge=1, le=1024)
    layers: int = setting(0, "Rounds in which nodes are updated from their people.", paper=3, ge=0, le=16)
    heads: int = setting(4, "Attention heads. They must divide the width.", ge=1, le=64)
    width: int = setting(16, "Size of a layer's embeddings.", paper=48, ge=2, le=1024)
    dropout: float = setting(0.0, "Share of the node embeddings' entries dropped in each step.", paper=0.2, ge=0, lt=1)
    epochs: int = setting(60, "Most passes over the training people.", paper=500, ge=1)
    patience: int = setting(8, "Epochs without a gain on validation before stopping; 0 runs them all.", paper=0, ge=0)
    batch_size: Annotated[int, Field(ge=0)] | Literal["auto"] = setting(
        "auto", 'People in a training step. 0 takes everyone; "auto" makes an epoch at most 16 steps.', paper=0
    )
    learning_rate: float = setting(1e-2, "Adam's step size.", paper=1e-3, gt=0, le=1)
    weight_decay: float = setting(1e-3, "Adam's L2 penalty.", ge=0)
    warmup_epochs: int = setting(40, "Epochs that only classify, before any deep embedded clustering.", paper=100, ge=0)
    cluster_weight: float = setting(2.0, "Weight of each deep embedded clustering loss.", ge=0)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self
