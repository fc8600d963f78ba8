"""Every command and its Python call, on a small input and on one ten times larger, with peak memory.

    python -m benchmarks.commands [--people 8000]

A command's time includes starting Python and importing libraries. A Python call is timed alone, in a fresh process
that has already imported `Study`.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

from benchmarks.measure import DATA, Usage, measure_process, print_table

SEED = 2027
"""No setting was chosen on data of this seed."""

PYTHON_CALL = """
import json, sys, time
from omop_t2d import Study
out, method, options = json.loads(sys.argv[1])
study = Study(out, seed=options.pop("seed", None), echo=None)
start = time.perf_counter()
getattr(study, method)(**options)
print(time.perf_counter() - start)
"""
POSITIONAL = ("sql", "person_id")


def plan(folder: Path, people: int) -> list[tuple[str, Path, dict]]:
    """Each command with its results folder and options, in an order in which they can run."""
    data, out = folder / "data", folder / "results"
    cdm, genotypes = {"cdm": str(data / "cdm")}, {"genotypes": str(data / "genotypes")}
    return [
        ("synth", data, {"people": people, "seed": SEED}),
        ("check", out, cdm),
        ("cohort", out, cdm | genotypes),
        ("genotypes", out, genotypes),
        *((stage, out, {}) for stage in ("train", "compare", "biomarkers", "simulate", "outcomes", "report", "export")),
        ("query", out, {"sql": "SELECT subtype, count(*) FROM subtype GROUP BY ALL"}),
        ("explain", out, {"person_id": None}),
        ("sql", out, {}),
        ("predict", folder / "predicted", {"model": str(out)} | cdm | genotypes),
    ]


def command_line(command: str, out: Path, options: dict) -> Usage:
    words = [
        word for name, value in options.items() for word in ([] if name in POSITIONAL else [f"--{name}"]) + [value]
    ]
    return measure_process(sys.executable, "-m", "omop_t2d", command, *words, "--out", out)


def python_seconds(command: str, out: Path, options: dict) -> float:
    return float(measure_process(sys.executable, "-c", PYTHON_CALL, json.dumps([str(out), command, options])).output)


def measure_all(people: int) -> dict[str, tuple[float, float, float]]:
    folder = DATA / "commands"
    shutil.rmtree(folder, ignore_errors=True)
    figures = {}
    for command, out, options in plan(folder, people):
        if command == "explain":
            a_case = {"sql": "SELECT max(person_id) FROM subtype", "format": "csv"}
            options = {"person_id": int(command_line("query", out, a_case).output.split()[-1])}
        usage = command_line(command, out, options)
        figures[command] = usage.seconds, python_seconds(command, out, options), usage.peak_gib
    shutil.rmtree(folder)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=8000, help="people in the small input")
    people = parser.parse_args().people
    small, large = measure_all(people), measure_all(10 * people)
    columns = [
        f"{size:,} people: {what}" for size in (people, 10 * people) for what in ("command, s", "Python, s", "GiB")
    ]
    print_table(
        ["Command", *columns, "Growth in time"],
        ([f"`{name}`", *small[name], *large[name], large[name][0] / small[name][0]] for name in small),
    )


if __name__ == "__main__":
    main()
