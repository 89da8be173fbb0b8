"""Keeps the compiled kernels in the user's cache and loads them.

numba's own cache needs numba imported and initialised, which takes longer than training on Reuters does.
"""

import contextlib
import functools
import hashlib
import os
import threading
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
from platformdirs import user_cache_path

from stwtools.errors import notes
from stwtools.formats.files import write_file

DIGEST_SIZE = hashlib.sha256().digest_size
_loading = threading.Lock()


def address_of(kernel_name: str) -> int:
    with _loading:
        return _engine().get_function_address(f"stwtools_{kernel_name}")


@functools.cache
def _engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=processor, features=features, opt=2, codemodel="jitdefault", jit=True
    )
    path = _cache_path(f"{machine.triple} {processor} {features} {llvmlite.__version__}")
    code = _read(path) or _compile_once(path, machine)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _cache_path(platform: str) -> Path:
    package = Path(__file__).parent.parent
    key = hashlib.sha256(platform.encode())
    for source in sorted([*package.glob("kernels/*.py"), *package.glob("native/*.py")]):
        key.update(source.read_bytes())
    return Path(os.environ.get("STWTOOLS_CACHE") or user_cache_path("stwtools")) / f"kernels-{key.hexdigest()[:20]}"


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, code = stored[:DIGEST_SIZE], stored[DIGEST_SIZE:]
    return code if hashlib.sha256(code).digest() == digest else None


def _compile_once(path: Path, machine: Any) -> bytes:
    """The stages of a pipe start together: one compiles while the others wait for its file."""
    from filelock import FileLock

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.parent / "lock"))
        if code := _read(path):
            return code
        notes.info("compiling the kernels for this machine, which takes a few seconds, once")
        from stwtools.native.compiler import compile_kernels

        code = compile_kernels(machine)
        try:
            write_file(path, [hashlib.sha256(code).digest(), code])
        except OSError as error:
            notes.warning(
                f"cannot keep the kernels in {path.parent} ({error.strerror}); set STWTOOLS_CACHE to a folder"
            )
        return code
