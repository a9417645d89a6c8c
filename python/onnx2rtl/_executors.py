"""Runs jobs on any executor, and runs them again where a worker was lost."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

from .errors import warn


@runtime_checkable
class Client(Protocol):
    """Of a Dask cluster."""

    def get_executor(self) -> Any: ...


AnyExecutor = Executor | Client
Jobs = Mapping[int, tuple[Any, ...]]
Outcomes = Generator[tuple[int, Any], None, None]


@contextmanager
def _local_processes(job_count: int) -> Iterator[Executor]:
    # loky's workers are not forked, and yet a script that uses them needs no `__main__` guard.
    import loky

    processors = len(os.sched_getaffinity(0))
    workers = min(job_count, processors)
    threads = str(processors // workers)
    pool = loky.ProcessPoolExecutor(
        workers, env={"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def _round(executor: Executor, work: Callable[..., Any], jobs: Jobs) -> Outcomes:
    futures: dict[Future[Any], int] = {}
    try:
        for number, job in jobs.items():
            try:
                futures[executor.submit(work, *job)] = number
            except BrokenExecutor as error:
                yield number, error
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = error
            yield futures[future], outcome
    finally:
        for future in futures:
            future.cancel()


def _here(work: Callable[..., Any], jobs: Jobs) -> Outcomes:
    if jobs:
        with _local_processes(len(jobs)) as pool:
            yield from _round(pool, work, jobs)


def outcomes(executor: AnyExecutor | None, work: Callable[..., Any], jobs: Jobs) -> Outcomes:
    """Yields each job's number as it ends, with its result or its exception.

    Dask runs a lost worker's jobs again itself. A pool of processes breaks as a whole, so its jobs
    go to a new one. If that breaks too they run one by one, which finds the job at fault.
    """
    pool = executor.get_executor() if isinstance(executor, Client) else executor
    first = _here(work, jobs) if pool is None else _round(pool, work, jobs)
    lost: dict[int, tuple[Any, ...]] = {}
    for number, outcome in first:
        if isinstance(outcome, BrokenExecutor):
            lost[number] = jobs[number]
        else:
            yield number, outcome
    if lost and executor is not None:
        warn(f"the executor broke, so {len(lost)} jobs run in new processes on this machine")
    for number, outcome in _here(work, dict(lost)):
        if not isinstance(outcome, BrokenExecutor):
            del lost[number]
            yield number, outcome
    for number, job in lost.items():
        yield from _here(work, {number: job})
