"""The SNPs to score."""

from importlib.resources import files

import polars as pl


def packaged_panel() -> pl.DataFrame:
    """The 1,289 index SNPs of Suzuki et al., Nature 627:347 (2024), CC BY 4.0, with positions in both builds.

    >>> packaged_panel().select(pl.len(), pl.n_unique("cluster")).row(0)
    (1289, 8)
    """
    return pl.read_csv(files(__package__).joinpath("suzuki2024.tsv").read_bytes(), separator="\t")
