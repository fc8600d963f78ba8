"""The SNPs to score: the packaged panel, a user's own table, or a PGS Catalog scoring file."""

from importlib.resources import files
from pathlib import Path

import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics import pgs_catalog
from omop_t2d.genetics.identifiers import RSID_COLUMNS
from omop_t2d.genetics.readers.fileset import plain_chrom
from omop_t2d.genetics.tables import PANEL_SNP, TOTAL
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.read import read_table

MAX_SNPS = 100_000
"""Every call is stored and becomes a node of the model, so genome-wide scores are out of scope."""
BUILD_COLUMNS: dict[str | None, str] = {"GRCh38": "pos_grch38", "GRCh37": "pos_grch37", None: "position"}

_NAMES = ["rsid", "chrom", *BUILD_COLUMNS.values(), "risk_allele", "other_allele", "beta", "cluster", "locus"]
_SCHEMA = {name: PANEL_SNP.schema[name] for name in (*_NAMES, "panel_frequency")}
_ALIASES = {
    "rsid": (*RSID_COLUMNS[1:], "id"),
    "chrom": ("chr", "chromosome", "chr_name"),
    "pos_grch38": ("pos_hg38", "position_grch38"),
    "pos_grch37": ("pos_hg19", "position_grch37"),
    "position": ("pos", "bp", "chr_position", "base_pair_location"),
    "risk_allele": ("effect_allele", "ea", "a1"),
    "other_allele": ("non_effect_allele", "nea", "oa", "a2"),
    "beta": ("effect_weight", "weight"),
    "odds_ratio": ("or",),
    "locus": ("locus_name",),
    "panel_frequency": ("risk_allele_frequency", "allelefrequency_effect", "effect_allele_frequency", "eaf"),
}


def packaged_panel() -> pl.DataFrame:
    """The 1,289 index SNPs of Suzuki et al., Nature 627:347 (2024), CC BY 4.0, with positions in both builds.

    >>> packaged_panel().select(pl.len(), pl.n_unique("cluster")).row(0)
    (1289, 8)
    """
    return pl.read_csv(files("omop_t2d.genetics").joinpath("suzuki2024.tsv").read_bytes(), separator="\t")


def load_panel(path: Path | None, settings: FileSettings) -> pl.DataFrame:
    """The panel's columns of `panel_snp`, in genome order. With no `path`, the packaged panel."""
    if path is None:
        return _tidy(packaged_panel().rename({"risk_allele_frequency": "panel_frequency"}))
    if header := pgs_catalog.read_header(path):
        rows = pgs_catalog.read_scoring_file(path, header, most=MAX_SNPS + 1)
    else:
        rows = _read_own(path, settings)
    if rows.is_empty():
        raise DataError(f"{path} lists no SNP. Add a row for each.")
    if rows.height > MAX_SNPS:
        raise DataError(f"{path} lists more than {MAX_SNPS:,} SNPs. Score a genome-wide file with plink2 instead.")
    panel = _tidy(rows)
    _check(panel, path)
    return panel


def _read_own(path: Path, settings: FileSettings) -> pl.DataFrame:
    columns = {**_SCHEMA, "odds_ratio": pl.Float64(), **dict.fromkeys(pgs_catalog.NOT_ADDITIVE, pl.Boolean())}
    rows = read_table(path, columns, required=["risk_allele"], aliases=_ALIASES, settings=settings)
    pgs_catalog.refuse_unless_additive(rows, path)
    return rows if rows["beta"].is_not_null().any() else rows.with_columns(beta=pl.col("odds_ratio").log())


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    panel = rows.select(pl.col(name) if name in rows.columns else pl.lit(None).alias(name) for name in _SCHEMA)
    panel = panel.cast(pl.Schema(_SCHEMA)).with_columns(pl.col("risk_allele", "other_allele").str.to_uppercase())
    spelled = {name: plain_chrom(name.removesuffix(".0")) for name in panel["chrom"].drop_nulls().unique()}
    # A spreadsheet's no-break space must not split a cluster in two.
    panel = panel.with_columns(pl.col("chrom").replace(spelled), pl.col("cluster").str.replace_all(r"\s+", " "))
    position = pl.coalesce(BUILD_COLUMNS.values())
    alleles = pl.concat_str("risk_allele", "other_allele", separator=":", ignore_nulls=True)
    named = pl.coalesce(pl.col("rsid").replace(".", None), pl.concat_str("chrom", position, alleles, separator=":"))
    number = pl.col("chrom").cast(pl.Int64, strict=False)
    return panel.with_columns(rsid=named).sort(number, "chrom", position, "rsid", "risk_allele", nulls_last=True)


def _check(panel: pl.DataFrame, path: Path) -> None:
    bases = r"^[ACGT]+$"
    position = pl.coalesce(BUILD_COLUMNS.values())
    place = pl.struct("chrom", position, pl.concat_list("risk_allele", "other_allele").list.sort())
    faults = {
        "no rsid and no position. Give it either": pl.col("rsid").is_null(),
        "no finite weight. Give it one in a column named beta or odds_ratio": ~pl.col("beta")
        .is_finite()
        .fill_null(False),
        "alleles that are not two different runs of A, C, G and T. Correct risk_allele and other_allele": (
            ~pl.col("risk_allele").str.contains(bases).fill_null(False)
            | ~pl.col("other_allele").str.contains(bases)
            | (pl.col("risk_allele") == pl.col("other_allele"))
        ),
        "a position that is not positive. Correct it": pl.min_horizontal(BUILD_COLUMNS.values()) < 1,
        f"the cluster `{TOTAL}`, which names the score of all SNPs. Rename it": pl.col("cluster") == TOTAL,
        "several rows that differ. Keep one row a SNP": (
            pl.col("rsid").is_duplicated() | (place.is_duplicated() & position.is_not_null())
        ),
    }
    distinct = panel.unique(maintain_order=True)
    for fault, condition in faults.items():
        if (faulty := distinct.filter(condition)).height:
            raise DataError(f"In {path}, {faulty['rsid'][0] or 'a SNP'} has {fault}.")
