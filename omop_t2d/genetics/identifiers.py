"""How files name samples and SNPs."""

from collections.abc import Iterable, Sequence

import polars as pl

from omop_t2d.tabular.header import plain_name

ID_COLUMNS = ("person_id", "research_id", "sample_id", "iid", "sample", "s", "subject_id")
"""Names of the column of sample ids, as OMOP, All of Us, PLINK and Hail write it."""
RSID_COLUMNS = ("rsid", "hm_rsid", "rs_id", "snp", "snp_id", "variant_id", "variant")


def present(header: Iterable[str], names: Sequence[str]) -> str | None:
    """The header's spelling of the first of `names` that it has."""
    spelled = {plain_name(name): name for name in header}
    return next((spelled[name] for name in names if name in spelled), None)


def sample_key(sample_id: pl.Expr) -> pl.Expr:
    """One spelling for each sample: a whole number is written plainly, also where PLINK has put a family id before it.

    >>> ids = pl.DataFrame({"id": ["0_17", "17_17", "017", "17.0", "3_17", "NA12878"]})
    >>> ids.select(sample_key(pl.col("id"))).to_series().to_list()
    ['17', '17', '17', '17', '3_17', 'NA12878']
    """
    text = sample_id.str.strip_chars()
    family, own = (text.str.split_exact("_", 1).struct[part] for part in (0, 1))
    has_family = ((family == "0") | (family == own)) & (text.str.count_matches("_", literal=True) == 1)
    number = pl.when(has_family).then(own).otherwise(text).str.strip_suffix(".0").cast(pl.Int64, strict=False)
    return pl.coalesce(number.cast(pl.String), text)
