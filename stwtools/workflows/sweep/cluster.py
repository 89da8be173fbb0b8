"""A sweep's cells on a Dask cluster."""

import contextlib
import os
import pickle
import queue
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stwtools.base.errors import DataError, SettingError, how_to_install, listed, notes
from stwtools.base.parallel import progress, threads
from stwtools.workflows.sweep.cells import Deliver, Job, Outcome, Runner, failure
from stwtools.workflows.sweep.provenance import Formulas, code_versions

try:
    import distributed
except ImportError:
    raise SettingError(f"--scheduler needs Dask; {how_to_install('dask')}") from None

CONNECT_SECONDS = 15
WORKER_SECONDS = 30  # how long a sweep waits while the cluster has no worker
REMEDY = "install the same code on every machine, restart the scheduler and the workers, and run the sweep again"


class Documents(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler sends a plugin once to each worker, also to one that joins late. Scattered data would be lost
    with the worker that held it."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner


def _check_worker(formulas: Formulas, expected: Mapping[str, str], dask_worker: Any) -> None:
    """Runs on a worker, which Dask passes to a parameter of this name."""
    try:
        found = code_versions(formulas)
        differing = sorted(name for name in {*found, *expected} if found.get(name) != expected.get(name))
        fault = f"its code differs from this machine's in {listed(differing)}" if differing else ""
    except (DataError, OSError) as error:
        fault = f"it cannot load the formula ({error})"
    if fault:
        raise DataError(f"the worker {dask_worker.address} is refused: {fault}; {REMEDY}")


def _check_and_run(plugin: str, job: Job) -> Outcome:
    """Checks for every cell, as a worker can join at any time. One too old to check cannot find this function."""
    worker = distributed.get_worker()
    _check_worker(job.recipe.formulas, job.code, worker)
    with threads(1):  # the worker runs a cell in each of its own threads
        return worker.plugins[plugin].runner.run(job)


class _RunOnUnpickling:
    """A worker that cannot unpickle a task dies without a word. Unpickling inside the task reports the error."""

    def __init__(self, plugin: str, job: Job) -> None:
        self.arguments = plugin, job

    def __reduce__(self) -> tuple[Any, ...]:
        return _check_and_run, self.arguments


def _as_completed(client: Any, futures: Sequence[Any]) -> Iterator[Any]:
    """As Dask's own `as_completed`, which would wait for ever on a cluster without workers."""
    completed: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(completed.put)
    remaining = len(futures)
    deadline = None
    while remaining:
        try:
            future = completed.get(timeout=1)
        except queue.Empty:
            if client.nthreads():
                deadline = None
            elif deadline is None:
                notes.warning(f"the cluster has no worker; waiting up to {WORKER_SECONDS} seconds for one")
                deadline = time.monotonic() + WORKER_SECONDS
            elif time.monotonic() > deadline:
                raise DataError(
                    f"the cluster has no worker; start one with 'dask worker {client.scheduler.address}' and run the "
                    "sweep again, which keeps the finished cells. A worker that exits at once may have another stwtools"
                ) from None
        else:
            remaining, deadline = remaining - 1, None
            yield future


@contextlib.contextmanager
def _blaming_cluster() -> Iterator[None]:
    """A cell reports its own errors in its outcome, so whatever is raised here is the cluster's fault."""
    try:
        yield
    except DataError:
        raise
    except (ImportError, AttributeError) as error:
        raise DataError(f"a worker is refused, as it has another stwtools or none ({error}); {REMEDY}") from None
    except Exception as error:
        raise DataError(f"the cluster cannot run the cells ({error}); check that it runs, or {REMEDY}") from None


def _outcomes(client: Any, plugin: str, runner: Runner, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
    with _blaming_cluster():
        for formulas, code in {job.recipe.formulas: job.code for job in jobs}.items():
            for error in client.run(_check_worker, formulas, code, on_error="return").values():
                if isinstance(error, DataError):
                    raise error
                if error:
                    raise ImportError(error)  # the worker could not even load the check
        client.register_plugin(Documents(runner), name=plugin)
        # In the order given, so that a worker's next cell can use its last one's counts.
        waiting = {
            client.submit(pickle.loads, pickle.dumps(_RunOnUnpickling(plugin, job)), pure=False, priority=-place): job
            for place, job in enumerate(jobs)
        }
        for future in _as_completed(client, list(waiting)):
            try:
                outcome = future.result()
            except distributed.KilledWorker as error:
                outcome = failure(error)
            future.release()
            yield waiting.pop(future), outcome


def run_on_cluster(address: str, runner: Runner, jobs: Sequence[Job], deliver: Deliver) -> None:
    """Runs the cells on the workers of a Dask scheduler, and stops if one of them has other code."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"cannot reach a Dask scheduler at {address} ({error}); check that it runs") from None
    plugin = f"stwtools-{os.urandom(8).hex()}"
    with client:
        try:
            for job, outcome in progress(_outcomes(client, plugin, runner, jobs), "cells", len(jobs)):
                deliver(job, outcome)
        finally:
            with contextlib.suppress(Exception):  # a cluster that has failed must not hide the cause
                client.unregister_worker_plugin(plugin)
