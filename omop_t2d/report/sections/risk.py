"""How well the models tell cases from controls."""

import polars as pl

from omop_t2d.evaluation import tables
from omop_t2d.evaluation.tables import HYPERGRAPH, RECORD_LENGTH
from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, rows_of
from omop_t2d.report.formats import capital
from omop_t2d.report.listing import Cell, Column, Listing, tabulate
from omop_t2d.report.plots.canvas import GUIDE, Chart, beside, few_ticks, label_rows, panels, shorten, text_width
from omop_t2d.report.plots.forest import Estimate, forest
from omop_t2d.report.source import Row, Source, distinct, groups, ordered
from omop_t2d.training.tables import DRIVER, TRAINING_RUN

SECTION = Section(
    "risk",
    "Risk model",
    "train",
    "Every model is scored on the same test people. An AUROC of 0.5 is chance and 1 is perfect. Record length alone "
    "sees no code: it shows how much of a result could come from how often people see a doctor.",
)
_FIT = ("model", "modality")
_NO_BASELINES = "the baselines have not been fitted (`omop-t2d compare` fits them)"
_DRIVERS_SHOWN = 20


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    return ordered(ordered(rows, "model", names.MODELS), "modality", names.MODALITIES)


@SECTION.table(
    "performance",
    "Performance of each model",
    rows_of(tables.MODEL_SUMMARY, *_FIT, "metric"),
    caption="Means over repeats, with 95% intervals from resampling matched sets. Bold marks the best for each kind of "
    "input, which need not be clearly better than the rest. Accuracy and F1 cut at 0.5; a lower Brier score is better.",
    paper="Zhang, Table 1",
    absent="there were too few matched cases to test on",
)
def performance(rows: pl.DataFrame, source: Source) -> Listing:
    show = source.show
    merit = pl.when(metric="brier").then(-pl.col("value")).otherwise("value")
    rivals = pl.len().over("modality", "metric") > 1
    rows = _in_order(rows).with_columns(best=(merit == merit.max().over("modality", "metric")) & rivals)
    found = {(row["model"], row["modality"], row["metric"]): row for row in rows.iter_rows(named=True)}

    def cell(fit: Row, metric: str) -> Cell:
        row = found.get((fit["model"], fit["modality"], metric))
        return Cell(show.number(row["value"], 3), show.interval(row, 3), bool(row["best"])) if row else Cell("")

    def column(metric: str) -> Column:
        return lambda fit: cell(fit, metric)

    columns = {"Model": _model} | {names.METRICS[metric]: column(metric) for metric in distinct(rows, "metric")}
    listing = tabulate(rows.unique(_FIT, maintain_order=True), show, columns, heading=_modality)
    first = rows.row(0, named=True)
    listing.notes.append(
        f"People tested: {show.count(first['people'])}; cases among them: {show.count(first['cases'])}."
    )
    return listing


def _model(row: Row) -> str:
    return names.MODELS[row["model"]]


def _modality(row: Row) -> str:
    return names.MODALITIES[row["modality"]]


@SECTION.figure(
    "auroc_difference",
    "The hypergraph against each baseline",
    rows_of(tables.MODEL_DIFFERENCE, *_FIT, "difference", metric="auroc"),
    caption="Right of the dashed line the hypergraph is ahead. An interval that crosses the line leaves the order "
    "open. Both models are scored on the same resamples, so this is a sharper test than comparing their own "
    "intervals.",
    absent=_NO_BASELINES,
)
def auroc_difference(rows: pl.DataFrame, source: Source) -> Chart:
    def estimate(row: Row) -> Estimate:
        cells = [source.show.estimate(row, "difference", 3, signed=True)]
        colour = colours.MODELS.get(row["model"], colours.INK)
        return Estimate(_model(row), row["difference"], row["lower"], row["upper"], cells, colour)

    # Record length is so far behind that it would flatten the scale.
    baselines = rows.filter((pl.col("model") != RECORD_LENGTH) | (pl.col("model") == RECORD_LENGTH).all())
    blocks = {
        names.MODALITIES[modality]: [estimate(row) for row in part.iter_rows(named=True)]
        for modality, part in groups(_in_order(baselines), "modality")
    }
    return forest(
        blocks, header=["Difference (95% interval)"], axis="AUROC of the hypergraph minus the baseline's", guide=0
    )


@SECTION.figure(
    "model_curves",
    "ROC, precision-recall and calibration curves",
    rows_of(tables.MODEL_CURVE, *_FIT, "curve", "x", "y"),
    caption="Higher is better in the first two columns. In the third, a point is a tenth of the people, and a "
    "calibrated model follows the diagonal. That is calibration to the matched sample: the probabilities are not "
    "absolute risks.",
    absent="there were too few matched cases to test on",
)
def model_curves(rows: pl.DataFrame, source: Source) -> Chart:
    bins = source.rows(tables.MODEL_CALIBRATION, *_FIT, "predicted", "observed")
    calibration = bins.select(*_FIT, curve=pl.lit("calibration"), x="predicted", y="observed")
    points = _in_order(pl.concat([rows, calibration], how="diagonal"))
    kinds = {
        "roc": ("ROC", "False positive rate", "True positive rate"),
        "precision_recall": ("precision-recall", "Recall", "Precision"),
        "calibration": ("calibration", "Predicted share of cases", "Observed share"),
    }
    modalities = distinct(points, "modality")
    key = {names.MODELS[model]: _line(model) for model in distinct(ordered(points, "model", names.MODELS), "model")}
    chart, grid = panels(3 * len(modalities), columns=3, height=1.7, key=key, left=0.5)
    for place, axes in enumerate(grid):
        modality, curve = modalities[place // 3], list(kinds)[place % 3]
        for model, line in groups(points.filter(modality=modality, curve=curve), "model"):
            marker = "o" if curve == "calibration" else ""
            axes.plot(*line.select("x", "y").to_numpy().T, clip_on=False, marker=marker, markersize=2.2, **_line(model))
        if curve != "precision_recall":
            axes.plot([0, 1], [0, 1], **GUIDE)
        title, x, y = kinds[curve]
        axes.set(title=f"{names.MODALITIES[modality]}: {title}", xlabel=x, ylabel=y, xlim=(0, 1), ylim=(0, 1))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    if source.shareable:
        chart.notes.append("Tenths with few cases or few controls are merged, and curves keep only points far apart.")
    return chart


def _line(model: str) -> Row:
    special: dict[str, Row] = {HYPERGRAPH: {"linewidth": 1.7, "zorder": 3}, RECORD_LENGTH: {"linestyle": ":"}}
    return {"color": colours.MODELS.get(model, colours.INK), "linewidth": 0.9} | special.get(model, {})


@SECTION.figure(
    "subgroups",
    "Performance within groups of people",
    rows_of(tables.MODEL_SUBGROUP, "modality", "characteristic", "level", model=HYPERGRAPH),
    caption="The hypergraph's AUROC with its 95% interval. Small groups have wide intervals.",
)
def subgroups(rows: pl.DataFrame, source: Source) -> Chart:
    show, modality = source.show, distinct(_in_order(rows), "modality")[-1]

    def estimate(row: Row) -> Estimate:
        cells = [show.count(row["people"]), show.count(row["cases"]), show.estimate(row, "auroc", 3)]
        return Estimate(capital(row["level"]), row["auroc"], row["lower"], row["upper"], cells, colours.WARM)

    youngest_first = rows.filter(modality=modality).sort(
        pl.col("characteristic").rle_id(), ~pl.col("level").str.starts_with("under"), maintain_order=True
    )
    blocks = {
        names.CHARACTERISTICS[name]: [estimate(row) for row in part.iter_rows(named=True)]
        for name, part in groups(youngest_first, "characteristic")
    }
    axis = f"AUROC ({names.MODALITIES[modality]})"
    return forest(blocks, header=["People", "Cases", "AUROC (95% interval)"], axis=axis, guide=0.5)


@SECTION.figure(
    "drivers",
    "What moves the prediction most",
    rows_of(DRIVER, "importance"),
    caption="A bar is the mean size of the code's or SNP's contribution over all study members, so common codes rank "
    "high. Orange raises the odds of being a case and blue lowers them. These are associations, not causes.",
)
def drivers(rows: pl.DataFrame, source: Source) -> Chart:
    top = rows.sort("importance", descending=True, maintain_order=True).head(_DRIVERS_SHOWN).to_dicts()
    labels = [shorten(" · ".join(filter(None, (r["rsid"], r["name"]))) or names.concept(r, "name"), 52) for r in top]
    left = text_width(labels) + 0.2
    chart, (axes,) = panels(height=0.19 * len(top), left=left, right=1.4, top=0.25)
    fills = [colours.FAINT if row["effect"] is None else colours.ARMS[row["effect"] > 0] for row in top]
    axes.barh(range(len(top)), [row["importance"] for row in top], 0.65, color=fills)
    label_rows(axes, labels)
    cells = [(source.show.count(row["people"]), source.show.number(row["effect"], signed=True)) for row in top]
    for y, pair in enumerate([("People", "Log odds"), *cells], start=-1):
        for text, edge in zip(pair, (0.75, 0.08), strict=True):
            beside(axes, y, text, chart.get_figwidth() - left - edge, ha="right", color=colours.MUTED)
    axes.set_xlabel("Mean absolute contribution to the log odds")
    few_ticks(axes.xaxis, most=5)
    return chart


@SECTION.table("training", "Fits of the hypergraph", rows_of(TRAINING_RUN, "modality"), folded=True)
def training(rows: pl.DataFrame, source: Source) -> Listing:
    counts = {"Repeat": "repeat", "Training people": "people", "Codes": "codes", "SNPs": "snps", "Epochs": "epochs"}
    return tabulate(rows, source.show, {"Inputs": _modality, **counts})


@SECTION.table(
    "tuning",
    "Settings chosen for the baselines",
    rows_of(tables.BASELINE_TUNING, *_FIT, "parameters", chosen=True),
    caption="Each baseline took the point of its grid that did best on the validation people.",
    folded=True,
)
def tuning(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Model": _model,
        "Parameters": "parameters",
        "Validation AUROC": lambda row: source.show.number(row["validation_auroc"], 3),
    }
    return tabulate(_in_order(rows), source.show, columns, heading=_modality)
