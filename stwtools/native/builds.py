"""Chooses how the kernels run: as STWTOOLS_KERNELS says, and through plain numba if the fast build fails."""

import os
import threading

from stwtools.base.errors import SettingError, notes
from stwtools.native.declare import Kernel, Runner
from stwtools.native.loader import native_runner

BUILDS = ("fast", "checked", "numba")
_loading = threading.Lock()
_fast_build_failed = threading.Event()


def runner_of(kernel: Kernel) -> Runner:
    """The function that runs this kernel in the chosen build."""
    build = os.environ.get("STWTOOLS_KERNELS") or "fast"
    if build not in BUILDS:
        raise SettingError(f"STWTOOLS_KERNELS is '{build}', but must be one of {', '.join(BUILDS)}")
    with _loading:
        if build == "checked":
            return native_runner(kernel, checked=True)  # no fallback, which would drop the checks
        if build == "fast" and not _fast_build_failed.is_set():
            try:
                return native_runner(kernel, checked=False)
            except Exception as error:
                _fast_build_failed.set()
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                notes.warning(
                    f"the fast kernels do not load here ({cause}), so plain numba runs them, with the same results; "
                    "set STWTOOLS_KERNELS=numba to skip the attempt"
                )
        from stwtools.native.fallback import numba_runner

        return numba_runner(kernel)
