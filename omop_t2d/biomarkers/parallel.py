"""Many independent k-means fits on several cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from omop_t2d.progress import track

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_in_threads(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int) -> list[Result]:
    """`work` on each job, in order. BLAS gets one thread: these products are too small to gain from more."""
    jobs, pool = list(jobs), ThreadPoolExecutor(threads)
    with threadpool_limits(1):
        try:
            return list(track(pool.map(work, jobs), "Clustering", total=len(jobs)))
        finally:
            pool.shutdown(cancel_futures=True)
