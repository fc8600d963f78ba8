"""Case finding beside an OHDSI cohort definition, and the whole cohort stage beside a bare scan.

    python -m benchmarks.case_finding --definition 1032.json

The definition is a JSON file of the OHDSI PhenotypeLibrary, compiled by `duckcdm` and run in the same DuckDB on the
same Parquet files. Without one, that row is left out. Both sides are timed from a new connection to the table of cases.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.measure import DATA, measure_process, median_seconds, print_table
from omop_t2d.cdm.extract import Extract
from omop_t2d.engines.duck import DuckDBEngine
from omop_t2d.rules.library import load_data
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Resources, Settings
from omop_t2d.synthetic.write import write_extract

BARE_SCAN = """
    SELECT sum(person_id), sum(condition_concept_id), max(condition_start_date - DATE '2000-01-01')
    FROM condition_occurrence
    UNION ALL
    SELECT sum(person_id), sum(drug_concept_id), max(drug_exposure_start_date - DATE '2000-01-01') FROM drug_exposure
    UNION ALL
    SELECT sum(person_id), sum(measurement_concept_id), max(measurement_date - DATE '2000-01-01') FROM measurement
"""
# OHDSI finds labs and drugs under these two classes, which the synthetic vocabulary lacks.
CLASS_LINKS = """
    CREATE OR REPLACE TABLE class_link AS
    SELECT CASE concept_set WHEN 'hba1c' THEN 37059902 ELSE 21600744 END AS ancestor_concept_id,
           coalesce(descendant_concept_id, concept_id) AS descendant_concept_id
    FROM listed LEFT JOIN concept_ancestor ON ancestor_concept_id = concept_id
    WHERE concept_set = 'hba1c' OR (concept_set LIKE 'drug%' AND concept_set <> 'drug_insulin');
    CREATE TABLE linked AS FROM concept_ancestor UNION ALL BY NAME FROM class_link;
    CREATE OR REPLACE VIEW concept_ancestor AS FROM linked;
    CREATE TABLE cohort (cohort_definition_id INTEGER, subject_id BIGINT, cohort_start_date DATE, cohort_end_date DATE)
"""


def synthetic_cdm(people, case_share):
    folder = DATA / f"cdm_{people}_{case_share}"
    if not (folder / "synthetic.json").exists():
        write_extract(folder, people, seed=0, rows_per_person=250, case_share=case_share, genotypes=False)
    return folder / "cdm"


@contextmanager
def plain_duckdb(cdm, threads):
    """Views of the files, in a DuckDB with the same settings as ours."""
    with closing(DuckDBEngine(Resources(threads=threads))) as engine:
        for table in cdm.iterdir():
            engine.connection.read_parquet(str(table / "*.parquet")).create_view(table.name)
        yield engine.connection


def ohdsi_cases(cdm, threads, script):
    with plain_duckdb(cdm, threads) as connection:
        connection.register("listed", load_data("concepts"))
        connection.execute(f"{CLASS_LINKS}; {script}")
        return len(connection.sql("FROM cohort").pl())


def our_cases(cdm, threads):
    with Extract(cdm, resources=Resources(threads=threads)) as extract:
        return len(Rules(extract, Settings.of()).fetch("diabetes_case"))


def opened(cdm, threads):
    with Extract(cdm, resources=Resources(threads=threads)) as extract:
        return extract.set_aside


def compiled(definition):
    from duckcdm.circe import build_cohort_query
    from duckcdm.sqlrender import render, translate

    query = build_cohort_query(definition.read_text(), cdm_schema="main", target_table="main.cohort", cohort_id=1)
    return translate(render(query), "duckdb")


def timed(work):
    """The median wall time of `work`, its mean processor time, and its result."""
    result = work()
    start = time.process_time()
    return median_seconds(work, repeats=3, warm_ups=0), (time.process_time() - start) / 3, result


def rows(cdm, definition, threads):
    with plain_duckdb(cdm, threads) as connection:
        bare, processor, _ = timed(lambda: connection.sql(BARE_SCAN).fetchall())
    yield "Bare scan of three columns of three tables", bare, processor, 1.0, ""
    if definition:
        peer, processor, cases = timed(partial(ohdsi_cases, cdm, threads, compiled(definition)))
        yield f"OHDSI cohort {definition.stem}", peer, processor, peer / bare, f"{cases:,} cases"
    seconds, processor, cases = timed(partial(our_cases, cdm, threads))
    ratio = f"; {peer / seconds:.2f} times OHDSI's speed" if definition else ""
    yield "Case finding", seconds, processor, seconds / bare, f"{cases:,} cases{ratio}"
    seconds, processor, _ = timed(partial(opened, cdm, threads))
    yield "Of which opening the extract and screening its rows", seconds, processor, seconds / bare, ""

    for limit in ([], ["--memory-limit", "2GB"]):
        with tempfile.TemporaryDirectory() as out:
            command = [Path(sys.executable).with_name("omop-t2d"), "cohort", "--cdm", cdm, "--out", out]
            before = os.times()
            usage = measure_process(*command, "--threads", threads, *limit)
        after = os.times()
        processor = after.children_user + after.children_system - before.children_user - before.children_system
        name = " ".join(["`omop-t2d cohort", *limit]) + "`"
        yield name, usage.seconds, processor, usage.seconds / bare, f"peak {usage.peak_gib:.1f} GiB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=400_000, help="each has about 250 rows")
    parser.add_argument("--case-share", type=float, default=0.2)
    parser.add_argument("--definition", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    measured = rows(synthetic_cdm(options.people, options.case_share), options.definition, options.threads)
    print_table(["Work", "Seconds", "Processor seconds", "Bare scans", "Result"], measured)
