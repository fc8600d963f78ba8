"""Timing, peak memory and table printing for the benchmarks."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parent / ".data"
"""Generated inputs, kept between runs."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_gib: float
    output: str


def median_seconds(work: Callable[[], object], *, repeats: int = 3, warm_ups: int = 1) -> float:
    """The median wall time of `work` in this process."""
    times = []
    for _ in range(warm_ups + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_ups:])


def measure_process(*command: object) -> Usage:
    """Run a command, and give its wall time, peak resident memory and standard output."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(words)} exited with {process.returncode}:\n{errors.read()}")
        return Usage(seconds, usage.ru_maxrss / 2**20, output.read())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
