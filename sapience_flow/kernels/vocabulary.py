"""The functions that a kernel may call, and the `sf_*` names that each back end gives them."""

import ast
import builtins
import math

import numpy as np

from ..authoring import intrinsics
from . import streams

MATH = ("exp", "expm1", "log", "log1p", "log2", "sqrt", "tanh", "sin", "cos", "tan", "hypot")
TESTS = ("isnan", "isfinite")
ROUNDING = ("floor", "ceil")
UFUNCS = (*MATH, *TESTS, *ROUNDING, "abs")
CASTS = ("float32", "float64", "int32", "int64", "uint8", "uint64")
BUILTINS = ("len", "min", "max")
ACROSS_LANES = ("total", "smallest", "largest")
LOOPS = {"range": ("range",) * 2, "lanes": ("range", "sf_lanes"), "teams": ("sf_turns", "sf_teams")}
"""What each loop becomes where one lane runs it alone, and where several reach it together."""

VOCABULARY: dict[object, str] = {
    **{getattr(math, name): name for name in (*MATH, *TESTS, *ROUNDING)},
    **{getattr(np, name): name for name in (*UFUNCS, *CASTS)},
    **{getattr(builtins, name): name for name in (*BUILTINS, "abs", "range", "bool")},
    **{getattr(intrinsics, name): name for name in (*ACROSS_LANES, "sync", "float_bits")},
    **{getattr(intrinsics, name): name for name in ("lanes", "teams")},
    int: "int64",
    float: "real",
}
DRAWS = {getattr(intrinsics, n): getattr(streams, n) for n in ("random", "normal", "random_below")}


def call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def builtin(word: str, arguments: list[ast.expr], shared: bool) -> ast.expr:
    """A call into the vocabulary. Code that one lane runs alone has nothing to share."""
    if not shared and word in ACROSS_LANES:
        return arguments[0]
    if not shared and word == "sync":
        return ast.Constant(None)
    if word == "isfinite":  # numba's own test is x - x, which reordered sums may cancel.
        infinity = call("sf_real", ast.Constant(math.inf))
        return ast.Compare(call("sf_abs", *arguments), [ast.Lt()], [infinity])
    if word in LOOPS:
        return call(LOOPS[word][shared], *(call("sf_whole", argument) for argument in arguments))
    return call(f"sf_{word}", *arguments)
