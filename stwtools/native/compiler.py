"""Turns every kernel into one object file that needs neither numba nor the interpreter."""

import pkgutil
from importlib import import_module
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

import stwtools.kernels
import stwtools.native.simd  # noqa: F401 (importing it extends numba)
from stwtools.native.declare import ARRAY_TYPES, HELPERS, KERNELS, NUMBER_TYPES, argument_types

# With NumPy's error model nothing can raise, so the code keeps no call into numba's run-time library.
OPTIONS = {"error_model": "numpy", "_nrt": False}


def _numba_type(kind: object) -> Any:
    if kind in ARRAY_TYPES:
        return numba.types.CPointer(getattr(numba, ARRAY_TYPES[kind]))
    return getattr(numba, NUMBER_TYPES[kind])


def compile_kernels(machine: Any) -> bytes:
    for found in pkgutil.iter_modules(stwtools.kernels.__path__):
        import_module(f"stwtools.kernels.{found.name}")
    for function in HELPERS:
        register_jitable(forceinline=True, **OPTIONS)(function)

    library = llvm.parse_assembly("")
    library.triple, library.data_layout = machine.triple, str(machine.target_data)
    for function in KERNELS:
        signature = numba.int64(*map(_numba_type, argument_types(function).values()))
        compiled = numba.cfunc(signature, **OPTIONS)(function)
        module = llvm.parse_assembly(compiled.inspect_llvm())
        for symbol in [*module.functions, *module.global_variables]:
            if symbol.name == compiled.native_name:
                symbol.name = f"stwtools_{function.__name__}"
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        library.link_in(module)

    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    passes.getModulePassManager().run(library, passes)
    return machine.emit_object(library)
