"""Which subtypes there are, whether they can be believed, and whether they are useful."""

import polars as pl

from omop_t2d.biomarkers import tables as biomarker
from omop_t2d.outcomes.tables import CONCORDANCE_DIFFERENCE, ENDPOINT_SUMMARY
from omop_t2d.report import colours, names
from omop_t2d.report.answers.answer import Answer, Item
from omop_t2d.report.formats import capital, listed
from omop_t2d.report.listing import Column, Listing, tabulate, verdict
from omop_t2d.report.source import Source, distinct, groups
from omop_t2d.subtypes import tables

_NO_SUBTYPES = {
    "no subtypes": "None. No way of dividing the cases does better than it would if they differed only by degree.",
    "too few people": "Too few cases and controls have codes to look for subtypes.",
}
_STABILITY = {
    "stable": "Yes. They come back when the clustering is repeated, and are more distinct than chance would make them.",
    "not all distinct": "Partly. They come back, but one has no codes of its own, or two are halves of one.",
    "unstable": "No. Not all of them come back when the clustering is repeated.",
    "no better than null": "No. Cases who differ only by degree could be divided as well. Do not interpret them.",
    "collapsed": "No. One holds nearly everyone, or one holds nearly nobody. Do not interpret them.",
}
_REPLICATION = {
    "replicated": "Yes. Subtypes learned afresh from this extract match the saved ones.",
    "partly replicated": "In part. Only some of the saved subtypes are found afresh in this extract.",
    "not replicated": "No. Subtypes learned afresh from this extract do not match the saved ones.",
    "no subtypes": "The saved model has no subtypes.",
    "too few people": "This extract has too few people to tell.",
}
_NAMED_CODES = 3


def hypergraph_subtypes(source: Source) -> Answer | None:
    found = source.row(tables.SUBTYPE_VERDICT, "verdict")
    if found is None:
        return None
    if found["verdict"] in _NO_SUBTYPES:
        return Answer(_NO_SUBTYPES[found["verdict"]], verdict=found["verdict"])
    codes = dict(groups(source.rows(tables.SUBTYPE_CODE, "subtype"), "subtype"))
    items = []
    for row in source.rows(tables.SUBTYPE_SUMMARY, "subtype").iter_rows(named=True):
        top = codes[row["subtype"]].head(_NAMED_CODES).to_dicts() if row["subtype"] in codes else []
        name = f"{names.subtype(row['subtype'])} · {source.show.percent(row['share'])}"
        items.append(
            Item(colours.subtype(row["subtype"]), name, "; ".join(map(names.concept, top)) or "No code is listed.")
        )
    inputs = "codes and SNPs" if found["basis"] == "ehr+gene" else "codes"
    cases, count = source.people(found["people"], "cases"), source.show.count(found["subtypes"])
    supported = found["supported_subtypes"]
    if found["automatic"]:
        number = "Their number was chosen from the data."
    elif supported is None:
        number = "Their number was set in advance."
    else:
        number = f"Their number was set in advance; the data support {'none' if supported == 1 else supported}."
    caution = "" if found["verdict"] == "stable" else ", which do not pass every test"
    return Answer(f"By their {inputs}, {cases} are sorted into {count} subtypes{caution}.", [number], items=items)


def stability(source: Source) -> Answer | None:
    found, number = source.row(tables.SUBTYPE_VERDICT, "verdict"), source.show.number
    if found is None or found["verdict"] not in _STABILITY:
        return None
    details = [
        f"Agreement with refits (adjusted Rand index, 1 at best) is {number(found['seed_ari'])} over seeds and "
        f"{number(found['resample_ari'])} over resampled people.",
        f"Separation is {number(found['separation'], 1)}, where {number(found['separation_needed'], 1)} is needed.",
    ]
    tests = source.rows(tables.SUBTYPE_GENETIC_TEST, "p_holm")
    if len(tests):
        differing = len(tests.filter(verdict="differs"))
        details.append(f"Subtypes from codes alone differ in {differing or 'none'} of {len(tests)} genetic scores.")
    if found["ancestry_association"] is not None:
        details.append(
            f"Their association with ancestry (Cramér's V, 0 for none) is {found['ancestry_association']:.2f}."
        )
    return Answer(_STABILITY[found["verdict"]], details, found["verdict"])


def replication(source: Source) -> Answer | None:
    found = source.row(tables.SUBTYPE_REPLICATION_VERDICT, "verdict")
    if found is None:
        return None
    agreement = [] if found["ari"] is None else [f"The adjusted Rand index, 1 at best, is {found['ari']:.2f}."]
    return Answer(_REPLICATION.get(found["verdict"], capital(found["verdict"])), agreement, found["verdict"])


def ahlqvist_subtypes(source: Source) -> Answer | None:
    main = {"variable_set": source.main_set}
    criteria = source.rows(biomarker.BIOMARKER_CRITERION, "subtype", "verdict", sex="all", **main)
    shares = source.rows(biomarker.BIOMARKER_SHARE, "subtype", grouping="all", **main)
    if criteria.is_empty() and shares.is_empty():
        return None
    people = source.people((source.row(biomarker.BIOMARKER_SET, **main) or {}).get("people"), "people")
    parts = [f"{row['subtype']} {source.show.percent(row['share'])}" for row in shares.iter_rows(named=True)]
    details = [f"Clustering {people} on {names.VARIABLE_SETS[source.main_set]} gives {listed(parts)}."] if parts else []
    tests = source.rows(biomarker.BIOMARKER_STRUCTURE, **main).filter(pl.col("verdict").str.ends_with("the null"))
    if len(tests):
        tighter = len(tests.filter(verdict="tighter than the null"))
        details.append(
            f"The clusters are tighter than in data with no groups in {tighter or 'none'} of {len(tests)} tests."
        )
    best = sorted(distinct(source.rows(biomarker.BIOMARKER_ELBOW, is_best=True, **main), "clusters"))
    if best:
        details.append(f"The silhouette prefers {' or '.join(map(str, best))} clusters.")
    clauses = [
        f"{listed(part['subtype'].to_list())} {'is' if len(part) == 1 else 'are'} {word}"
        for word, part in groups(criteria.sort(pl.col("verdict") != "reproduced", maintain_order=True), "verdict")
    ]
    return Answer(f"By Aoki's criteria, {'; '.join(clauses)}." if clauses else "Four clusters were found.", details)


def virtual_subtypes(source: Source) -> Answer | None:
    rows = source.rows(biomarker.VIRTUAL_REPRODUCTION, "data_set", "subtype", "verdict")
    if rows.is_empty():
        return None
    lacking = {
        name: part.filter(verdict="not reproduced")["subtype"].to_list() for name, part in groups(rows, "data_set")
    }
    whole = sum(not subtypes for subtypes in lacking.values())
    headline = f"{whole or 'None'} of {len(lacking)} sets of virtual patients gave all four subtypes."
    details = [f"{names.data_set(name)} lacks {listed(each)}." for name, each in lacking.items() if each]
    return Answer(headline, ["Each set is drawn from one distribution, with no groups in it.", *details])


def usefulness(source: Source) -> Answer | None:
    rows = source.rows(
        CONCORDANCE_DIFFERENCE, "endpoint", "grouping", "comparator", "comparison", "verdict", headline=True
    )
    rows = rows.filter(pl.col("grouping").is_in([source.main_set, "hypergraph"]))
    alone, added = (
        rows.drop_nulls("difference").filter(comparison=kind)["verdict"] for kind in ("head to head", "added")
    )
    if alone.is_empty():
        summary = source.rows(ENDPOINT_SUMMARY)
        notes = [f"{capital(note)}." for note in distinct(summary, "note")]
        return Answer("There are too few events, or too little data, to tell.", notes) if len(summary) else None
    details = ["The intervals are not corrected for the number of comparisons."] if len(alone) > 1 else []
    if "age_sex" in rows.drop_nulls("difference")["comparator"]:
        details.append("Where no score could be worked out, age and sex stand in for it.")
    return Answer(_tally(alone.to_list(), added.to_list()), details, table=_verdicts(rows, source))


def _tally(alone: list[str], added: list[str]) -> str:
    """The verdicts of subtypes against a score, and on top of it, in two sentences.

    >>> _tally(["worse"], ["no clear gain"])
    'No. Alone they do worse; on top of a score they add nothing clear.'
    """
    better, worse, adds = alone.count("better"), alone.count("worse"), added.count("adds")
    if wins := max(better, adds):
        opening = "Yes" if better == len(alone) else "In part" if 2 * wins >= len(alone) else "Seldom"
    else:
        opening = "No" if worse else "Not clearly"

    def often(count: int, verdicts: list[str]) -> str:
        return f" in {count} of {len(verdicts)} comparisons" if len(verdicts) > 1 else ""

    results = [word + often(alone.count(word), alone) for word in ("better", "worse") if word in alone]
    first = f"do {listed(results).replace(' comparisons and', ' and')}" if results else "are not clearly different"
    second = f"something{often(adds, added)}" if adds else "nothing clear"
    on_top = f"; on top of a score they add {second}" if added else ""
    return f"{opening}. Alone they {first}{on_top}."


def _verdicts(rows: pl.DataFrame, source: Source) -> Listing:
    found = {(row["grouping"], row["endpoint"], row["comparison"]): row for row in rows.iter_rows(named=True)}

    def column(comparison: str) -> Column:
        return lambda row: verdict(found.get((row["grouping"], row["endpoint"], comparison), {}).get("verdict"))

    columns: dict[str, Column] = {
        "Endpoint": lambda row: names.ENDPOINTS[row["endpoint"]],
        "Against": lambda row: names.GROUPINGS[row["comparator"]],
        "Alone": column("head to head"),
        "On top": column("added"),
    }
    lines = rows.filter(pl.col("difference").is_not_null().any().over("grouping")).unique(
        ["grouping", "endpoint"], keep="first", maintain_order=True
    )
    return tabulate(lines, source.show, columns, heading=lambda row: names.GROUPINGS[row["grouping"]])
