"""The train stage: the hypergraph on each modality, what drives it, the subtypes, and the saved model."""

import polars as pl

from omop_t2d.cohort.tables import CODE_FEATURE, CONCEPT_NAME, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.dataset import Dataset, load_dataset
from omop_t2d.evaluation.scoring import NOT_ABSOLUTE_RISKS, describe_auroc, evaluate
from omop_t2d.evaluation.tables import HYPERGRAPH, MODEL_SUMMARY
from omop_t2d.genetics import frozen
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.progress import track
from omop_t2d.stage import Context, Outcome
from omop_t2d.study_digest import StudyDigest
from omop_t2d.subtypes.tables import SUBTYPE_SUMMARY, SUBTYPE_VERDICT
from omop_t2d.training import drivers
from omop_t2d.training.saved import FOLDER, GENETICS, SavedModel, SavedSubtypes
from omop_t2d.training.subtype_tables import tabulate
from omop_t2d.training.subtyping import Classifiers, Subtypes, Subtyping
from omop_t2d.training.tables import DRIVER, PERSON_DRIVER, TRAINING_RUN


def run(context: Context) -> Outcome:
    """Fit the risk model and the subtypes, describe both, and leave the model in the stage's folder."""
    results, settings = context.results, context.settings
    dataset = load_dataset(results, settings)
    concepts = dataset.concept_ids.to_frame().join(
        results.read(CONCEPT_NAME, "concept_id", "concept_name"), on="concept_id", how="left", maintain_order="left"
    )
    subtyping = Subtyping(dataset, settings)
    classifiers = _fit_all(context, dataset, clusters=subtyping.embedded_clusters)
    placed = subtyping.placed(results.read(CODE_FEATURE, "person_id")["person_id"].unique())
    subtypes = subtyping.form(placed, classifiers)
    described = tabulate(context, subtyping, subtypes, placed, concepts)
    _save(context, dataset, classifiers, subtypes, described)

    fullest, names = classifiers[dataset.modalities[-1]][0], drivers.feature_names(dataset, concepts)
    tables = {
        **evaluate(_predictions(dataset, classifiers), results, settings),
        TRAINING_RUN: _runs(dataset, classifiers),
        DRIVER: drivers.overall_drivers(fullest, dataset, names),
        PERSON_DRIVER: drivers.person_drivers(fullest, dataset, names, listed=settings.subtypes.listed_drivers),
        **described.tables,
    }
    aurocs = "; ".join(f"{name} {describe_auroc(tables[MODEL_SUMMARY], HYPERGRAPH, name)}" for name in classifiers)
    return Outcome(tables, [f"Test AUROC: {aurocs}.", NOT_ABSOLUTE_RISKS, *described.findings])


def _fit_all(context: Context, dataset: Dataset, *, clusters: int) -> Classifiers:
    settings = context.settings
    train, validation, others = dataset.rows("train"), dataset.rows("validation"), dataset.rows("validation", "test")
    fitted: dict[str, list[HypergraphClassifier]] = {modality: [] for modality in dataset.modalities}
    for modality, repeat in track([(name, n) for name in fitted for n in range(settings.model.repeats)], "Training"):
        classifier = HypergraphClassifier.from_settings(settings, context.resources, settings.seed + repeat)
        classifier.set_params(clusters=clusters, cluster_people=settings.subtypes.clustered_people)
        classifier.fit(
            dataset.inputs(modality, train),
            dataset.labels[train],
            validation=(dataset.inputs(modality, validation), dataset.labels[validation]),
            unlabelled=dataset.inputs(modality, others) if settings.model.graph == "all" else None,
        )
        fitted[modality].append(classifier)
    return fitted


def _predictions(dataset: Dataset, classifiers: Classifiers) -> pl.DataFrame:
    study = dataset.rows()
    return pl.concat(
        dataset.people[study].select(
            "person_id",
            model=pl.lit(HYPERGRAPH),
            modality=pl.lit(modality),
            repeat=repeat,
            probability=classifier.predict_proba(dataset.inputs(modality, study))[:, 1],
        )
        for modality, repeats in classifiers.items()
        for repeat, classifier in enumerate(repeats)
    )


def _runs(dataset: Dataset, classifiers: Classifiers) -> pl.DataFrame:
    codes, snps = len(dataset.concept_ids), 0 if dataset.snps is None else dataset.snps.height
    return TRAINING_RUN.of(
        [
            {"modality": modality, "repeat": repeat, "people": len(dataset.rows("train")), "saved": repeat == 0}
            | {"codes": codes * ("ehr" in modality), "snps": snps * ("gene" in modality), "epochs": classifier.epochs_}
            for modality, repeats in classifiers.items()
            for repeat, classifier in enumerate(repeats)
        ]
    )


def _save(context: Context, dataset: Dataset, classifiers: Classifiers, subtypes: Subtypes, described: Outcome) -> None:
    folder, rsids = context.folder / FOLDER, pl.Series("rsid", [], pl.String)
    if dataset.snps is not None:
        frozen.save(context.results, folder / GENETICS)
        rsids = dataset.snps["rsid"]
    basis, verdict = described.tables[SUBTYPE_VERDICT].select("basis", "verdict").row(0)
    shares = described.tables[SUBTYPE_SUMMARY]["share"].to_list()
    about = SavedSubtypes(basis=basis, order=subtypes.order.tolist(), shares=shares, verdict=verdict)
    first = {modality: repeats[0] for modality, repeats in classifiers.items()}
    digest = StudyDigest.of(context.results.read(PERSON_STATUS), context.results.read(STUDY_MEMBER))
    SavedModel(context.settings, dataset.concept_ids, rsids, first, about, subtypes.signatures, digest).save(folder)
