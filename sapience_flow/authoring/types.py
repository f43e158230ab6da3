"""Port types such as `float32[rows, n]`, and the sizes that fill them in."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NamedTuple, Self

from numpy.typing import NDArray

from ..errors import FlowError, suggest

Array = NDArray[Any]

DTYPES = ("float32", "float64", "int32", "int64", "uint8", "uint64", "bool")

_ARITHMETIC: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


class Sparse(NamedTuple):
    """What a step sees of a `k of n` port: `k` positions and their values, zero where unused."""

    indices: Array
    values: Array

    def __getitem__(self, row: Any) -> Sparse:  # type: ignore[override]
        return Sparse(self.indices[row], self.values[row])

    def __setattr__(self, name: str, array: object) -> None:
        if array is not getattr(self, name):  # `+=` assigns the same array back.
            raise FlowError(f"Copy into a sparse port's {name} with `.{name}[:] = ...`.")


@dataclass(frozen=True)
class Segment:
    """A named stretch of an axis: a modality or a motor group.

    A `choice` is one-hot over its entries. `low` and `high` bound each entry of the other kinds,
    and are empty where nothing is known.
    """

    name: str
    shape: tuple[int, ...]
    kind: Literal["real", "integer", "choice"] = "real"
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if min(self.shape, default=0) < 0 or {len(self.low), len(self.high)} - {0, self.size}:
            raise FlowError(f"The segment '{self.name}' has a negative size, or bounds of another.")

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Size(int):
    """The length of an axis. It carries the axis's segments wherever it is inferred."""

    segments: tuple[Segment, ...]

    @classmethod
    def of(cls, segments: Iterable[Segment]) -> Self:
        """The size of these segments laid end to end."""
        segments = tuple(segments)
        size = cls(sum(segment.size for segment in segments))
        size.segments = segments
        return size

    @classmethod
    def wrap(cls, length: int) -> Size:
        """A size as it is, or a bare length as one unnamed segment."""
        return length if isinstance(length, Size) else cls.of([Segment("", (int(length),))])

    def spans(self) -> list[tuple[Segment, range]]:
        """Each segment with the positions that it takes."""
        spans, start = [], 0
        for segment in self.segments:
            spans.append((segment, range(start, start + segment.size)))
            start += segment.size
        return spans


Axis = int | str
"""A length, or an expression over named sizes."""


@dataclass(frozen=True)
class PortType:
    """A dtype and a shape. A sparse type has one more axis, last: the most non-zeros in a row."""

    dtype: str
    axes: tuple[Axis, ...]
    sparse: bool = False

    @staticmethod
    @cache
    def parse(text: str) -> PortType:
        """Read `float32[]`, `int32[rows, n + 1]` or the sparse `float32[k of n]`."""
        match = re.fullmatch(r"\s*(\w+)\s*\[(.*)\]\s*", text)
        if not match:
            raise FlowError(f"'{text}' is not a port type. Write it like float32[n] or bool[].")
        dtype, inside = match.groups()
        if dtype not in DTYPES:
            raise FlowError(f"'{dtype}' is not a dtype. {suggest(dtype, DTYPES)}")
        axes = inside.split(",") if inside.strip() else []
        sparse = bool(axes) and " of " in axes[-1]
        if sparse:
            axes[-1:] = reversed(axes[-1].split(" of ", 1))
        return PortType(dtype, tuple(_parse_axis(axis.strip()) for axis in axes), sparse)

    @property
    def rank(self) -> int:
        return len(self.axes) - self.sparse

    @property
    def may_have_gaps(self) -> bool:
        return self.dtype.startswith("float") and not self.sparse

    @property
    def shape(self) -> tuple[int, ...]:
        """The dense shape, once every size is known."""
        return tuple(int(axis) for axis in self.axes[: self.rank])

    @property
    def parts(self) -> tuple[tuple[str, tuple[int, ...]], ...]:
        """The dtype and shape of each array that stores a value of this type."""
        if not self.sparse:
            return ((self.dtype, self.shape),)
        stored = (*self.shape[:-1], int(self.axes[-1]))
        return ("int32", stored), (self.dtype, stored)

    def with_axes(self, axes: Iterable[Axis]) -> PortType:
        return replace(self, axes=tuple(axes))

    def __str__(self) -> str:
        axes = [str(axis) for axis in self.axes]
        if self.sparse:
            axes[-2:] = [f"{axes[-1]} of {axes[-2]}"]
        return f"{self.dtype}[{', '.join(axes)}]"


def measure(axis: Axis, sizes: Mapping[str, int]) -> int:
    """The length of an axis, given the named sizes."""
    if isinstance(axis, int):
        return axis
    return sizes[axis] if axis.isidentifier() else _evaluate(_expression(axis), sizes)


def symbols(axis: object) -> list[str]:
    """The names that an axis depends on."""
    return re.findall(r"[^\W\d]\w*", axis) if isinstance(axis, str) else []


def _parse_axis(text: str) -> Axis:
    if text.isdecimal():
        return int(text)
    try:
        measure(text, dict.fromkeys(symbols(text), 1))
    except SyntaxError, ValueError:
        raise FlowError(
            f"'{text}' is not a size. Use a whole number, a name, or those with + - * //."
        ) from None
    except ZeroDivisionError:
        pass  # Only the trial sizes divide by zero.
    return text


@cache
def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _evaluate(node: ast.expr, sizes: Mapping[str, int]) -> int:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.Name(name):
            return sizes[name]
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            return _ARITHMETIC[type(op)](_evaluate(left, sizes), _evaluate(right, sizes))
    raise ValueError(ast.unparse(node))
