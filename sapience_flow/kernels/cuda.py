"""Turn a translated kernel into CUDA C++ with `cupyx.jit`. All use of its internals is here.

The C++ rests on `device.cuh`, which says how threads share the work.
"""

import ast
import builtins
import copy
import linecache
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from cupyx import jit
from cupyx.jit import _compile, _cuda_types
from cupyx.jit._internal_types import BuiltinFunc, Data, Range

from ..errors import FlowError
from .loops import gathers, is_loop, locals_of, loops
from .slots import Slot, offsets
from .translation import Translation
from .vocabulary import BUILTINS, CASTS, UFUNCS, call

OPTIONS = ("--std=c++17",)
ENTRY = "launch"
WARP, MOST_THREADS, BOARD_BYTES = 32, 512, 4096

_INT64 = _cuda_types.Scalar(np.int64)
_cuda_types.Tuple.__hash__ = lambda self: hash(str(self))  # So that a helper can take a tuple.

_FILE = """
constexpr int BOARD_BYTES = {board};
constexpr bool HELPED = {helped};
{header}
{functions}
extern "C" __global__ void __launch_bounds__({threads}, {blocks}) {entry}(
    const Whole* __restrict__ frames, Whole frame_width, const bool* mask, Whole mask_stride,
    Board* boards) {{
  if (mask && !mask[blockIdx.x * mask_stride]) return;
  const Whole* frame = frames + blockIdx.x * frame_width;
  lead_or_help(boards, [=](Whole width) {{ {call}; }});
}}
"""


def cuda_source(kernel: Translation, *, helped: bool) -> str:
    """The kernel as a function of the agents' frames, and of a mask of those that run.

    An agent has one block or, if it is `helped`, several.
    """
    functions, call = _transpile(kernel)
    return _FILE.format(
        board=BOARD_BYTES,
        helped=int(helped),
        header=Path(__file__).with_name("device.cuh").read_text(encoding="utf-8"),
        functions=functions,
        threads=MOST_THREADS,
        blocks=1 if helped else 2,
        entry=ENTRY,
        call=call,
    )


def can_be_helped(kernel: Translation) -> bool:
    return "sf_share_" in _transpile(kernel)[0]


@cache
def _transpile(kernel: Translation) -> tuple[str, str]:
    """The kernel's functions, and the call of it on a `frame`."""
    kernel.require_compilable()
    scope = _vocabulary(kernel.real)
    for function in kernel.functions.values():
        tree = ast.fix_missing_locations(_ForCuda(kernel).visit(copy.deepcopy(function.tree)))
        text = ast.unparse(tree) + "\n"
        file = f"<{kernel.title}: {tree.name}>"
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, "exec"), scope)
        entry = scope[tree.name]
        scope[tree.name] = jit._interface._JitRawKernel(entry, "cuda", device=True)
    types = [_type_of(slot, kernel.real) for slot in kernel.entry.slots]
    try:
        result = _compile.transpile(entry, ["__device__"], "cuda", [*types, _INT64], None)
    except Exception as error:
        place = f"{kernel.entry.file}:{kernel.entry.tree.lineno}"
        raise FlowError(f"{place}: {kernel.title} does not compile for the GPU. {error}") from error
    arguments = (
        _unpack(slot, at, type)
        for (slot, at), type in zip(offsets(kernel.entry.slots), types, strict=True)
    )
    functions = result.code.replace('#include "cupy/float16.cuh"', "")
    return functions, f"{result.func_name}({', '.join([*arguments, 'width'])})"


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
        return _Inline(lambda part: Data(f"{name}(sf_width, {part.code})", part.ctype))

    def statement(text: str) -> Any:
        return _Inline(lambda *parts: Data(text.format(*(p.code for p in parts)), _cuda_types.void))

    def strided(first: str, stride: str) -> Any:
        def bounds(start: Any, stop: Any) -> Any:
            own = Data(f"{start.code} + {first}", _INT64)
            return Range(own, stop, Data(stride, _INT64), _INT64, True)

        return _Inline(bounds)

    loop = "(sf_width, {1} - {0}, [=](Whole sf_width, Whole sf_first, Whole sf_stride) mutable {{"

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
        "sf_sync": statement("sf_sync(sf_width)"),
        "sf_first_lane": _Inline(lambda: Data("(lane(sf_width) == 0)", _cuda_types.bool_)),
        "sf_turns": range,
        "sf_lanes": strided("lane(sf_width)", "sf_width"),
        # The loop between these two becomes a C++ lambda, which any threads can be handed.
        "sf_lanes_open": statement(f"sf_share_lanes{loop}"),
        "sf_teams_open": statement(f"sf_share_teams{loop}"),
        "sf_share": strided("sf_first", "sf_stride"),
        "sf_close": statement("}})"),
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
    """Give whole numbers the CPU's 64 bits, and keep local names clear of C++'s own.

    Each function is also told how many threads run it together.
    """

    def __init__(self, kernel: Translation) -> None:
        self.helpers = {function.tree.name for function in kernel.functions.values()}

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.locals = locals_of(node)
        self.gathering = [loop for loop in loops(node, "sf_lanes") if gathers(node, loop)]
        for argument in node.args.args:
            argument.arg = f"py_{argument.arg}"
        node.args.args.append(ast.arg("sf_width"))
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST | list[ast.stmt]:
        """A parallel loop can go to other threads, unless its lanes gather something in a local."""
        self.generic_visit(node)
        if not (is_loop(node, "sf_lanes", "sf_teams") and isinstance(node.iter, ast.Call)):
            return node
        word, (*_, start, stop) = ast.unparse(node.iter.func), (ast.Constant(0), *node.iter.args)
        bounds = f"{word}_start, {word}_stop"
        fixing = ast.parse(f"{bounds} = sf_int64({ast.unparse(start)}), {ast.unparse(stop)}").body
        if node in self.gathering:
            node.iter = call(word, start, stop)
            return node
        node.iter = ast.parse(f"sf_share({bounds})", mode="eval").body
        opening, closing = ast.parse(f"{word}_open({bounds}); sf_close()").body
        return [*fixing, opening, node, closing]

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(f"py_{node.id}") if node.id in self.locals else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_cast = ast.unparse(node.func).removeprefix("sf_") in CASTS
        if is_cast and isinstance(node.args[0], ast.Constant):
            return node
        if ast.unparse(node.func) in self.helpers:
            node.args.append(ast.Name("sf_width"))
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
