"""Every benchmark of speed, one after another. Run it on an otherwise idle machine: `make bench`."""

import subprocess
import sys

from benchmarks.measure import DATA

OHDSI_DEFINITIONS = sorted(DATA.glob("[0-9]*.json"))
BENCHMARKS = {
    "commands": [],
    "whole_run": [],
    "training_step": [],
    "case_finding": ["--definition", str(OHDSI_DEFINITIONS[0])] if OHDSI_DEFINITIONS else [],
    "matching": [],
    "genotype_scoring": [],
}

for name, options in BENCHMARKS.items():
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
