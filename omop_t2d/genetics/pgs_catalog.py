"""Scoring files of the PGS Catalog (format 2.0), as submitted or harmonised."""

import io
from itertools import takewhile
from pathlib import Path

import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.readers.fileset import damaged, reading

NOT_ADDITIVE = ("is_dominant", "is_recessive", "is_haplotype", "is_diplotype", "is_interaction")
_SIGNATURE = b"###PGS CATALOG"
_POSITIONS = {"grch38": "pos_grch38", "hg38": "pos_grch38", "grch37": "pos_grch37", "hg19": "pos_grch37"}
_OPTIONAL = ["rsID", "hm_rsID", "chr_name", "hm_chr", "chr_position", "hm_pos", "other_allele", "hm_inferOtherAllele"]


def read_header(path: Path) -> dict[str, str] | None:
    """The `#key=value` lines of a scoring file. None if `path` is some other file."""
    import pyarrow as pa

    if not path.is_file():
        return None
    with reading(path), pa.input_stream(path) as stream:
        start = stream.read(2**16).removeprefix(b"\xef\xbb\xbf")
    if not start.upper().replace(b"### ", b"###").startswith(_SIGNATURE):
        return None
    lines = takewhile(lambda line: line.startswith("#"), io.StringIO(start.decode(errors="replace")))
    return {key.lstrip("#").lower(): value.strip() for key, _, value in (line.partition("=") for line in lines)}


def read_scoring_file(path: Path, header: dict[str, str], *, most: int) -> pl.DataFrame:
    """Up to `most` variants, under the names of `panel_snp`. They have no cluster, so they give a total score only."""
    with reading(path):
        scan = pl.scan_csv(path, separator="\t", comment_prefix="#", quote_char=None, infer_schema=False, glob=False)
        rows = scan.head(most).collect().filter(pl.any_horizontal(pl.all().is_not_null()))
    flags = [pl.col(name).str.to_lowercase() == "true" for name in NOT_ADDITIVE if name in rows.columns]
    refuse_unless_additive(rows.with_columns(flags), path)
    if not {"effect_allele", "effect_weight"} <= set(rows.columns):
        raise damaged(path, "lacks effect_allele or effect_weight")
    absent = [name for name in (*_OPTIONAL, "locus_name", "allelefrequency_effect") if name not in rows.columns]
    rows = rows.with_columns(pl.lit(None, dtype=pl.String).alias(name) for name in absent)
    weight = pl.col("effect_weight").cast(pl.Float64, strict=False)
    is_ratio = header.get("weight_type", "").upper() in ("OR", "HR") and rows.select((weight > 0).all()).item()
    inferred = pl.col("hm_inferOtherAllele")
    return rows.select(
        rsid=pl.coalesce("rsID", "hm_rsID"),
        chrom=pl.coalesce("hm_chr", "chr_name"),
        risk_allele="effect_allele",
        other_allele=pl.coalesce("other_allele", pl.when(~inferred.str.contains("/")).then(inferred)),
        beta=weight.log() if is_ratio else weight,
        locus="locus_name",
        panel_frequency=pl.col("allelefrequency_effect").cast(pl.Float64, strict=False),
        **{name: pl.col(column).cast(pl.Int64, strict=False) for name, column in _position_columns(header).items()},
    )


def refuse_unless_additive(rows: pl.DataFrame, path: Path) -> None:
    """Stop at a score that is not a sum of weights times allele counts."""
    marked = [name for name in NOT_ADDITIVE if name in rows.columns and rows[name].any()]
    if found := marked + [name for name in rows.columns if name.startswith("dosage_")]:
        raise DataError(f"{path} is not an additive score (see its column {found[0]}). Choose an additive one.")


def _position_columns(header: dict[str, str]) -> dict[str, str]:
    """The file's column for each build. A harmonised file may serve both."""
    submitted = _POSITIONS.get(header.get("genome_build", "").lower())
    if harmonised := _POSITIONS.get(header.get("hmpos_build", "").lower()):
        return {**({submitted: "chr_position"} if submitted else {}), harmonised: "hm_pos"}
    return {submitted or "position": "chr_position"}
