"""The Python interface: a method for each command."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from omop_t2d.cdm.extract import Extract, Sources
from omop_t2d.cohort.tables import PERSON_STATUS
from omop_t2d.errors import OmopT2dError, UsageError, explaining_system_errors
from omop_t2d.inputs import describe_files
from omop_t2d.pipeline import Pipeline
from omop_t2d.settings import Resources
from omop_t2d.settings.choices import merge, read_choices, resolve
from omop_t2d.stage import Outcome
from omop_t2d.steps import Steps
from omop_t2d.store import reader
from omop_t2d.store.database import FILE_NAME, connect
from omop_t2d.store.manifest import Entry
from omop_t2d.store.writer import open_for_writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | Path
SubtypeCount = int | Literal["auto"]


class Study:
    """A results folder, new or earlier, and the stages that fill it. The database is open only during a call.

    `config` is a study file or a dict of the same shape. `cohort` and `run` start from the default settings; a later
    stage starts from those of the results that it reads. `echo` is given each line of what the stages found.
    `resources` are `threads`, `memory_limit`, `engine`, `spark`, `device` and `kernels`.
    """

    def __init__(
        self,
        out: File = "omop-t2d-results",
        *,
        protocol: Literal["recommended", "paper"] | None = None,
        config: File | Mapping[str, Any] | None = None,
        seed: int | None = None,
        echo: Callable[[str], object] | None = print,
        **resources: Any,
    ) -> None:
        self.out = Path(out).expanduser().absolute()
        self._choices = read_choices(merge(read_choices(config or {}), {"protocol": protocol, "seed": seed}))
        self._resources = Resources.of(**resources)
        self._echo = echo or (lambda line: None)
        self._cdm: Sources | None = None

    def run(
        self,
        cdm: Sources,
        *,
        genotypes: File | None = None,
        panel: File | None = None,
        ancestry: File | None = None,
        drop_samples: File | None = None,
        cohort_table: File | None = None,
        subtypes: SubtypeCount | None = None,
        holdout: float | None = None,
    ) -> pl.DataFrame:
        """Run every stage that the data supports, keeping those that are unchanged. Returns the manifest."""
        if genotypes is None and (panel or ancestry):
            raise UsageError("--panel and --ancestry describe genotypes. Give --genotypes too.")
        with self._steps(cdm, whole=True, subtypes={"count": subtypes}, biomarkers={"holdout": holdout}) as steps:
            files = _paths(panel=panel, ancestry=ancestry, drop_samples=drop_samples)
            describe_files(**files)  # A mistyped path should not cost the time of the cohort.
            steps.cohort(cdm, genotypes=genotypes, **_paths(drop_samples=drop_samples, cohort_table=cohort_table))
            steps.genotypes(genotypes, **files)
            steps.train()
            steps.compare()
            steps.biomarkers_unless_from_table()
            steps.simulate(parameters=None)
            steps.outcomes()
            steps.report()
        return self.table("manifest")

    def demo(self, *, people: int | None = None) -> pl.DataFrame:
        """Make a synthetic extract with genotypes under `synthetic/`, and `run` on it."""
        from omop_t2d.synthetic.write import DEMO_PEOPLE, write_extract

        if (entries := self._entries()) and not _is_demo(entries):
            raise UsageError(f"{self.out} holds results that the demo would replace. Give it another --out.")
        made = write_extract(self.out / "synthetic", people or DEMO_PEOPLE, seed=resolve(self._choices).seed)
        self._say(made.findings)
        return self.run(made.cdm, genotypes=made.genotypes)

    def synth(self, people: int | None = None, **options: Any) -> pl.DataFrame:
        """Write a synthetic extract into the folder: `cdm/`, `genotypes/` and the planted truth, which is returned."""
        from omop_t2d.synthetic.write import DEMO_PEOPLE, write_extract

        made = write_extract(self.out, people or DEMO_PEOPLE, seed=resolve(self._choices).seed, **options)
        self._say(made.findings)
        return pl.read_parquet(made.truth, glob=False)

    def check(self, cdm: Sources) -> dict[str, pl.DataFrame]:
        """What the extract holds, what is missing or odd, and which analyses it supports. Nothing is stored."""
        from omop_t2d.cohort.check import check

        settings = resolve(self._choices)
        with explaining_system_errors(), Extract(cdm, settings=settings.files, resources=self._resources) as extract:
            return self._shown(check(extract, settings))

    def cohort(
        self,
        cdm: Sources,
        *,
        genotypes: File | None = None,
        drop_samples: File | None = None,
        cohort_table: File | None = None,
    ) -> pl.DataFrame:
        """Find cases and controls, match them and collect their codes. Returns `study_member`.

        `cdm` is a path, several paths, or a dict of polars or pandas frames by table name.
        """
        with self._steps(cdm) as steps:
            steps.cohort(cdm, genotypes=genotypes, **_paths(drop_samples=drop_samples, cohort_table=cohort_table))
        return self.table("study_member")

    def genotypes(
        self,
        genotypes: File,
        *,
        panel: File | None = None,
        ancestry: File | None = None,
        drop_samples: File | None = None,
    ) -> pl.DataFrame:
        """Read the panel's SNPs and compute genetic scores. Returns `genetic_score`."""
        with self._steps() as steps:
            steps.genotypes(genotypes, **_paths(panel=panel, ancestry=ancestry, drop_samples=drop_samples))
        return self.table("genetic_score")

    def train(self, *, subtypes: SubtypeCount | None = None) -> pl.DataFrame:
        """Train the hypergraph model and find subtypes. Returns `subtype`."""
        with self._steps(subtypes={"count": subtypes}) as steps:
            steps.train()
        return self.table("subtype")

    def compare(self) -> pl.DataFrame:
        """Fit the baselines, and the hypergraph if it has not been trained. Returns `model_metric`."""
        with self._steps() as steps:
            steps.train_unless_done()
            steps.compare()
        return self.table("model_metric")

    def biomarkers(
        self,
        *,
        table: File | None = None,
        holdout: float | None = None,
        centres: File | None = None,
        cdm: Sources | None = None,
    ) -> pl.DataFrame:
        """Find Ahlqvist subtypes, in a plain table or else in the cohort's extract. Returns `biomarker_subtype`.

        `cdm` is needed only where another `Study` made the cohort from frames.
        """
        with self._steps(cdm, biomarkers={"holdout": holdout}) as steps:
            steps.biomarkers(**_paths(table=table, centres=centres))
        return self.table("biomarker_subtype")

    def simulate(self, *, parameters: File | None = None) -> pl.DataFrame:
        """Cluster virtual patients. Returns how often each subtype was reproduced."""
        with self._steps() as steps:
            steps.simulate(**_paths(parameters=parameters))
        return self.table("virtual_reproduction")

    def outcomes(self, *, cdm: Sources | None = None) -> pl.DataFrame:
        """Test every grouping against later outcomes. Returns `hazard_ratio`. `cdm` is as for `biomarkers`."""
        with self._steps(cdm) as steps:
            steps.outcomes()
        return self.table("hazard_ratio")

    def predict(
        self, model: File, cdm: Sources, *, genotypes: File | None = None, ancestry: File | None = None
    ) -> pl.DataFrame:
        """Apply a saved model to another extract, in a results folder of its own. Returns `prediction`."""
        with self._steps(cdm) as steps:
            steps.predict(Path(model).expanduser(), cdm, genotypes=genotypes, **_paths(ancestry=ancestry))
        return self.table("prediction")

    def report(self) -> Path:
        """Write the report and its figures. Returns the report's path."""
        with self._steps() as steps:
            steps.report()
        return self.out / "report.html"

    def export(self, *, min_cell: int | None = None, row_level: bool = False) -> Path:
        """Write aggregate tables and a report that are fit to share, or with `row_level` every table, which is not."""
        with self._steps(export={"min_cell": min_cell}) as steps:
            steps.export(row_level=row_level)
        return self.out / ("row_level" if row_level else "export")

    def explain(self, person_id: int) -> dict[str, pl.DataFrame]:
        """Why a person has their status, with the rows that decided it."""
        from omop_t2d.cohort.explain import explain

        with reader.open_for_reading(self.out) as results:
            if not results.has(PERSON_STATUS):
                if "predict" in results.entries():
                    raise UsageError("This extract has no case to explain. The table scored_person has each status.")
                results.require("cohort")
            return self._shown(explain(results, person_id))

    def sql(self, *, dialect: str = "duckdb", step: str | None = None) -> str:
        """The clinical rules as they run, with the settings of the stored results if there are any."""
        from omop_t2d.rules.listing import listing

        entries = self._entries()
        ran = [entries[name] for name in ("outcomes", "biomarkers", "cohort", "predict") if name in entries]
        layers = [entry.choices for entry in ran]
        if "protocol" not in self._choices:  # Stages may have run under different protocols, so lay each one's values.
            layers += [entry.settings | {"protocol": entry.protocol} for entry in ran]
        return listing(resolve(merge(*layers, self._choices)), dialect, step)

    @staticmethod
    def extract_sql(*, dataset: str, bucket: str, all_of_us: bool = True) -> str:
        """The BigQuery SQL that exports just the tables and columns that are read, in a layout that `cdm` takes."""
        from omop_t2d.cdm.bigquery import extract_sql

        return extract_sql(dataset, bucket, all_of_us=all_of_us)

    def query(self, sql: str) -> pl.DataFrame:
        """Run a SELECT on the results. It cannot change them."""
        return reader.query(self.out, sql)

    def tables(self) -> list[str]:
        """The names of the stored tables."""
        with reader.open_for_reading(self.out) as results:
            return results.names()

    def table(self, name: str) -> pl.DataFrame:
        """A stored table."""
        with reader.open_for_reading(self.out) as results:
            return results.read_whole(name)

    def figures(self) -> dict[str, str]:
        """The title of each figure that the results support, by name."""
        from omop_t2d.report.figures import figure_names

        with reader.open_for_reading(self.out) as results:
            return figure_names(results)

    def figure(self, name: str) -> "Figure":
        """A figure of the report, which a notebook shows inline."""
        from omop_t2d.report.figures import figure

        with reader.open_for_reading(self.out) as results:
            return figure(results, name)

    def _repr_html_(self) -> str | None:
        """The report's opening answers, for a notebook."""
        from omop_t2d.report.summary import summary_html

        with suppress(OmopT2dError), reader.open_for_reading(self.out) as results:
            return summary_html(results)
        return None

    def __repr__(self) -> str:
        return f"Study({str(self.out)!r})"

    @contextmanager
    def _steps(self, cdm: Sources | None = None, *, whole: bool = False, **options: Any) -> Iterator[Steps]:
        self._cdm = self._cdm if cdm is None else cdm
        choices = read_choices(merge(self._choices, options))
        with explaining_system_errors(), open_for_writing(self.out) as store:
            pipeline = Pipeline(store, choices, self._resources, self._echo, whole=whole)
            with closing(Steps(pipeline, self._cdm)) as steps:
                yield steps

    def _entries(self) -> dict[str, Entry]:
        """The manifest, which is empty for a new folder."""
        if not (self.out / FILE_NAME).is_file():
            return {}
        with connect(self.out, read_only=True) as connection:
            return reader.Reader(connection, self.out).entries()

    def _shown(self, outcome: Outcome) -> dict[str, pl.DataFrame]:
        self._say(outcome.findings)
        return {table.name: table.conform(frame) for table, frame in outcome.tables.items()}

    def _say(self, findings: Sequence[str]) -> None:
        for finding in findings:
            self._echo(finding)


def _is_demo(entries: Mapping[str, Entry]) -> bool:
    paths = entries["cohort"].inputs["cdm"]["paths"] if "cohort" in entries else None
    return paths is not None and Path(paths[0]).match("synthetic/cdm")


def _paths(**files: File | None) -> dict[str, Any]:
    return {name: None if path is None else Path(path).expanduser() for name, path in files.items()}
