"""Chooses how the kernels run: as STWTOOLS_KERNELS says."""

import os
import threading

from stwtools.errors import SettingError
from stwtools.native.declare import Kernel, Runner
from stwtools.native.loader import native_runner

BUILDS = ("fast", "checked")
_loading = threading.Lock()


def runner_of(kernel: Kernel) -> Runner:
    """The function that runs this kernel in the chosen build."""
    build = os.environ.get("STWTOOLS_KERNELS") or "fast"
    if build not in BUILDS:
        raise SettingError(f"STWTOOLS_KERNELS is '{build}', but must be one of {', '.join(BUILDS)}")
    with _loading:
        return native_runner(kernel, checked=build == "checked")
