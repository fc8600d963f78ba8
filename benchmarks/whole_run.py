"""The commands that people wait for, up to a whole default `run` at the paper's size.

python -m benchmarks.whole_run
"""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DATA, measure_process, print_table
from omop_t2d import Study
from omop_t2d.synthetic.write import write_extract

OMOP_T2D = (sys.executable, "-m", "omop_t2d")
SMALL_CDM = Path(__file__).parents[1] / "fixtures/tiny_cdm"


def paper_sized_extract() -> Path:
    """An extract whose matched study has about 42,256 people, 8,000 codes and 4 million incidences."""
    folder = DATA / "paper_size"
    if not (folder / "synthetic.json").exists():
        write_extract(folder, 77_000, seed=2027, rows_per_person=470, codes=8000)
    return folder


def quick(*words: object) -> tuple[float, float]:
    usages = [measure_process(*OMOP_T2D, *words) for _ in range(5)]
    return statistics.median(usage.seconds for usage in usages), max(usage.peak_gib for usage in usages)


def rows(scratch: Path) -> Iterator[tuple]:
    yield "`--help`", *quick("--help")
    yield "`cohort` on a small CDM", *quick("cohort", "--cdm", SMALL_CDM, "--out", scratch / "small")
    demo = measure_process(*OMOP_T2D, "demo", "--out", scratch / "demo")
    yield "`demo`", demo.seconds, demo.peak_gib

    extract, study = paper_sized_extract(), Study(scratch / "run")
    command = (*OMOP_T2D, "run", "--cdm", extract / "cdm", "--genotypes", extract / "genotypes", "--out", study.out)
    run = measure_process(*command)
    report = (study.out / "report.html").stat().st_size / 1e6
    yield (
        f"`run`, {study.table('study_member').height:,} in the study, {report:.1f} MB report",
        run.seconds,
        run.peak_gib,
    )
    for stage, seconds in study.table("manifest")["stage", "seconds"].rows():
        yield f"of which `{stage}`", seconds, ""
    again = measure_process(*command)
    yield "`run` again, with nothing changed", again.seconds, again.peak_gib


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Work", "Seconds", "Peak GiB"], rows(Path(folder)))
