"""Each stage's place in the pipeline, and the inputs that it is handed.

A stage's module is imported only when it runs, so that `cohort` never waits for torch.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

from omop_t2d.cdm.extract import Extract, Sources
from omop_t2d.errors import DataError, UsageError
from omop_t2d.inputs import describe_cdm, describe_files, describe_genotypes
from omop_t2d.pipeline import Pipeline, Stage, Work
from omop_t2d.settings.files import FileSettings
from omop_t2d.stage import Context, Outcome

_COHORT_SECTIONS = ("files", "concepts", "phenotype", "matching", "features")
_ANALYSES = ("cohort", "genotypes", "train", "compare", "biomarkers", "simulate", "outcomes", "predict")

COHORT = Stage("cohort", _COHORT_SECTIONS)
GENOTYPES = Stage("genotypes", ("files", "genetics"), reads=("cohort",))
TRAIN = Stage("train", ("model", "subtypes"), reads=("cohort", "genotypes"), needs=("cohort",))
COMPARE = Stage("compare", ("compare",), reads=("cohort", "genotypes", "train"), needs=("cohort",))
BIOMARKERS_FROM_CDM = Stage("biomarkers", ("concepts", "biomarkers"), reads=("cohort",))
BIOMARKERS_FROM_TABLE = Stage("biomarkers", ("files", "biomarkers"))
SIMULATE = Stage("simulate", ("files", "simulation", "biomarkers"))
OUTCOMES = Stage("outcomes", ("concepts", "biomarkers", "outcomes"), reads=("cohort", "train", "biomarkers"))
OUTCOMES_FROM_TABLE = Stage("outcomes", ("outcomes",), reads=("biomarkers",))
PREDICT = Stage("predict", (*_COHORT_SECTIONS, "genetics"))
REPORT = Stage("report", reads=_ANALYSES, is_analysis=False)
EXPORT = Stage("export", ("export",), reads=_ANALYSES, is_analysis=False)
ROW_LEVEL = Stage("row_level", reads=_ANALYSES, is_analysis=False)


class Steps:
    """The stages of one call, which share one open extract.

    `frames` are those that the stored cohort was made from, if it was not made from files.
    """

    def __init__(self, pipeline: Pipeline, frames: Sources | None) -> None:
        self._pipeline = pipeline
        self._frames = frames
        self._extract: Extract | None = None

    def close(self) -> None:
        if self._extract:
            self._extract.close()

    def cohort(self, cdm: Sources, *, genotypes: Any, drop_samples: Path | None, cohort_table: Path | None) -> None:
        extract = self._open(cdm, self._pipeline.settings(COHORT).files)

        def work(context: Context) -> Outcome:
            from omop_t2d.cohort.stage import run

            genotyped = dropped = None
            if genotypes or drop_samples:
                from omop_t2d.genetics.samples import dropped_ids, sample_ids

                genotyped = sample_ids(genotypes, context.settings) if genotypes else None
                dropped = dropped_ids(drop_samples, context.settings) if drop_samples else None
            return run(context, extract, genotyped=genotyped, dropped=dropped, cohort_table=cohort_table)

        files = describe_files(drop_samples=drop_samples, cohort_table=cohort_table)
        self._pipeline.run(COHORT, work, describe_cdm(extract) | describe_genotypes(genotypes) | files)

    def genotypes(self, genotypes: Any, **files: Path | None) -> None:
        if genotypes is None:
            stored = self._pipeline.done("genotypes")
            self._pipeline.note(GENOTYPES, "the stored calls are kept" if stored else "skipped, as none were given")
            return
        work = _later("genetics.stage", genotypes, **files)
        self._pipeline.run(GENOTYPES, work, describe_genotypes(genotypes) | describe_files(**files))

    def train(self) -> None:
        self._pipeline.run(TRAIN, _later("training.stage"))

    def train_unless_done(self) -> None:
        if not self._pipeline.done("train"):
            self.train()

    def compare(self) -> None:
        self._pipeline.run(COMPARE, _later("evaluation.stage"))

    def biomarkers(self, *, table: Path | None, centres: Path | None) -> None:
        if table is None and not self._pipeline.done("cohort"):
            raise UsageError("Give --table FILE, or run `omop-t2d cohort` first to take the biomarkers from a CDM.")
        stage, extract = (BIOMARKERS_FROM_TABLE, None) if table else (BIOMARKERS_FROM_CDM, self._cohort_extract())
        work = _later("biomarkers.stage", extract=extract, table=table, centres=centres)
        self._pipeline.run(stage, work, describe_files(table=table, centres=centres))

    def biomarkers_unless_from_table(self) -> None:
        if self._biomarkers_are_from_table():
            remark = "those from --table are kept; `omop-t2d biomarkers` takes the extract's in their place"
            self._pipeline.note(BIOMARKERS_FROM_TABLE, remark)
        else:
            self.biomarkers(table=None, centres=None)

    def simulate(self, *, parameters: Path | None) -> None:
        work = _later("biomarkers.simulation", parameters=parameters)
        self._pipeline.run(SIMULATE, work, describe_files(parameters=parameters))

    def outcomes(self) -> None:
        if self._biomarkers_are_from_table() and not self._pipeline.done("train"):
            stage, extract = OUTCOMES_FROM_TABLE, None
        elif self._pipeline.done("cohort"):
            stage, extract = OUTCOMES, self._cohort_extract()
        else:
            raise UsageError(
                "There are no subtypes to test. Run `omop-t2d biomarkers` or `train` first, or correct --out."
            )
        self._pipeline.run(stage, _later("outcomes.stage", extract=extract))

    def predict(self, model: Path, cdm: Sources, *, genotypes: Any, ancestry: Path | None) -> None:
        from omop_t2d.training.saved import SavedModel, find_model

        folder = find_model(model)
        saved = SavedModel.load(folder, self._pipeline.resources)
        # How files are spelt belongs to the extract. All else starts as it was in training.
        self._pipeline.start_from(saved.settings.model_dump(mode="json", exclude={"files"}))
        extract = self._open(cdm, self._pipeline.settings(PREDICT).files)
        work = _later("prediction.stage", saved, folder, extract, genotypes=genotypes, ancestry=ancestry)
        files = describe_files(model=folder, ancestry=ancestry)
        self._pipeline.run(PREDICT, work, describe_cdm(extract) | describe_genotypes(genotypes) | files)

    def report(self) -> None:
        self._pipeline.store.require()
        self._pipeline.run(REPORT, _later("report.stage"))

    def export(self, *, row_level: bool) -> None:
        self._pipeline.store.require()
        stage, module = (ROW_LEVEL, "export.row_level") if row_level else (EXPORT, "export.stage")
        self._pipeline.run(stage, _later(module))

    def _biomarkers_are_from_table(self) -> bool:
        biomarkers = self._pipeline.done("biomarkers")
        return biomarkers is not None and "table" in biomarkers.inputs

    def _open(self, cdm: Sources, settings: FileSettings) -> Extract:
        self._extract = Extract(cdm, settings=settings, resources=self._pipeline.resources)
        return self._extract

    def _cohort_extract(self) -> Extract:
        """The extract that the stored cohort was made from, as it was then."""
        if self._extract:
            return self._extract
        cohort = self._pipeline.store.entries()["cohort"]
        cdm = cohort.inputs["cdm"]["paths"] or self._frames
        if cdm is None:
            raise UsageError("The cohort was made from frames in memory. Pass the same frames as `cdm`.")
        extract = self._open(cdm, FileSettings(**cohort.settings["files"]))
        if extract.fingerprint() != cohort.inputs["cdm"]["fingerprint"]:
            raise DataError("The extract has changed since the cohort was made. Run `cohort` again, or use `run`.")
        return extract


def _later(module: str, *arguments: Any, **options: Any) -> Work:
    """The `run` function of a module that is imported only when the work is done."""
    return lambda context: import_module(f"omop_t2d.{module}").run(context, *arguments, **options)
