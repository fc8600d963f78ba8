"""The genetics of a saved model: what it takes to read and score a later batch on the scale of the fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics import tabulate
from omop_t2d.genetics.ancestry import Ancestry, given_ancestry
from omop_t2d.genetics.ancestry_snps import project_batch, saved_targets
from omop_t2d.genetics.extraction import locate, read_counts
from omop_t2d.genetics.files import Spec, open_filesets
from omop_t2d.genetics.samples import Samples
from omop_t2d.genetics.scores import cluster_weights, weighted_sums
from omop_t2d.genetics.stored import MISSING, Calls, by_person, usable_snps
from omop_t2d.genetics.tables import ANCESTRY_SNP, GENETIC_SCORE_SCALE, PANEL_SNP
from omop_t2d.settings import Settings
from omop_t2d.stage import Results
from omop_t2d.store import Table


def save(results: Results, folder: Path) -> None:
    """Write the panel with its frequencies, the scale and the ancestry loadings. None holds a person's data."""
    folder.mkdir(parents=True, exist_ok=True)
    for table in (PANEL_SNP, GENETIC_SCORE_SCALE, ANCESTRY_SNP):
        with (folder / f"{table.name}.parquet").open("wb") as file:
            results.read(table).write_parquet(file)


def apply(
    folder: Path,
    genotypes: Spec,
    person_ids: Sequence[int] | np.ndarray | pl.Series,
    *,
    settings: Settings | None = None,
    ancestry: Path | None = None,
) -> tuple[Calls, pl.DataFrame]:
    """Calls at the saved SNPs, and `genetic_score` rows, for those of `person_ids` who are in the files.

    The files may be in either build. A saved SNP that they lack is missing in the calls, has its fate here in
    `Calls.snps`, and adds its saved mean to the scores. Scores are adjusted if the fit's estimated components can be
    found again, or if the fit's were given and `ancestry` gives the same ones for these people.
    """
    settings = settings or Settings.of()
    panel_snp, scale, ancestry_snp = (_load(folder, table) for table in (PANEL_SNP, GENETIC_SCORE_SCALE, ANCESTRY_SNP))
    saved = usable_snps(panel_snp)
    filesets = open_filesets(genotypes, settings)
    samples = Samples.of(filesets).among(pl.Series(person_ids, dtype=pl.Int64), "anyone in the extract")
    located = locate(filesets, saved, also=saved_targets(ancestry_snp))
    counts, disagreed = read_counts(filesets, samples, located.matches)

    # One batch's call rates must not decide what another person is scored on.
    lenient = settings.genetics.model_copy(update={"min_call_rate": 0.0})
    fates = tabulate.snp_fates(saved, [match.fate for match in located.matches], counts, disagreed, lenient)
    is_read = fates["snp_index"].is_not_null().to_numpy()
    if not is_read.any():
        raise DataError("None of the model's SNPs has a call for these people. Check the genotype files.")
    counts[~is_read] = MISSING
    snps = saved.with_columns(fates["fate"])
    imputed = np.where(is_read, saved["imputed"], 2 * saved["frequency"])
    raw = weighted_sums(counts, cluster_weights(saved)[1], imputed)

    known = Ancestry()
    if ancestry_snp.height:
        known = Ancestry(components=project_batch(filesets, located.index, samples, ancestry_snp))
    elif ancestry and (slopes := scale["slopes"][0]) is not None:
        known = Ancestry(components=_same_components(ancestry, samples, len(slopes), settings))
    coverage = tabulate.cluster_coverage(panel_snp.update(snps.select("snp_index", "fate"), on="snp_index"), lenient)
    is_scored = tabulate.call_rates(counts[is_read]) >= settings.genetics.min_person_call_rate
    scores = tabulate.person_scores(
        samples.people.filter(is_scored), raw[is_scored], scale, known.components_of(is_scored), coverage
    )
    return Calls(samples.people["person_id"].to_numpy(), snps, by_person(counts)), scores


def _same_components(path: Path, samples: Samples, count: int, settings: Settings) -> np.ndarray:
    components = given_ancestry(path, samples, settings).components
    if components is None or components.shape[1] < count:
        raise DataError(f"The model was adjusted for {count} components, and {path} has fewer. Give the same ones.")
    return components[:, :count]


def _load(folder: Path, table: Table) -> pl.DataFrame:
    path = folder / f"{table.name}.parquet"
    try:
        return table.conform(pl.read_parquet(path.read_bytes()))
    except (OSError, pl.exceptions.PolarsError):
        raise DataError(f"{path} is missing or damaged. Use a model that was trained with genotypes, whole.") from None
