"""Share the turns of a loop among CPU threads: the agents of a flow, or an `sf.teams` loop.

A job is four words: a function of a frame and a turn, that frame, and the first and last turns.
Its owner posts it on the process's one board, and takes shares of it like any helper. So it never
waits for a helper to arrive, and a job that finds the board in use is simply done alone.
Each thread starts from its own seat, so the same turns tend to meet the same core's caches.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from .machine import WORDS, call, intrinsic

FORK, _BOARD = "sapience_flow_fork", "sapience_flow_board"
SHARES = 64
LONG = 512
"""A loop with this many turns is worth waking helpers for."""

_LINE = 8
JOB, POSTED, DONE, SHIFT, LONG_LOOPS, CLAIMS = range(0, 6 * _LINE, _LINE)
"""The board's words, a cache line apart. Jobs `POSTED` and shares `DONE` are counted for ever.

`SHIFT` numbers the run for which helpers have been called, and is 0 between such runs. From
`CLAIMS` on, each share has the number of the last job in which it was taken.
"""
_words = np.zeros(CLAIMS + SHARES * _LINE, np.int64)
binding.add_symbol(_BOARD, _words.ctypes.data)
board = _words.data

_compiled: Callable[[Callable[..., Any]], Any] = register_jitable(_nrt=False, error_model="numpy")


def fork(job: Any, _: int) -> None:
    """Return when every turn of the job is done."""
    turns = job[3] - job[2]
    if turns >= LONG:
        add(LONG_LOOPS, 1)
    if turns > 1 and read(SHIFT) and read(JOB) == 0 and swap(JOB, 0, address_of(job)):
        number = add(POSTED, 1) + 1
        work(number, 0)
        while read(DONE) < number * SHARES:
            pass
        swap(JOB, address_of(job), 0)
    else:
        for turn in range(job[2], job[3]):
            call(job[0], job[1], turn)


def serve(_: Any, ticket: int) -> None:
    """Help with whatever is posted. The ticket says in which shift, and from which seat."""
    seen = 0
    while read(SHIFT) == ticket // SHARES:
        if read(POSTED) > seen:
            seen = read(POSTED)
            work(seen, ticket % SHARES)


@_compiled
def work(number: int, seat: int) -> None:
    """Take shares around the ring from one's seat: forwards until one is gone, then backwards."""
    ahead = behind = 0
    while take(number, (seat + ahead) % SHARES):
        ahead += 1
    while take(number, (seat - 1 - behind) % SHARES):
        behind += 1
    add(DONE, ahead + behind)


@_compiled
def take(number: int, share: int) -> bool:
    if not swap(CLAIMS + share * _LINE, number - 1, number):
        return False
    job = words_at(read(JOB))
    turns = job[3] - job[2]
    for turn in range(turns * share // SHARES, turns * (share + 1) // SHARES):
        call(job[0], job[1], job[2] + turn)
    return True


@intrinsic
def spread(typing: Any, body: Any, first: Any, last: Any, captured: Any) -> Any:
    """`for turn in range(first, last): body(turn, *captured)`, as a job."""
    called = body.get_call_type(typing, (types.int64, *captured), {})

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        compiled = body.dispatcher.get_compile_result(called)
        context.add_linking_libs([compiled.library])
        frame = cgutils.alloca_once_value(builder, values[3])
        kind = ir.FunctionType(ir.VoidType(), [frame.type, cgutils.intp_t])
        turn = ir.Function(builder.module, kind, builder.module.get_unique_name("turn"))
        turn.linkage, inner = "internal", ir.IRBuilder(turn.append_basic_block())
        arguments = [turn.args[1], *cgutils.unpack_tuple(inner, inner.load(turn.args[0]))]
        context.call_internal_no_propagate(inner, compiled.fndesc, called, arguments)
        inner.ret_void()

        words = [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (turn, frame)]
        words += values[1:3]
        job = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words))
        kind = ir.FunctionType(ir.VoidType(), [job.type, cgutils.intp_t])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, FORK), [job, values[1]])
        return context.get_dummy_value()

    return types.void(body, types.int64, types.int64, captured), emit


def _on_board(builder: Any, word: Any) -> Any:
    start = builder.module.globals.get(_BOARD)
    return builder.gep(start or ir.GlobalVariable(builder.module, cgutils.intp_t, _BOARD), [word])


@intrinsic
def read(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load_atomic(_on_board(builder, values[0]), "seq_cst", 8)

    return types.int64(types.int64), emit


@intrinsic
def add(_: Any, word: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _on_board(builder, values[0]), values[1], "seq_cst")

    return types.int64(types.int64, types.int64), emit


@intrinsic
def swap(_: Any, word: Any, old: Any, new: Any) -> Any:
    """Change a word only if it is still `old`, and say if it was."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        outcome = builder.cmpxchg(_on_board(builder, values[0]), *values[1:], "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(types.int64, types.int64, types.int64), emit


@intrinsic
def address_of(_: Any, words: Any) -> Any:
    return types.int64(WORDS), lambda _, builder, __, v: builder.ptrtoint(v[0], cgutils.intp_t)


@intrinsic
def words_at(_: Any, address: Any) -> Any:
    pointer = cgutils.intp_t.as_pointer()
    return WORDS(types.int64), lambda _, builder, __, v: builder.inttoptr(v[0], pointer)
