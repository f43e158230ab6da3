"""Compile translated kernels with numba, each into a C function of one frame."""

import ast
import builtins
import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import errors
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from ..errors import FlowError
from . import machine, threads
from .cache import announce, path_for
from .loops import is_loop, locals_of, names
from .slots import Slot, offsets
from .translation import Translation
from .vocabulary import BUILTINS, CASTS, UFUNCS, call
lazy from .inlining import inlined

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}

_MACHINE_WORDS = ("float_bits", "bits_float", "view", "index", "whole", "widened", "entry_of")

_WHOLE_ARRAYS = "A kernel cannot compute on whole arrays. Write a loop over their entries."
_CAUSES = {
    "<intrinsic index>": "An index must be a whole number. Convert it with int().",
    "<intrinsic whole>": "A loop's bound must be a whole number. Use // or int().",
    "<intrinsic entry_of>": "An entry takes one number, and a float only if its dtype is a float.",
    "setitem(readonly": "It writes to an input, and inputs are read-only.",
    "_allocate": _WHOLE_ARRAYS,
    "NRT required": _WHOLE_ARRAYS,
}

_compiled: dict[str, int] = {}
_functions: dict[str, Any] = {}
"""Each function that has been linked, by all that shapes it, for kernels to share."""
_alive: list[Any] = []


def compile_kernel(kernel: Translation) -> int:
    """The address of the kernel's machine code."""
    if kernel.text not in _compiled:
        kernel.require_compilable()
        fork_address()
        anchor, scope = path_for(_fingerprint() + kernel.text), {"__name__": __name__}
        arguments = ", ".join(_unpack(slot, at) for slot, at in offsets(kernel.entry.slots))
        exec(f"def entry(frame, _): {kernel.entry.tree.name}({arguments})", scope)
        link = partial(_link, kernel, scope)
        try:
            _compiled[kernel.text] = _compile(scope["entry"], anchor, kernel.title, link)
        except errors.NumbaError as error:
            raise FlowError(_explain(kernel, error)) from error
    return _compiled[kernel.text]


@cache
def native(function: Callable[[Any, int], None], title: str) -> int:
    """The address of one of the engine's own functions, compiled."""
    return _compile(function, path_for(_fingerprint() + title), title, lambda: None)


@cache
def fork_address() -> int:
    """Of `threads.fork`, which kernels can call by name from now on."""
    binding.add_symbol(threads.FORK, address := native(threads.fork, "the sharing of loops"))
    return address


def _compile(function: Any, anchor: Path, title: str, link: Callable[[], None]) -> int:
    """The address of a function from the cache, or else of one linked and compiled now."""
    # numba files machine code under a source file, and drops it if that file is touched again.
    anchor.open("a").close()
    code = function.__code__.replace(co_filename=str(anchor))
    anchored = FunctionType(code, function.__globals__)
    anchored.__qualname__ = anchor.stem
    # numba's own way into its cache first imports all that it can compile, and SciPy: 0.5 s.
    with global_compiler_lock:
        rtsys.initialize(context := cpu_target.target_context)
        if found := FunctionCache(anchored)._load_overload(machine.SIGNATURE, context):
            _alive.append(found)
            return int(found.library.get_pointer_to_function(found.fndesc.llvm_cfunc_wrapper_name))
    announce(title, "CPU")
    link()
    with _vectorising_neighbours():
        _alive.append(made := numba.cfunc(machine.SIGNATURE, cache=True, **_OPTIONS)(anchored))
    return int(made.address)


@contextmanager
def _vectorising_neighbours() -> Iterator[None]:
    """Turn on LLVM's SLP vectoriser, for which numba has only a switch for the whole process."""
    with global_compiler_lock:
        settings = vars(numba.config)
        before, settings["SLP_VECTORIZE"] = settings["SLP_VECTORIZE"], 1
        try:
            yield
        finally:
            settings["SLP_VECTORIZE"] = before


@cache
def _fingerprint() -> str:
    """Whatever shapes the machine code, apart from the kernel's own text."""
    shapers = ("cpu.py", "inlining.py", "loops.py", "machine.py", "slots.py", "threads.py")
    files = (Path(__file__).with_name(name) for name in shapers)
    return "".join([numba.__version__, *(file.read_text(encoding="utf-8") for file in files)])


def _unpack(slot: Slot, at: int) -> str:
    if not slot.constant:
        return f"sf_view(frame, {at}, type_of_{slot.name})"
    real = slot.dtype == "float64"
    return f"sf_real(sf_bits_float(frame[{at}]))" if real else f"sf_{slot.dtype}(frame[{at}])"


def _link(kernel: Translation, scope: dict[str, Any]) -> None:
    """Define the kernel's functions, and every name that they use."""
    scope |= {f"sf_{word}": getattr(np, word) for word in (*UFUNCS, *CASTS, "bool")}
    scope |= {f"sf_{word}": getattr(builtins, word) for word in BUILTINS}
    scope |= {f"sf_{word}": getattr(machine, word) for word in _MACHINE_WORDS}
    scope |= {"sf_real": getattr(np, kernel.real), "sf_spread": threads.spread}
    for slot in kernel.entry.slots:
        dtype = numba.from_dtype(np.dtype(slot.dtype))
        scope[f"type_of_{slot.name}"] = numba.types.Array(dtype, slot.ndim, "C", not slot.writable)
    has_bytes = any(slot.dtype == "uint8" for slot in kernel.entry.slots)
    for function in kernel.functions.values():
        name, place = function.tree.name, f"{function.file}:{function.tree.lineno}"
        key = f"{_fingerprint()} {place} {name} {kernel.real} {has_bytes}"
        if key not in _functions:
            adapter = _ForNumba(has_bytes)
            for tree in [adapter.visit(copy.deepcopy(function.tree)), *adapter.bodies]:
                module = ast.fix_missing_locations(ast.Module([tree], []))
                exec(compile(module, function.file, "exec"), scope)
                # Linker symbols come from this name, and must differ for functions cached apart.
                scope[tree.name].__qualname__ = f"{tree.name}_{path_for(key).stem}"
                scope[tree.name] = inlined(scope[tree.name], _OPTIONS)
            _functions[key] = scope[name]
        scope[name] = _functions[key]


class _ForNumba(ast.NodeTransformer):
    """Hold numba to what the GPU allows: single entries, and no float cut to an integer."""

    def __init__(self, has_bytes: bool) -> None:
        self.has_bytes = has_bytes
        self.bodies: list[ast.FunctionDef] = []

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.name, self.locals = node.name, locals_of(node)
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        """The body of a `teams` loop becomes a function of its own, which any thread can call."""
        self.generic_visit(node)
        if not (is_loop(node, "sf_turns") and isinstance(node.iter, ast.Call)):
            return node
        *_, first, last = ast.Constant(0), *node.iter.args
        name = f"{self.name}_{len(self.bodies)}"
        node.iter = ast.Tuple([ast.Name("sf_turn", ast.Load())], ast.Load())  # For `continue`.
        captured = sorted(self.locals & names(node) - names(node, ast.Store))
        text = f"def {name}(sf_turn, {', '.join(captured)}): pass"
        (body,) = ast.increment_lineno(ast.parse(text), node.lineno - 1).body
        assert isinstance(body, ast.FunctionDef)
        body.body = [node]
        self.bodies.append(body)
        closure = ast.Tuple([ast.Name(local, ast.Load()) for local in captured], ast.Load())
        spread = call("sf_spread", ast.Name(name, ast.Load()), first, last, closure)
        return ast.copy_location(ast.Expr(spread), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        node.value = _stored(node.targets[0], node.value)
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if isinstance(node.target, ast.Name):  # In place, an alias of an array would compile.
            value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
            return self.visit_Assign(ast.copy_location(ast.Assign([node.target], value), node))
        node.value = _stored(node.target, node.value)
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        """Unsigned indices spare each access numba's test for a negative one."""

        def unsigned(index: ast.expr) -> ast.expr:
            if isinstance(index, ast.Tuple):
                return ast.Tuple([*map(unsigned, index.elts)], ast.Load())
            if isinstance(index, ast.Constant):
                return index
            return call("sf_index", index)

        self.generic_visit(node)
        node.slice = unsigned(node.slice)
        return (
            call("sf_widened", node) if self.has_bytes and isinstance(node.ctx, ast.Load) else node
        )


def _stored(target: ast.expr, value: ast.expr) -> ast.expr:
    match target, value:
        case ast.Subscript(array), _:
            return call("sf_entry_of", copy.deepcopy(array), value)
        case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
            return ast.Tuple([*map(_stored, targets, values, strict=True)], ast.Load())
    return value


def _explain(kernel: Translation, error: Exception) -> str:
    """numba's long report, cut down to its cause and the author's line."""
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    files = "|".join(re.escape(function.file) for function in kernel.functions.values())
    place = re.search(rf" at ({files}) \((\d+)\)", report)
    file, line = place.groups() if place else (kernel.entry.file, kernel.entry.tree.lineno)
    lines = [text.strip(" >") for text in report.splitlines() if text.strip()]
    first, second, *_ = (*(text for text in lines if not text.startswith("Failed in")), "")
    cause = f"{first} {second}" if first.endswith(":") else first
    cause = next((plain for sign, plain in _CAUSES.items() if sign in report), cause)
    return f"{file}:{line}: {kernel.title} does not compile. {cause}"
