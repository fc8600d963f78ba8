"""The speed and memory of the hypergraph model. Each figure comes from a process of its own.

    python -m benchmarks.training_step [--device cuda] [--only steps|fits|biobank]

The message per incidence needs about 14 GiB.
"""

import argparse
import json
import operator
import sys
import time
from dataclasses import replace
from functools import reduce
from unittest.mock import patch

import numpy as np
import torch
from scipy import sparse

from benchmarks.measure import DATA, measure_process, median_seconds, print_table
from benchmarks.message_passing import Pairs, pool_messages
from omop_t2d.hypergraph import attention, model
from omop_t2d.hypergraph.classifier import HypergraphClassifier
from omop_t2d.hypergraph.fitting import Trainer
from omop_t2d.hypergraph.modalities import as_people, factors, with_own_edges
from omop_t2d.hypergraph.product import Backend
from omop_t2d.incidence import Genotypes
from omop_t2d.synthetic.matrices import zipf_world

PEOPLE, CODES, INCIDENCES, SNPS = 42_256, 8000, 4_000_000, 1289
PUBLISHED = {
    "additive": False,
    "node_table": "trained",
    "layers": 3,
    "width": 48,
    "dropout": 0.2,
    "learning_rate": 1e-3,
}
PUBLISHED |= {"epochs": 500, "warmup_epochs": 100, "batch_size": None, "patience": None}
RECIPES = {
    "default": {},
    "published, 4 epochs": PUBLISHED | {"epochs": 4, "warmup_epochs": 2, "clusters": 5, "cluster_people": "all"},
    "published, 1 epoch in batches": PUBLISHED | {"epochs": 1, "batch_size": 32_768},
}


def cached_codes(people: int):
    """The paths of a matrix as dense as the paper's, and of its labels."""
    paths = DATA / f"zipf_{people}.npz", DATA / f"zipf_{people}_labels.npy"
    if not paths[1].exists():
        world = zipf_world(people, CODES, INCIDENCES * people // PEOPLE)
        DATA.mkdir(exist_ok=True)
        sparse.save_npz(paths[0], world.codes, compressed=False)
        np.save(paths[1], world.labels)
    return paths


def study(people: int, modality: str):
    codes, labels = cached_codes(people)
    matrices = {"ehr": sparse.load_npz(codes)} if "ehr" in modality else {}
    if "gene" in modality:
        rng, counts = np.random.default_rng(0), np.empty((people, SNPS), dtype=np.int8)
        frequencies = rng.uniform(0.05, 0.95, SNPS)
        for block in np.array_split(counts, people // 1000):
            alleles = (rng.random((2, *block.shape), dtype=np.float32) < frequencies).sum(axis=0)
            block[:] = np.where(rng.random(block.shape, dtype=np.float32) < 0.002, -1, alleles)
        matrices["gene"] = Genotypes(counts)
    return matrices, np.load(labels)


def finished(work, device: str):
    """`work`, waiting for the GPU."""

    def run(*arguments):
        result = work(*arguments)
        if device == "cuda":
            torch.cuda.synchronize()
        return result

    return run


def time_step(device: str, people: int, modality: str, messages: bool) -> dict:
    """Forward, backward and update of the published three-layer network."""
    matrices, labels = study(people, modality)
    graph, backend, recipe = as_people(matrices), Backend.choose(device), HypergraphClassifier(**PUBLISHED).recipe()
    trainer = Trainer(model.build_network(graph, recipe, backend), graph, labels, recipe, backend)
    if not messages:
        return {"seconds": median_seconds(finished(lambda: trainer.step(trainer.whole), device), repeats=9, warm_ups=2)}
    whole = [reduce(operator.matmul, with_own_edges(factors(matrix))) for matrix in graph.values()]
    batch = replace(trainer.whole, graphs=[Pairs.of(matrix.sorted_indices(), device) for matrix in whole])
    with patch.object(attention, "softmax_pool", pool_messages):
        return {"seconds": median_seconds(finished(lambda: trainer.step(batch), device), repeats=3)}


def time_fit(device: str, people: int, modality: str, recipe: str) -> dict:
    """A fit to everyone, and the part of it that DeepWalk takes."""
    matrices, labels = study(people, modality)
    small = {name: matrix[:500] for name, matrix in matrices.items()}
    HypergraphClassifier(epochs=1, device=device).fit(small, labels[:500])  # Loads the libraries.
    build, spent = finished(model.build_network, device), []

    def timed_build(*arguments):
        start = time.perf_counter()
        network = build(*arguments)
        spent.append(time.perf_counter() - start)
        return network

    classifier = HypergraphClassifier(**RECIPES[recipe], device=device, random_state=0)
    with patch.object(model, "build_network", timed_build):
        seconds = median_seconds(finished(lambda: classifier.fit(matrices, labels), device), repeats=1, warm_ups=0)
    return {"seconds": seconds, "deepwalk": spent[0]}


def apart(job, *arguments) -> dict:
    """Run `job` in a new process, and add its peak memory to what it found."""
    usage = measure_process(sys.executable, "-m", __spec__.name, "--job", json.dumps([job.__name__, *arguments]))
    return {"gib": usage.peak_gib} | json.loads(usage.output)


def step_rows(device: str):
    for people, modality in ((PEOPLE, "ehr"), (2000, "gene")):
        apart(prepare, people)
        ours, theirs = (apart(time_step, device, people, modality, messages) for messages in (False, True))
        ratio = theirs["seconds"] / ours["seconds"]
        yield f"{people:,}", modality, ours["seconds"], ours["gib"], theirs["seconds"], theirs["gib"], ratio


def fit_rows(device: str, people: int, fits):
    apart(prepare, people)
    for modality, recipe in fits:
        found = apart(time_fit, device, people, modality, recipe)
        yield f"{people:,}", modality, recipe, found["seconds"], found["deepwalk"], found["gib"]


def prepare(people: int) -> dict:
    cached_codes(people)
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", choices=["steps", "fits", "biobank"])
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        name, *arguments = options.job
        found = {job.__name__: job for job in (time_step, time_fit, prepare)}[name](*arguments)
        on_gpu = {"gib": torch.cuda.max_memory_allocated() / 2**30} if "cuda" in arguments else {}
        print(json.dumps(found | on_gpu))
        return
    if options.only in (None, "steps"):
        header = ["People", "Modality", "Three-layer step, s", "GiB", "A message per incidence, s", "GiB", "Ratio"]
        print_table(header, step_rows(options.device))
    dual = "ehr+gene"
    sizes = {
        "fits": (PEOPLE, [("ehr", "default"), ("gene", "default"), (dual, "default"), (dual, "published, 4 epochs")]),
        "biobank": (400_000, [(dual, "default"), (dual, "published, 1 epoch in batches")]),
    }
    for part, size in sizes.items():
        if options.only in (None, part):
            print()
            print_table(
                ["People", "Modality", "Recipe", "Fit, s", "DeepWalk, s", "GiB"], fit_rows(options.device, *size)
            )


if __name__ == "__main__":
    main()
