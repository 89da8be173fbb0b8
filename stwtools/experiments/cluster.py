"""A sweep's cells on a Dask cluster."""

import contextlib
import os
from collections.abc import Sequence

from stwtools.errors import DataError, SettingError
from stwtools.experiments.cells import Deliver, Job, Outcome, Runner, failure
from stwtools.parallel import progress, threads

try:
    import distributed
except ImportError:
    raise SettingError("--scheduler needs Dask; in the stwtools checkout, run: pip install '.[dask]'") from None

CONNECT_SECONDS = 15


class Documents(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler sends a plugin once to each worker, also to one that joins late. Scattered data would be lost
    with the worker that held it."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner


def _run(plugin: str, job: Job) -> Outcome:
    with threads(1):  # the worker runs a cell in each of its own threads
        return distributed.get_worker().plugins[plugin].runner.run(job)


def run_on_cluster(address: str, runner: Runner, jobs: Sequence[Job], deliver: Deliver) -> None:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"cannot reach a Dask scheduler at {address} ({error}); check that it runs") from None
    plugin = f"stwtools-{os.urandom(8).hex()}"
    with client:
        try:
            client.register_plugin(Documents(runner), name=plugin)
            # In the order given, so that a worker's next cell can use its last one's counts.
            waiting = {client.submit(_run, plugin, job, pure=False, priority=-n): job for n, job in enumerate(jobs)}
            for future in progress(distributed.as_completed(waiting, loop=client.loop), "cells", len(jobs)):
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = failure(error)
                deliver(waiting.pop(future), outcome)
        except (ImportError, AttributeError) as error:
            raise DataError(
                f"the cluster cannot run the cells ({error}); install this stwtools on every machine"
            ) from None
        finally:
            with contextlib.suppress(OSError, ValueError, KeyError):
                client.unregister_worker_plugin(plugin)
