"""Run a kernel as it is translated for the GPU, on Python threads that take turns.

Each lane runs alone up to its next barrier, which is as unfair as a GPU is allowed to be.
"""

import builtins
import operator
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

import numpy as np

from sapience_flow.kernels.slots import SIZE
from sapience_flow.kernels.translate import translate
from sapience_flow.kernels.vocabulary import BUILTINS, CASTS, UFUNCS
from sapience_flow.running.schedule import While


def run_operations(operations, turns):
    """One agent's operations. `turns` lists the lanes in the order that they run."""
    for operation in operations:
        if isinstance(operation, While):
            while run_kernel(operation.gate, turns) or operation.flag[0]:
                run_operations(operation.body, turns)
        else:
            run_kernel(operation, turns)


def run_kernel(kernel, turns):
    translation = translate(type(kernel.constants), kernel.method, parallel=True)
    code = compile(translation.text, translation.title, "exec")
    arguments = [argument(slot, kernel) for slot in translation.entry.slots]
    batons, parts = [Semaphore(0) for _ in turns], [None] * len(turns)

    def run_lane(turn):
        lane, following = turns[turn], batons[(turn + 1) % len(turns)]

        def sync():
            following.release()
            assert batons[turn].acquire(timeout=10), "The lanes met different barriers."

        def across(combine):
            def exchange(part):
                parts[lane] = part
                sync()
                whole = combine(parts)
                sync()
                return whole

            return exchange

        names = {word: getattr(np, word) for word in (*UFUNCS, *CASTS, "bool")}
        names |= {word: getattr(builtins, word) for word in BUILTINS}
        names |= {"total": across(sum), "smallest": across(min), "largest": across(max)}
        names |= {"sync": sync, "first_lane": lambda: lane == 0}
        names["lanes"] = lambda *bounds: range(*bounds)[lane :: len(turns)]
        names["whole"] = operator.index
        names["real"] = getattr(np, translation.real)
        names["float_bits"] = lambda x: np.float32(x).view(np.int32)
        exec(code, scope := {f"sf_{word}": value for word, value in names.items()})
        batons[turn].acquire()
        try:
            with np.errstate(over="ignore"):  # The random streams wrap on purpose.
                scope[translation.entry.tree.name](*arguments)
        finally:
            following.release()

    batons[0].release()
    with ThreadPoolExecutor(len(turns)) as pool:
        list(pool.map(run_lane, range(len(turns))))


def argument(slot, kernel):
    if slot.constant:
        owner = kernel.constants
        return owner.sizes[slot.member] if slot.part == SIZE else getattr(owner, slot.member)
    value = kernel.values[slot.member]
    return np.atleast_1d((value[slot.part] if isinstance(value, tuple) else value)[0, ...])
