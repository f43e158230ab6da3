"""Turn translated kernels into CUDA C++ with `cupyx.jit`. All use of its internals is here.

One block runs one agent, and its lanes are the threads of one warp.
"""

import ast
import builtins
import copy
import linecache
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import cupy
import numpy as np
from cupyx import jit
from cupyx.jit import _compile, _cuda_types
from cupyx.jit._internal_types import BuiltinFunc, Data, Range

from ..errors import FlowError
from .slots import Slot, offsets
from .translation import Translation
from .vocabulary import BUILTINS, CASTS, UFUNCS

LANES = 32
OPTIONS = ("-DCUPY_JIT_MODE", "--std=c++17")

_INT64 = _cuda_types.Scalar(np.int64)
_cuda_types.Tuple.__hash__ = lambda self: hash(str(self))  # So that a helper can take a tuple.

_PRELUDE = f"""
#include <cupy/complex.cuh>
#include <cupy/carray.cuh>
#include <cupy/float16.cuh>
#include <cupy/math_constants.h>

#define ACROSS_LANES(name, combined)                                 \\
  template <typename T> __device__ T name(T mine) {{                  \\
    for (int gap = {LANES} / 2; gap > 0; gap /= 2) {{                      \\
      T other = __shfl_xor_sync(0xffffffffu, mine, gap);             \\
      mine = combined;                                               \\
    }}                                                                \\
    return mine;                                                     \\
  }}
ACROSS_LANES(sf_total, mine + other)
ACROSS_LANES(sf_smallest, other < mine ? other : mine)
ACROSS_LANES(sf_largest, other > mine ? other : mine)
"""

_LAUNCH = """
extern "C" __global__ void {entry}(
    const long long* frames, long long width, const bool* mask, long long mask_stride) {{
  if (mask && !mask[blockIdx.x * mask_stride]) return;
  const long long* frame = frames + blockIdx.x * width;
  {call};
}}
"""


def cuda_source(kernels: Sequence[Translation]) -> str:
    """One file for several kernels, since CuPy's headers take longer to compile than they do."""
    spaces = (f"namespace kernel{i} {{\n{_launcher(k)}}}\n" for i, k in enumerate(kernels))
    return _PRELUDE + "".join(spaces)


def entry_name(kernel: Translation) -> str:
    return f"launch_{kernel.title.encode().hex()}"


@cache
def _launcher(kernel: Translation) -> str:
    """The kernel as a CUDA function of the agents' frames, and a mask of those that run."""
    kernel.require_compilable()
    scope = _vocabulary(kernel.real)
    for function in kernel.functions.values():
        tree = ast.fix_missing_locations(_ForCuda().visit(copy.deepcopy(function.tree)))
        text = ast.unparse(tree) + "\n"
        file = f"<{kernel.title}: {tree.name}>"
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, "exec"), scope)
        entry = scope[tree.name]
        scope[tree.name] = jit._interface._JitRawKernel(entry, "cuda", device=True)
    types = [_type_of(slot, kernel.real) for slot in kernel.entry.slots]
    try:
        result = _compile.transpile(entry, ["__device__"], "cuda", types, None)
    except Exception as error:
        place = f"{kernel.entry.file}:{kernel.entry.tree.lineno}"
        raise FlowError(f"{place}: {kernel.title} does not compile for the GPU. {error}") from error
    arguments = (
        _unpack(slot, at, type)
        for (slot, at), type in zip(offsets(kernel.entry.slots), types, strict=True)
    )
    call = f"{result.func_name}({', '.join(arguments)})"
    return f"{result.code}{_LAUNCH.format(entry=entry_name(kernel), call=call)}"


def _type_of(slot: Slot, real: str) -> Any:
    if slot.constant:
        return _cuda_types.Scalar(real if slot.dtype == "float64" else slot.dtype)
    return _cuda_types.CArray(slot.dtype, slot.ndim, is_c_contiguous=True, index_32_bits=False)


def _unpack(slot: Slot, at: int, type: Any) -> str:
    if not slot.constant:
        return f"{type}(({type.child_type}*)frame[{at}], frame + {at + 1})"
    return f"__longlong_as_double(frame[{at}])" if slot.dtype == "float64" else f"frame[{at}]"


def _vocabulary(real: str) -> dict[str, Any]:
    def across_lanes(name: str) -> Any:
        return _Inline(lambda part: Data(f"{name}({part.code})", part.ctype))

    def lanes(*bounds: Any) -> Any:
        start = f"{bounds[0].code} + " if len(bounds) > 1 else ""
        first = Data(f"{start}(long long)threadIdx.x", _INT64)
        return Range(first, bounds[-1], Data(str(LANES), _INT64), _INT64, True)

    def either(test: Any, one: Any, other: Any) -> Any:
        common = _cuda_types.Scalar(np.result_type(one.ctype.dtype, other.ctype.dtype))
        return Data(f"({test.code} ? ({common})({one.code}) : ({common})({other.code}))", common)

    return {
        **{f"sf_{word}": getattr(cupy, word) for word in UFUNCS},
        **{f"sf_{word}": getattr(np, word) for word in (*CASTS, "bool")},
        **{f"sf_{word}": getattr(builtins, word) for word in BUILTINS},
        **{name: across_lanes(name) for name in ("sf_total", "sf_smallest", "sf_largest")},
        "sf_whole": np.int64,
        "sf_real": getattr(np, real),
        "sf_sync": _Inline(lambda: Data("__syncwarp()", _cuda_types.void)),
        "sf_first_lane": _Inline(lambda: Data("(threadIdx.x == 0)", _cuda_types.bool_)),
        "sf_lanes": _Inline(lanes),
        "sf_either": _Inline(either),
        "sf_float_bits": _Inline(lambda x: Data(f"__float_as_int({x.code})", _cuda_types.int32)),
    }


class _Inline(BuiltinFunc):  # type: ignore[misc]
    """A function that the transpiler replaces with a piece of C++."""

    def __init__(self, emit: Callable[..., Any]) -> None:
        self.emit = emit

    def call(self, env: Any, *arguments: Any) -> Any:
        return self.emit(*(Data.init(argument, env) for argument in arguments))


class _ForCuda(ast.NodeTransformer):
    """Give whole numbers the CPU's 64 bits, and keep local names clear of C++'s own."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.locals = {argument.arg for argument in node.args.args} | {
            name.id
            for name in ast.walk(node)
            if isinstance(name, ast.Name) and isinstance(getattr(name, "ctx", None), ast.Store)
        }
        for argument in node.args.args:
            argument.arg = f"py_{argument.arg}"
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(f"py_{node.id}") if node.id in self.locals else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_cast = ast.unparse(node.func).removeprefix("sf_") in CASTS
        if is_cast and isinstance(node.args[0], ast.Constant):
            return node
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        """CuPy's own takes only two numbers of the very same type."""
        if isinstance(node.body, ast.Tuple) and isinstance(node.orelse, ast.Tuple):
            pairs = zip(node.body.elts, node.orelse.elts, strict=True)
            return self.generic_visit(
                ast.Tuple([ast.IfExp(copy.deepcopy(node.test), *pair) for pair in pairs])
            )
        self.generic_visit(node)
        return ast.Call(ast.Name("sf_either"), [node.test, node.body, node.orelse], [])

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Call(ast.Name("sf_int64"), [node], []) if type(node.value) is int else node
