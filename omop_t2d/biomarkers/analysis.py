"""The whole analysis, from baseline values to the tables."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from omop_t2d.biomarkers import description, eligibility, tables
from omop_t2d.biomarkers.ahlqvist import Centres
from omop_t2d.biomarkers.centres_file import centre_rows
from omop_t2d.biomarkers.eligibility import Rule, first_reason
from omop_t2d.biomarkers.parallel import map_in_threads
from omop_t2d.biomarkers.subtyping import Group, Stratum, elbow_rows, strata, structure_rows, subtype
from omop_t2d.biomarkers.tables import FULL_SET, VARIABLE_SETS
from omop_t2d.errors import UnsupportedError
from omop_t2d.settings import Settings
from omop_t2d.store import Table

_DESCRIBED = (*VARIABLE_SETS[FULL_SET], "glucose_mmol_l", "insulin_pmol_l", "c_peptide_nmol_l")


def analyse(
    people: pl.DataFrame,
    exclusions: Sequence[Rule],
    settings: Settings,
    *,
    saved: Mapping[Stratum, Centres] | None = None,
    threads: int = 1,
) -> dict[Table, pl.DataFrame]:
    """Subtype `people` (rows of `biomarker_baseline`, HOMA2 included) under every variable set that they allow."""
    rules = {name: [*exclusions, *eligibility.value_rules(name)] for name in VARIABLE_SETS}
    holdout = 1 if saved else settings.biomarkers.holdout
    people = people.with_columns(eligibility.halves(people, rules, holdout=holdout, seed=settings.seed))
    groups, obstacles = _groups(people, rules, settings, saved)
    for stratum, obstacle in obstacles.items():
        rules[stratum.variable_set].append((obstacle, stratum.members))
    attrition = tables.BIOMARKER_ATTRITION.of(
        [{"variable_set": name, **row} for name in rules for row in eligibility.attrition(people, rules[name])]
    )
    if not groups:
        raise UnsupportedError(_why_not(attrition, obstacles.values(), settings))

    results = map_in_threads(lambda group: subtype(group, (saved or {}).get(group.stratum)), groups, threads)
    subtyped = pl.concat(result.people for result in results).sort("variable_set", "person_id")
    main_set = groups[0].stratum.variable_set
    tested = [group for group in groups if group.stratum.variable_set == main_set and not group.obstacle(group.values)]
    checks = map_in_threads(lambda group: (elbow_rows(group), structure_rows(group)), tested, threads)
    centres = {group.stratum: result.centres for group, result in zip(groups, results, strict=True)}
    return {
        tables.BIOMARKER_BASELINE: _with_inclusion(people, rules),
        tables.BIOMARKER_SUBTYPE: subtyped,
        tables.BIOMARKER_SET: _sets(subtyped, attrition, main_set, "saved centres" if saved else "fitted"),
        tables.BIOMARKER_ATTRITION: attrition,
        tables.BIOMARKER_CENTRE: centre_rows(centres),
        tables.BIOMARKER_STABILITY: tables.BIOMARKER_STABILITY.of([row for r in results for row in r.stability]),
        tables.BIOMARKER_ELBOW: tables.BIOMARKER_ELBOW.of([row for rows, _ in checks for row in rows]),
        tables.BIOMARKER_STRUCTURE: tables.BIOMARKER_STRUCTURE.of([row for _, rows in checks for row in rows]),
        **_descriptions(subtyped, main_set),
    }


def _groups(
    people: pl.DataFrame,
    rules: Mapping[str, Sequence[Rule]],
    settings: Settings,
    saved: Mapping[Stratum, Centres] | None,
) -> tuple[list[Group], dict[Stratum, str]]:
    """The groups that can be subtyped, the fullest variable set first, and why the others cannot."""
    groups, obstacles = [], {}
    for name in VARIABLE_SETS:
        eligible = people.filter(first_reason(rules[name]).is_null())
        for stratum in strata(name):
            group = Group(stratum, eligible.filter(stratum.members), settings.biomarkers, settings.seed)
            if group.people.is_empty():
                continue
            if saved:
                obstacle = None if stratum in saved else f"no saved centres for {stratum.name}"
            else:
                obstacle = group.obstacle(group.values[group.training])
            if obstacle:
                obstacles[stratum] = obstacle
            else:
                groups.append(group)
    return groups, obstacles


def _why_not(attrition: pl.DataFrame, obstacles: Iterable[str], settings: Settings) -> str:
    """The attrition of the variable set that came closest."""
    fitting = pl.col("reason").is_in(list(obstacles))
    closest = max(
        reversed(attrition.partition_by("variable_set")), key=lambda steps: steps.filter(fitting)["excluded"].sum()
    )
    losses = "; ".join(f"{reason} ({count:,})" for reason, count in closest.select("reason", "excluded").rows()[1:])
    remedy = (
        f"Centres need {settings.biomarkers.min_people} people of one sex outside the holdout, with age at diagnosis, "
        "HbA1c, and BMI or HOMA2. With few people, use --holdout 0, or the --centres of a larger study."
    )
    return f"None of the {closest['people'][0]:,} people can be given an Ahlqvist subtype: {losses}. {remedy}"


def _with_inclusion(people: pl.DataFrame, rules: Mapping[str, Sequence[Rule]]) -> pl.DataFrame:
    """For a person in no set, the reason is that of the last, which asks least."""
    reasons = [first_reason(set_rules) for set_rules in rules.values()]
    included = pl.any_horizontal(reason.is_null() for reason in reasons)
    return people.with_columns(included=included, reason=pl.when(~included).then(reasons[-1]))


def _sets(subtyped: pl.DataFrame, attrition: pl.DataFrame, main_set: str, verdict: str) -> pl.DataFrame:
    flows = description.flows(subtyped)
    rows = []
    for name, variables in VARIABLE_SETS.items():
        last, moves = attrition.filter(variable_set=name).row(-1, named=True), flows.filter(variable_set=name)
        row = {"variable_set": name, "variables": ", ".join(variables), "is_main": name == main_set}
        row |= {"people": last["people"], "verdict": verdict if last["people"] else last["reason"]}
        if compared := int(moves["people"].sum()):
            agreeing = int(moves.filter(pl.col("full_subtype") == pl.col("subtype"))["people"].sum())
            row |= {"compared": compared, "agreeing": agreeing, "agreement": agreeing / compared}
        rows.append(row)
    return tables.BIOMARKER_SET.of(rows)


def _descriptions(subtyped: pl.DataFrame, main_set: str) -> dict[Table, pl.DataFrame]:
    by_sex = description.with_both_sexes(subtyped)
    main, keys = by_sex.filter(variable_set=main_set), ["variable_set", "sex", "subtype"]
    return {
        tables.BIOMARKER_FLOW: description.flows(subtyped),
        tables.BIOMARKER_SHARE: description.shares(subtyped),
        tables.BIOMARKER_SUMMARY: description.box_statistics(by_sex, _DESCRIBED, by=keys),
        tables.BIOMARKER_CRITERION: tables.BIOMARKER_CRITERION.of(description.criteria(by_sex)),
        tables.BIOMARKER_ELLIPSE: tables.BIOMARKER_ELLIPSE.of(
            description.pair_statistics(main, VARIABLE_SETS[main_set], by=keys)
        ),
        tables.BIOMARKER_CORRELATION: tables.BIOMARKER_CORRELATION.of(
            description.pair_statistics(main, _DESCRIBED, by=["sex"])
        ),
        tables.BIOMARKER_QUANTILE: tables.BIOMARKER_QUANTILE.of(
            description.lognormal_quantiles(main.filter(sex="all"), _DESCRIBED)
        ),
    }
