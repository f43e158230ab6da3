"""The few operations on raw memory that numba lacks, and the loop that calls kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.np.arrayobj import populate_array

intrinsic: Callable[[Callable[..., Any]], Any] = _intrinsic

WORDS = types.CPointer(types.int64)
SIGNATURE = types.void(WORDS, types.int64)
"""Of all compiled functions: a frame, and a turn for those that are the body of a loop."""


def interpret(programs: Any, agent: int) -> None:
    """Run one of the agents' programs. Each has its length, then four words for each instruction.

    An instruction calls `function` on `frame`, if there is a function. It then goes on to the
    next instruction if the flag at `flag` is set, and to `jump` if it is clear or there is none.
    """
    at, length = 0, programs[0]
    while at < length:
        word = agent * (1 + 4 * length) + 1 + 4 * at
        function, frame = programs[word], programs[word + 1]
        flag, jump = programs[word + 2], programs[word + 3]
        if function:
            call(function, frame, 0)
        at = at + 1 if flag and byte_at(flag) else jump


@intrinsic
def call(_: Any, function: Any, frame: Any, turn: Any) -> Any:
    """Call the function at one address on the frame at another."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kernel = ir.FunctionType(ir.VoidType(), [context.get_value_type(WORDS), cgutils.intp_t])
        target = builder.inttoptr(values[0], kernel.as_pointer())
        builder.call(target, [builder.inttoptr(values[1], kernel.args[0]), values[2]])
        return context.get_dummy_value()

    return types.void(function, frame, types.int64), emit


@intrinsic
def byte_at(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], cgutils.voidptr_t))

    return types.uint8(address), emit


@intrinsic
def view(_: Any, frame: Any, at: Any, of_type: Any) -> Any:
    """The array whose address and shape start at `frame[at]`."""
    kind = of_type.instance_type

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = builder.gep(values[0], [values[1]])
        address, *shape = (
            builder.load(builder.gep(start, [cgutils.intp_t(i)])) for i in range(1 + kind.ndim)
        )
        strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(address, array.data.type)
        populate_array(array, data, shape, strides, strides[-1], meminfo=None)
        return array._getvalue()

    return kind(frame, types.int64, of_type), emit


@intrinsic
def index(_: Any, position: Any) -> Any:
    """A whole number as an unsigned index. Anything else does not compile."""
    return (types.uint64(position), _convert) if isinstance(position, types.Integer) else None


@intrinsic
def whole(_: Any, bound: Any) -> Any:
    """A whole number as a loop's bound. Anything else does not compile."""
    return (types.int64(bound), _convert) if isinstance(bound, types.Integer) else None


@intrinsic
def widened(_: Any, value: Any) -> Any:
    """A byte as a signed number, so that a difference can be negative. Anything else as it is."""
    return (types.int64 if value == types.uint8 else value)(value), _convert


@intrinsic
def entry_of(_: Any, array: Any, value: Any) -> Any:
    """A value for one entry of an array. It does not compile unless the array can hold it."""
    if not isinstance(array, types.Array) or not isinstance(value, types.Number | types.Boolean):
        return None
    cut_short = isinstance(value, types.Float) and not isinstance(array.dtype, types.Float)
    return None if cut_short else (value(array, value), _convert)


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    return types.int32(types.float32), _reinterpret


@intrinsic
def bits_float(_: Any, bits: Any) -> Any:
    return types.float64(types.int64), _reinterpret


def _reinterpret(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], context.get_value_type(signature.return_type))


def _convert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[-1], signature.args[-1], signature.return_type)
