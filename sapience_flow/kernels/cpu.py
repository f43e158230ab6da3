"""Compile translated kernels with numba, each into a C function of one frame."""

import ast
import builtins
import copy
import ctypes
import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import errors, event

from ..errors import FlowError
from . import machine
from .cache import anchor
from .slots import Slot, offsets
from .translate import BUILTINS, CASTS, UFUNCS, Translation

log = logging.getLogger("sapience_flow")

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}

_compiled: dict[str, Any] = {}


def compile_kernel(kernel: Translation) -> int:
    """The address of the kernel's machine code."""
    if kernel.text not in _compiled:
        try:
            _compiled[kernel.text] = _compile(kernel.title, kernel.text, lambda n: _link(kernel, n))
        except errors.NumbaError as error:
            raise FlowError(_explain(kernel, error)) from error
    return int(_compiled[kernel.text].address)


@cache
def interpreter() -> Any:
    """`machine.interpret`, compiled."""
    _compiled[""] = _compile("the scheduler", "", lambda name: machine.interpret)
    return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_compiled[""].address)


def _compile(title: str, text: str, build: Callable[[str], Any]) -> Any:
    digest = hashlib.sha256((_fingerprint() + text).encode()).hexdigest()[:24]
    name = f"kernel_{digest}"
    function = build(name)
    code = function.__code__.replace(co_filename=str(anchor(name)))
    anchored = FunctionType(code, function.__globals__)
    anchored.__qualname__ = name
    with event.install_listener("numba:run_pass", _Announcer(title)):
        return numba.cfunc(machine.SIGNATURE, cache=True, **_OPTIONS)(anchored)


@cache
def _fingerprint() -> str:
    """Whatever shapes the machine code, apart from the kernel's own text."""
    files = (Path(__file__), Path(machine.__file__), Path(__file__).with_name("slots.py"))
    return numba.__version__ + "".join(file.read_text(encoding="utf-8") for file in files)


def _link(kernel: Translation, name: str) -> Any:
    """A function that unpacks a frame and calls the kernel."""
    scope: dict[str, Any] = {
        **{f"sf_{word}": getattr(np, word) for word in (*UFUNCS, *CASTS, "bool")},
        **{f"sf_{word}": getattr(builtins, word) for word in BUILTINS},
        "sf_real": getattr(np, kernel.real),
        "sf_float_bits": machine.float_bits,
        "sf_bits_float": machine.bits_float,
        "sf_view": machine.view,
        "sf_index": machine.index,
        "__name__": __name__,
    }
    for function in kernel.functions.values():
        tree = ast.fix_missing_locations(_Unsigned().visit(copy.deepcopy(function.tree)))
        exec(compile(ast.Module([tree], []), function.file, "exec"), scope)
        # Linker symbols come from this name, and must differ between kernels cached apart.
        scope[tree.name].__qualname__ = f"{tree.name}_{name}"
        scope[tree.name] = numba.njit(**_OPTIONS, **_INNER)(scope[tree.name])
    arguments = [_unpack(slot, at, scope) for slot, at in offsets(kernel.entry.slots)]
    exec(f"def entry(frame): {kernel.entry.tree.name}({', '.join(arguments)})", scope)
    return scope["entry"]


def _unpack(slot: Slot, at: int, scope: dict[str, Any]) -> str:
    if slot.constant:
        real = slot.dtype == "float64"
        return f"sf_real(sf_bits_float(frame[{at}]))" if real else f"sf_{slot.dtype}(frame[{at}])"
    dtype = numba.from_dtype(np.dtype(slot.dtype))
    scope[f"type{at}"] = numba.types.Array(dtype, slot.ndim, "C", readonly=not slot.writable)
    return f"sf_view(frame, {at}, type{at})"


class _Unsigned(ast.NodeTransformer):
    """Make indices unsigned, which spares each access numba's test for a negative one."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        def unsigned(index: ast.expr) -> ast.expr:
            if isinstance(index, ast.Tuple):
                return ast.Tuple([*map(unsigned, index.elts)], ast.Load())
            if isinstance(index, ast.Constant):
                return index
            return ast.Call(ast.Name("sf_index", ast.Load()), [index], [])

        self.generic_visit(node)
        node.slice = unsigned(node.slice)
        return node


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says so, once, if numba finds nothing in the cache and starts to compile."""

    def __init__(self, title: str) -> None:
        self.title = title

    def on_start(self, _: object) -> None:
        if self.title:
            log.warning("Compiling %s for the CPU (once; it is cached)", self.title)
        self.title = ""

    def on_end(self, _: object) -> None:
        pass


def _explain(kernel: Translation, error: Exception) -> str:
    """numba's long report, cut down to its cause and the author's line."""
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    files = {function.file for function in kernel.functions.values()}
    places = re.findall(r'File "(.+)", line (\d+)', report)
    entry = (kernel.entry.file, kernel.entry.tree.lineno)
    file, line = next((place for place in places if place[0] in files), entry)
    lines = [text.strip(" >") for text in report.splitlines() if text.strip()]
    cause = [text for text in lines if not text.startswith("Failed in")][:2]
    if not cause[0].endswith(":"):
        del cause[1:]
    return f"{file}:{line}: {kernel.title} does not compile. {' '.join(cause)}"
