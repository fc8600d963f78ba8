"""Running stages against the store: which settings apply, what can be kept, and what is committed."""

import hashlib
import json
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from threadpoolctl import threadpool_limits

from omop_t2d.errors import UnsupportedError, UsageError
from omop_t2d.rules.version import SQL_VERSION, sql_hash
from omop_t2d.settings import Resources, Settings
from omop_t2d.settings.choices import Choices, merge, resolve
from omop_t2d.stage import Context, Outcome
from omop_t2d.store.files import pending_folder
from omop_t2d.store.manifest import Entry
from omop_t2d.store.writer import Writer

Work = Callable[[Context], Outcome]

RECORDED_PACKAGES = (
    *("omop-t2d", "duckdb", "polars", "sqlglot", "numpy", "scipy", "scikit-learn", "torch", "xgboost", "xgboost-cpu"),
    *("lifelines", "pgenlib", "bgen", "cyvcf2", "pyspark"),
)


@dataclass(frozen=True)
class Stage:
    """A stage's place in the pipeline."""

    name: str
    sections: tuple[str, ...] = ()
    """The parts of the settings that it uses."""
    reads: tuple[str, ...] = ()
    """The stages whose results it uses where there are any. When one of them runs, this one's results go stale."""
    needs: tuple[str, ...] = ()
    """Those among `reads` that it cannot do without."""
    is_analysis: bool = True
    """Or else it only writes out what the analyses found."""


class Pipeline:
    """Stages run one after another on one open store.

    With `whole`, as in `run`, the user's choices alone decide the settings, a stage whose inputs and settings are
    unchanged is kept, and one that the data cannot support is recorded as skipped.
    """

    def __init__(
        self,
        store: Writer,
        choices: Choices,
        resources: Resources,
        echo: Callable[[str], object],
        *,
        whole: bool = False,
    ) -> None:
        self.store = store
        self.resources = resources
        self._choices = choices
        self._echo = echo
        self._whole = whole

    def run(self, stage: Stage, work: Work, inputs: Mapping[str, Any] | None = None) -> None:
        """Do a stage's `work` and commit it. `inputs` identify the files that it reads."""
        self._refuse_to_mix(stage)
        settings = self.settings(stage)
        entry = self._entry(stage, settings, dict(inputs or {}))
        earlier = self.store.entries().get(stage.name)
        if self._whole and earlier and self._still_holds(earlier, entry):
            if earlier.choices != entry.choices:
                self.store.amend(replace(earlier, choices=entry.choices))
            self.note(stage, "unchanged")
            self._report(earlier)
            return

        basis = f"{settings.protocol} protocol, seed {settings.seed}"
        self.note(stage, basis if stage.is_analysis else "from the stored results")
        start = time.perf_counter()
        context = Context(settings, self.resources, self.store, pending_folder(self.store.folder, entry.run_id))
        context.folder.mkdir(parents=True)
        try:
            with threadpool_limits(self.resources.threads):
                outcome = work(context)
        except UnsupportedError as reason:
            # Nothing can follow a cohort that failed, so that ends the run.
            if not self._whole or stage.name == "cohort":
                raise
            outcome, entry = Outcome({}, [f"Skipped. {reason}"]), replace(entry, status="skipped")
        entry = entry.finished(outcome.findings, seconds=time.perf_counter() - start)
        stale = self.store.commit(entry, outcome.tables)
        self._report(entry)
        if stale:
            self._echo(f"  Removed, as they no longer match: the earlier results of {', '.join(stale)}.")

    def start_from(self, saved: Choices) -> None:
        """Lay the user's choices over a saved model's settings."""
        if self._choices.get("protocol", saved["protocol"]) != saved["protocol"]:
            raise UsageError(f"The model was trained under the {saved['protocol']} protocol. Leave out --protocol.")
        self._choices = merge(saved, self._choices)

    def note(self, stage: Stage, remark: str) -> None:
        self._echo(f"{stage.name}: {remark}")

    def done(self, name: str) -> Entry | None:
        """The manifest's entry for a stage that has results."""
        entry = self.store.entries().get(name)
        return entry if entry and entry.status == "done" else None

    def settings(self, stage: Stage) -> Settings:
        """The settings for a stage. Sections that only earlier stages use stay as those stages had them."""
        settings = resolve(self._choices_for(stage))
        for earlier in self._upstream(stage):
            fixed = {name: values for name, values in earlier.settings.items() if name not in stage.sections}
            wanted = settings.model_dump(mode="json")
            settings = resolve(merge(wanted, fixed))
            for name in fixed:
                self._refuse_change(earlier, name, wanted[name])
        return settings

    def _refuse_to_mix(self, stage: Stage) -> None:
        """A study and the predictions for another extract have tables of the same names, so they keep apart."""
        entries = self.store.entries()
        if stage.is_analysis and entries and ("predict" in entries) != (stage.name == "predict"):
            held = "the results of `predict`" if "predict" in entries else "a study"
            raise UsageError(f"{self.store.folder} holds {held}. Give `{stage.name}` a folder of its own with --out.")

    def _refuse_change(self, earlier: Entry, section: str, wanted: Mapping[str, Any]) -> None:
        for key in self._choices.get(section, {}):
            if wanted[key] != earlier.settings[section].get(key):
                raise UsageError(
                    f"The stored {earlier.stage} results were made with another value of {section}.{key}. "
                    f"Run `{earlier.stage}` again with the new setting."
                )

    def _choices_for(self, stage: Stage) -> Choices:
        """The user's choices, over those of the cohort or of the latest stage that this one reads."""
        before = [entry for name, entry in self.store.entries().items() if name in ("cohort", *stage.reads)]
        if self._whole or stage.name in ("cohort", "predict") or not before:
            return self._choices
        return merge(before[-1].choices, self._choices)

    def _upstream(self, stage: Stage) -> list[Entry]:
        for name in stage.needs:
            self.store.require(name)
        return [entry for entry in map(self.done, stage.reads) if entry]

    def _entry(self, stage: Stage, settings: Settings, inputs: dict[str, Any]) -> Entry:
        used = settings.model_dump(mode="json", include=set(stage.sections))
        upstream = {name: entry.run_id for name, entry in self.store.entries().items() if name in stage.reads}
        versions = _package_versions()
        decisive = [used, settings.seed, settings.protocol, inputs, upstream, sql_hash(), versions]
        return Entry(
            stage=stage.name,
            protocol=settings.protocol,
            seed=settings.seed,
            settings=used,
            choices=self._choices_for(stage),
            inputs=inputs,
            sql_version=str(SQL_VERSION),
            sql_hash=sql_hash(),
            package_versions=versions,
            fingerprint=hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest(),
            depends_on=list(stage.reads),
            run_id=uuid.uuid4().hex,
        )

    def _still_holds(self, earlier: Entry, wanted: Entry) -> bool:
        files_intact = all((self.store.folder / name).is_file() for name in earlier.files)
        return earlier.fingerprint == wanted.fingerprint and files_intact

    def _report(self, entry: Entry) -> None:
        for finding in entry.findings:
            self._echo(f"  {finding}")


@cache
def _package_versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
