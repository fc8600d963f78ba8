"""Settings of the risk model."""

from typing import Literal

from omop_t2d.settings.section import Section, setting


class ModelSettings(Section):
    """The hypergraph model and its training."""

    min_cases: int = setting(200, "Fewest matched cases with which a model is trained.", ge=10)
    min_people_per_code: int = setting(5, "Fewest people who must have a code for it to be a node.", paper=1, ge=1)
    graph: Literal["training", "all"] = setting(
        "training", "Whose codes form the vocabulary and the graph. Labels come from training people only.", paper="all"
    )
    repeats: int = setting(1, "Times that each model is trained, each from its own seed.", paper=5, ge=1, le=100)
    layers: int = setting(1, "Rounds in which nodes are updated from their people.", paper=3, ge=0, le=16)
    heads: int = setting(4, "Attention heads. They must divide the width.", ge=1, le=64)
    width: int = setting(48, "Size of a layer's embeddings.", ge=2, le=1024)
    node_width: int = setting(32, "Size of a node's DeepWalk embedding.", paper=128, ge=1, le=1024)
    dropout: float = setting(0.2, "Share of the node embeddings' entries dropped in each step.", ge=0, lt=1)
    epochs: int = setting(60, "Most passes over the training people.", paper=500, ge=1)
    patience: int = setting(6, "Epochs without a gain on validation before stopping; 0 runs them all.", paper=0, ge=0)
    batch_size: int = setting(2048, "People in a training step; 0 takes everyone.", paper=0, ge=0)
    learning_rate: float = setting(3e-3, "Adam's step size.", paper=1e-3, gt=0, le=1)
    weight_decay: float = setting(1e-3, "Adam's L2 penalty.", ge=0)
    warmup_epochs: int = setting(30, "Epochs that only classify, before deep embedded clustering.", paper=100, ge=0)
    cluster_weight: float = setting(2.0, "Weight of each deep embedded clustering loss.", ge=0)
