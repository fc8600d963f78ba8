"""People-by-codes worlds with a known truth, for testing and comparing models without a CDM.

In every world a record is a Zipf-like background plus comorbidity topics that cases and controls share. The worlds
differ in what sets a case apart. A third of the people are cases, as in a study matched two to one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from omop_t2d.synthetic.sampling import NO_SUBTYPE, Floats, Ints, draw_from_groups, zipf_weights

Comorbidity = Literal["weak", "strong"]
Incidences = tuple[Ints, Ints]

CASE_SHARE = 1 / 3
BACKGROUND_DRAWS = 30
TOPIC_DRAWS = {"weak": 5, "strong": 45}
SIGNATURE_DRAWS = {"weak": 4.5, "strong": 5.5}
TOPIC_SIZE = 50
SIGNATURE_SIZE = 30


@dataclass(frozen=True)
class World:
    """A 0/1 matrix of people by codes, 1 or 0 for case or control, and each case's subtype (-1 where there is none)."""

    codes: sparse.csr_array
    labels: Ints
    subtypes: Ints


def additive_world(
    people: int = 6000, codes: int = 1000, *, comorbidity: Comorbidity = "weak", topics: int = 12, seed: int = 0
) -> World:
    """Labels follow a logistic model of a fifth of the codes, so logistic regression is the right model."""
    rng = np.random.default_rng(seed)
    matrix = _to_matrix(_shared_record(rng, people, codes, comorbidity, topics), people, codes)
    weights = rng.normal(size=codes) * (rng.random(codes) < 0.2)
    return _without_subtypes(matrix, _labels_from(rng, matrix @ weights))


def interacting_world(
    people: int = 6000,
    codes: int = 1000,
    *,
    pairs: int = 2,
    comorbidity: Comorbidity = "weak",
    topics: int = 12,
    seed: int = 0,
) -> World:
    """Risk rises with exactly one of a pair of hidden conditions, and falls with both or neither.

    Each condition is in half of the people and shows as a few of its own codes. No single code says anything about the
    label, so a linear model cannot beat chance.
    """
    rng = np.random.default_rng(seed)
    record = _shared_record(rng, people, codes, comorbidity, topics)
    present = rng.random((people, 2 * pairs)) < 0.5
    carrier, condition = np.nonzero(present)
    record.append(_draw_signatures(rng, carrier, condition, _signatures(rng, 2 * pairs, codes), draws=6))
    discordant = (present[:, :pairs] ^ present[:, pairs:]).sum(axis=1)
    return _without_subtypes(_to_matrix(record, people, codes), _labels_from(rng, discordant))


def subtype_world(
    people: int = 6000,
    codes: int = 1000,
    *,
    shares: Sequence[float] = (0.2, 0.2, 0.2, 0.2, 0.2),
    comorbidity: Comorbidity = "weak",
    topics: int = 12,
    carriers: float = 0.0,
    signature_draws: float | None = None,
    seed: int = 0,
) -> World:
    """Each case belongs to one subtype, in proportion to `shares`, and has a few codes from that subtype's signature.

    `carriers` is the share of controls who have a signature too. The other controls get as many further background
    codes, so that the length of a record does not give the label away. By default `signature_draws` is such that a
    classifier shown the true subtypes reaches an adjusted Rand index near 0.8.

    >>> world = subtype_world(300, shares=(0.7, 0.3))
    >>> world.codes.shape, np.unique(world.subtypes[world.labels == 1]).tolist()
    ((300, 1000), [0, 1])
    """
    rng = np.random.default_rng(seed)
    if signature_draws is None:
        signature_draws = SIGNATURE_DRAWS[comorbidity]
    labels = (rng.random(people) < CASE_SHARE).astype(np.int64)
    signature = rng.choice(len(shares), people, p=np.divide(shares, sum(shares)))
    signed = (labels == 1) | (rng.random(people) < carriers)
    record = _shared_record(rng, people, codes, comorbidity, topics, extra=signature_draws * ~signed)
    signatures = _signatures(rng, len(shares), codes)
    record.append(_draw_signatures(rng, np.flatnonzero(signed), signature[signed], signatures, draws=signature_draws))
    return World(_to_matrix(record, people, codes), labels, np.where(labels == 1, signature, NO_SUBTYPE))


def uniform_world(
    people: int = 6000, codes: int = 1000, *, comorbidity: Comorbidity = "weak", topics: int = 12, seed: int = 0
) -> World:
    """Signal but no subtypes: all cases draw on one signature."""
    world = subtype_world(
        people, codes, shares=(1,), comorbidity=comorbidity, topics=topics, signature_draws=3, seed=seed
    )
    return _without_subtypes(world.codes, world.labels)


def zipf_world(people: int = 42_256, codes: int = 8000, incidences: int = 4_000_000, *, seed: int = 0) -> World:
    """A matrix of exactly this size for benchmarks, with skewed row and column sums and additive signal.

    >>> zipf_world(200, 50, 1000).codes.nnz
    1000
    """
    if incidences > people * codes // 4:
        raise ValueError("A sparse world fills at most a quarter of its cells: ask for fewer incidences.")
    rng = np.random.default_rng(seed)
    activity, weights = rng.gamma(2, size=people), zipf_weights(codes)
    cells = np.empty(0, dtype=np.int64)
    while cells.size < incidences:
        draws = rng.multinomial(2 * (incidences - cells.size) + incidences // 10, activity / activity.sum())
        rows = np.repeat(np.arange(people), draws)
        cells = np.sort(np.concatenate([cells, rows * codes + rng.choice(codes, rows.size, p=weights)]))
        cells = cells[np.diff(cells, prepend=-1) > 0]
    kept = cells[np.sort(rng.choice(cells.size, incidences, replace=False))]
    matrix = _to_matrix([np.divmod(kept, codes)], people, codes)
    return _without_subtypes(matrix, _labels_from(rng, matrix @ (rng.normal(size=codes) * (rng.random(codes) < 0.2))))


def _shared_record(
    rng: np.random.Generator,
    people: int,
    codes: int,
    comorbidity: Comorbidity,
    topics: int,
    extra: Floats | float = 0.0,
) -> list[Incidences]:
    if codes < TOPIC_SIZE:
        raise ValueError(f"A world needs at least {TOPIC_SIZE} codes.")
    activity = rng.gamma(6, 1 / 6, people)
    rows = np.repeat(np.arange(people), rng.poisson(BACKGROUND_DRAWS * activity + extra))
    background = rows, rng.choice(codes, rows.size, p=zipf_weights(codes))
    mixture = rng.dirichlet(np.full(topics, 1.2 / topics), people)
    draws = rng.poisson(TOPIC_DRAWS[comorbidity] * activity[:, None] * mixture)
    rows, topic = np.divmod(np.repeat(np.arange(draws.size), draws.ravel()), topics)
    members = np.stack([rng.choice(codes, TOPIC_SIZE, replace=False) for _ in range(topics)])
    return [background, (rows, draw_from_groups(rng, members, topic))]


def _signatures(rng: np.random.Generator, count: int, codes: int) -> Ints:
    """Disjoint sets of codes, which the background and the topics also use."""
    if codes < count * SIGNATURE_SIZE:
        raise ValueError(f"This world needs at least {count * SIGNATURE_SIZE} codes.")
    return rng.choice(codes, (count, SIGNATURE_SIZE), replace=False)


def _draw_signatures(
    rng: np.random.Generator,
    rows: Ints,
    signature: Ints,
    signatures: Ints,
    *,
    draws: float,
) -> Incidences:
    counts = rng.poisson(draws, rows.size)
    return np.repeat(rows, counts), draw_from_groups(rng, signatures, np.repeat(signature, counts))


def _labels_from(rng: np.random.Generator, score: NDArray[np.number]) -> Ints:
    """Logistic labels whose log odds have a standard deviation of 2.2: the true score has an AUROC near 0.88."""
    log_odds = 2.2 * (score - score.mean()) / score.std() - 1.2
    return (rng.random(score.size) < special.expit(log_odds)).astype(np.int64)


def _to_matrix(record: Sequence[Incidences], people: int, codes: int) -> sparse.csr_array:
    rows, columns = (np.concatenate(part).astype(np.int32) for part in zip(*record, strict=True))
    present = sparse.csr_array((np.ones(rows.size, dtype=bool), (rows, columns)), shape=(people, codes))
    return present.astype(np.float32)


def _without_subtypes(matrix: sparse.csr_array, labels: Ints) -> World:
    return World(matrix, labels, np.full(labels.size, NO_SUBTYPE))
