"""Extracting and scoring the panel from a PLINK fileset of a million variants, beside `plink2 --score`.

Both read the 1,289 sites for every sample and compute nine scores. plink2 is told the sites by id and writes text.
The stage finds them by position and alleles in two builds, and also makes the calls, fates and coverage. It runs in
this process, so its times leave out starting Python. Variants that neither program reads are holes in a sparse file.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import measure_process, median_seconds, print_table
from omop_t2d.genetics import stage
from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.genetics.readers.fileset import shuffled
from omop_t2d.genetics.tables import GENETIC_SCORE
from tests.stages import context

FILLED = 8_000
"""Variants outside the panel that are given calls: the first that the estimate of ancestry draws."""


def write_fileset(prefix: Path, variants: int, people: int) -> None:
    rng = np.random.default_rng(0)
    panel = packaged_panel().rename({"pos_grch38": "position"})
    others = variants - panel.height
    step = 400_000_000 // others
    background = pl.DataFrame(
        {"chrom": rng.integers(1, 23, others), "position": np.cumsum(rng.integers(1, step, others))}
    ).with_columns(risk_allele=pl.lit("A"), other_allele=pl.lit("G"))
    sites = pl.concat([panel, background], how="diagonal").sort("chrom", "position").with_row_index("row")
    sites = sites.with_columns(id=pl.format("chr{}:{}:{}:{}", "chrom", "position", "other_allele", "risk_allele"))
    bim = sites.select("chrom", "id", pl.lit(0), "position", "risk_allele", "other_allele")
    bim.write_csv(prefix.with_suffix(".bim"), separator="\t", include_header=False)
    scored = sites.drop_nulls("rsid")
    weights = {name: pl.col("beta") * (pl.col("cluster") == name) for name in panel["cluster"].unique().sort()}
    scored.select("id", "risk_allele", total="beta", **weights).write_csv(
        prefix.with_suffix(".weights"), separator="\t", include_header=False
    )
    width, population = -(-people // 4), rng.integers(0, 4, people)
    with prefix.with_suffix(".bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        bed.truncate(3 + width * variants)
        for row in sorted({*scored["row"], *np.argsort(shuffled(sites["position"].to_numpy()))[:FILLED].tolist()}):
            copies = (rng.random((2, people), dtype=np.float32) < rng.beta(4, 4, 4)[population]).sum(axis=0)
            codes = np.where(rng.random(people, dtype=np.float32) < 0.002, 1, np.array([3, 2, 0])[copies])
            bed.seek(3 + width * row)
            bed.write((np.pad(codes, (0, -people % 4)).reshape(-1, 4) @ [1, 4, 16, 64]).astype(np.uint8).tobytes())
    prefix.with_suffix(".fam").write_text("".join(f"0\t{person}\t0\t0\t0\t-9\n" for person in range(1, people + 1)))


def compare(folder: Path, variants: int, people: int, *, repeats: int = 5) -> tuple[object, ...]:
    """A row of the table. The last cell is the largest difference between the two programs' total scores."""
    prefix = folder / f"genotypes_{variants}_{people}"
    write_fileset(prefix, variants, people)
    weights = prefix.with_suffix(".weights")
    command = ["plink2", "--bfile", prefix, "--extract", weights, "--score", weights, "cols=scoresums"]
    command += ["--score-col-nums", "3-11", "--threads", pl.thread_pool_size(), "--memory", 2000, "--out", prefix]
    plain, adjusting = context(folder, genetics={"ancestry_snps": 0}), context(folder)
    theirs = median_seconds(lambda: measure_process(*command), repeats=repeats)
    ours = median_seconds(lambda: stage.run(plain, prefix), repeats=repeats)
    with_ancestry = median_seconds(lambda: stage.run(adjusting, prefix), repeats=1)
    expected = pl.read_csv(prefix.with_suffix(".sscore"), separator="\t")["SCORE1_SUM"]
    totals = stage.run(plain, prefix).tables[GENETIC_SCORE].filter(cluster="total")["raw"]
    return f"{variants:,}", f"{people:,}", theirs, ours, theirs / ours, with_ancestry, (totals - expected).abs().max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the smallest size")
    sizes = [(1_000_000, 4_000), (1_000_000, 42_256), (10_000_000, 4_000)][: 1 if parser.parse_args().quick else None]
    if not shutil.which("plink2"):
        sys.exit("This benchmark needs plink2 on the PATH.")
    header = ["Variants", "People", "plink2 (s)", "omop-t2d (s)", "Times faster", "With ancestry (s)", "Largest gap"]
    # Not kept between runs: the files are gigabytes to any tool that copies their holes.
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, (compare(Path(folder), variants, people) for variants, people in sizes))


if __name__ == "__main__":
    main()
