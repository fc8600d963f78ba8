"""One fixed colour for each model and subtype, from the colour-blind-safe palettes of Okabe and Ito and of Paul Tol."""

INK, MUTED, FAINT, RULE = "#1b2430", "#5b6675", "#a9b1bc", "#e4e8ed"
ACCENT, WARM = "#1f5c99", "#d55e00"

ARMS = {True: WARM, False: ACCENT}
"""By `is_case`."""
MODELS = {
    "hypergraph": WARM,
    "lr": "#0072b2",
    "svm": "#56b4e9",
    "rf": "#009e73",
    "xgb": "#e69f00",
    "mlp": "#cc79a7",
    "record_length": MUTED,
}
AHLQVIST = {"SIDD": WARM, "SIRD": "#0072b2", "MOD": "#009e73", "MARD": "#cc79a7"}
STRATA = {"female": "#882255", "male": "#44aa99"}
_SUBTYPES = (
    *("#332288", "#cc6677", "#44aa99", "#ccb44e", "#6bb7e0", "#882255", "#117733", "#aa4499", "#77772a", "#555555"),
    *("#77aadd", "#ee8866", "#99ddff", "#bbcc33", "#ffaabb", "#225555", "#663333", "#44bb99", "#eedd88", "#222255"),
)
_BANDS = ("#a3b5c9", "#7189a6", "#435d7d", "#16283f")


def subtype(number: int) -> str:
    """The colour of a hypergraph subtype, counted from 1. Nothing, or 0, is grey."""
    return _SUBTYPES[(number - 1) % len(_SUBTYPES)] if number else "#c9ced6"


def level(grouping: str, name: str, position: int | None) -> str:
    """The colour of a level of any grouping."""
    if grouping == "hypergraph" and name.isdecimal():
        return subtype(int(name))
    return AHLQVIST.get(name) or band(position)


def band(position: int | None) -> str:
    """The colour of an ordered level, counted from 1: darker as it rises."""
    return _BANDS[min(position or len(_BANDS), len(_BANDS)) - 1]
