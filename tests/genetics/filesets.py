"""Small genotype files in every format, written without the code under test."""

from itertools import combinations_with_replacement
from pathlib import Path
from typing import NamedTuple

import bgen
import cyvcf2
import numpy as np
import pgenlib
import polars as pl

from omop_t2d.genetics import stage
from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.genetics.stored import read_calls
from tests.stages import MemoryResults, context


class Row(NamedTuple):
    chrom: str
    position: int
    alleles: tuple
    calls: np.ndarray
    """People by 2 allele numbers, -1 if missing."""


def copies(row, allele):
    return np.where((row.calls < 0).any(axis=1), -1, (row.calls == row.alleles.index(allele)).sum(axis=1))


def panel_rows(people=40, snps=12, *, seed=0, missing=0.0, build="pos_grch38"):
    """Rows for some panel SNPs with the risk allele as REF or ALT at random, and the true counts by rsid."""
    rng = np.random.default_rng(seed)
    rows, truth = [], {}
    for snp in packaged_panel().sample(snps, seed=seed).sort("chrom", build).iter_rows(named=True):
        calls = rng.integers(0, 2, (people, 2))
        calls[rng.random(people) < missing] = -1
        alleles = tuple(rng.permutation([snp["risk_allele"], snp["other_allele"]]).tolist())
        rows.append(Row(str(snp["chrom"]), snp[build], alleles, calls))
        truth[snp["rsid"]] = copies(rows[-1], snp["risk_allele"]).tolist()
    return rows, truth


def structured_rows(populations, *, snps=300, background=600, fst=0.1, seed=0):
    """Panel SNPs, and others far from them, whose frequencies differ between `populations`."""
    rng = np.random.default_rng(seed)
    rows = panel_rows(1, snps, seed=seed)[0]
    rows += [Row(str(1 + i % 22), 260_000_000 + 10_000 * i, ("A", "G"), None) for i in range(background)]
    shape = 0.5 * (1 - fst) / fst
    frequencies = rng.beta(shape, shape, (len(rows), populations.max() + 1))[:, populations, None]
    calls = (rng.random((len(rows), len(populations), 2)) < frequencies).astype(int)
    return [row._replace(calls=each) for row, each in zip(rows, calls, strict=True)]


def _ids(rows, ids):
    return [str(name) for name in (range(1, len(rows[0].calls) + 1) if ids is None else ids)]


def write_vcf(prefix, rows, ids=None):
    lines = ["##fileformat=VCFv4.2", '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">']
    lines += [f"##contig=<ID={chrom}>" for chrom in dict.fromkeys(row.chrom for row in rows)]
    lines.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *_ids(rows, ids)]))
    for chrom, position, (ref, *alts), calls in rows:
        genotypes = "\t".join(f"{first}/{second}".replace("-1", ".") for first, second in calls)
        lines.append(f"{chrom}\t{position}\t.\t{ref}\t{','.join(alts)}\t.\t.\t.\tGT\t{genotypes}")
    path = Path(f"{prefix}.vcf")
    path.write_text("\n".join(lines) + "\n")
    return path


def _compress(prefix, rows, ids, ending, mode):
    text = write_vcf(prefix, rows, ids)
    source = cyvcf2.VCF(str(text))
    writer = cyvcf2.Writer(f"{prefix}{ending}", source, mode=mode)
    for record in source:
        writer.write_record(record)
    writer.close()
    text.unlink()
    return Path(f"{prefix}{ending}")


def write_bgzipped_vcf(prefix, rows, ids=None):
    return _compress(prefix, rows, ids, ".vcf.bgz", "wz")


def write_bcf(prefix, rows, ids=None):
    return _compress(prefix, rows, ids, ".bcf", "wb")


def write_bed(prefix, rows, ids=None):
    Path(f"{prefix}.fam").write_text("".join(f"family {name} 0 0 0 -9\n" for name in _ids(rows, ids)))
    lines = [f"{row.chrom}\t.\t0\t{row.position}\t{row.alleles[1]}\t{row.alleles[0]}\n" for row in rows]
    Path(f"{prefix}.bim").write_text("".join(lines))
    codes = np.array([[3, 2, 0, 1]])[0, [copies(row, row.alleles[1]) for row in rows]]
    codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4))).reshape(-1, 4)
    path = Path(f"{prefix}.bed")
    path.write_bytes(b"\x6c\x1b\x01" + (codes @ [1, 4, 16, 64]).astype(np.uint8).tobytes())
    return path


def write_pgen(prefix, rows, ids=None):
    names = _ids(rows, ids)
    Path(f"{prefix}.psam").write_text("#IID\tSEX\n" + "".join(f"{name}\tNA\n" for name in names))
    lines = [f"{row.chrom}\t{row.position}\t.\t{row.alleles[0]}\t{','.join(row.alleles[1:])}\n" for row in rows]
    Path(f"{prefix}.pvar").write_text("##source=test\n#CHROM\tPOS\tID\tREF\tALT\n" + "".join(lines))
    path = Path(f"{prefix}.pgen")
    most = max(len(row.alleles) for row in rows)
    with pgenlib.PgenWriter(bytes(path), len(names), len(rows), False, allele_ct_limit=most) as writer:
        for row in rows:
            writer.append_alleles(
                np.where(row.calls < 0, -9, row.calls).astype(np.int32).ravel(), False, len(row.alleles)
            )
    return path


def write_bgen(prefix, rows, ids=None, *, phased=False):
    path = Path(f"{prefix}.bgen")
    with bgen.BgenWriter(path, len(rows[0].calls), _ids(rows, ids)) as writer:
        for chrom, position, alleles, calls in rows:
            if phased:
                chances = np.eye(len(alleles))[calls].reshape(len(calls), -1)
            else:
                pairs = sorted(combinations_with_replacement(range(len(alleles)), 2), key=lambda pair: pair[::-1])
                chances = (np.sort(calls)[:, None] == np.array(pairs)).all(axis=2).astype(float)
            chances[(calls < 0).any(axis=1)] = np.nan
            writer.add_variant(".", ".", chrom, position, list(alleles), chances, phased=phased)
    return path


def write_phased_bgen_without_index(prefix, rows, ids=None):
    path = write_bgen(prefix, rows, ids, phased=True)
    Path(f"{path}.bgi").unlink()
    return path


MULTIALLELIC_WRITERS = [
    write_vcf,
    write_bgzipped_vcf,
    write_bcf,
    write_pgen,
    write_bgen,
    write_phased_bgen_without_index,
]
WRITERS = [write_bed, *MULTIALLELIC_WRITERS]


def run(genotypes, *, tables=None, protocol="recommended", genetics=None, **options):
    """The stage's tables, as results."""
    given = context(Path(), tables, protocol, genetics=genetics or {})
    outcome = stage.run(given, genotypes, **options)
    results = MemoryResults(outcome.tables)
    results.findings = " ".join(outcome.findings)
    return results


def called(results):
    """The stored counts by rsid."""
    calls = read_calls(results)
    return dict(zip(calls.snps["rsid"], calls.counts.T.tolist(), strict=True))


def write_table(path, **columns):
    pl.DataFrame(columns).write_csv(path, separator="\t")
    return path
