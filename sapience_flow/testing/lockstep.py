"""Run a kernel as it is translated for the GPU, on Python threads that take turns.

Each lane runs alone up to its next barrier, which is as unfair as a GPU is allowed to be.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Semaphore
from typing import Any

from ..errors import FlowError
from ..kernels.python import as_function
from ..kernels.translate import translate
from ..running.plain import Action
from ..running.schedule import Kernel

LANES = 3

Stretch = tuple[str, int]
"""A parallel loop or the time after a barrier, by its kind and its number."""


class RaceError(FlowError):
    """Lanes have got in one another's way."""


def in_lockstep(kernel: Kernel, agent: int) -> Action:
    translation = translate(type(kernel.constants), kernel.method, parallel=True)
    warp = _Warp()
    lanes = [_Lane(warp, number) for number in range(LANES)]
    bind = partial(as_function, translation, kernel.instances[agent], kernel.values, agent)
    functions = [bind(lane.words(), lane.watch) for lane in lanes]

    def run() -> None:
        warp.start()
        with ThreadPoolExecutor(LANES) as pool:
            list(pool.map(_Lane.run, lanes, functions))
        if warp.errors:
            raise warp.errors[0]

    return run


class _Warp:
    """What the lanes share. The last lane goes first, so that the one that writes goes last."""

    def start(self) -> None:
        self.batons = [Semaphore(int(number == LANES - 1)) for number in range(LANES)]
        self.running = set(range(LANES))
        self.parts: list[Any] = [None] * LANES
        self.errors: list[Exception] = []
        self.touched: dict[tuple[Stretch, str, tuple[int, ...]], tuple[set[int], set[int]]] = {}
        """For each stretch and entry, the turns or lanes that have used it, and its writers."""

    def hand_on(self, number: int) -> None:
        following = (lane % LANES for lane in range(number - 1, number - 1 - LANES, -1))
        self.batons[next((lane for lane in following if lane in self.running), 0)].release()


class _Lane:
    def __init__(self, warp: _Warp, number: int) -> None:
        self.warp, self.number = warp, number
        self.loops = self.barriers = 0
        self.turns: dict[Stretch, int] = {}
        """Each parallel loop that it is in, with its present turn."""

    def words(self) -> dict[str, Any]:
        combined: dict[str, Any] = {"total": sum, "smallest": min, "largest": max}
        words: dict[str, Any] = {word: partial(self.across, how) for word, how in combined.items()}
        return words | {
            "sync": self.sync,
            "lanes": partial(self.loop, "lanes", slice(self.number, None, LANES)),
            "teams": partial(self.loop, "teams", slice(None, None, -1)),
            "first_lane": lambda: self.number == 0,
        }

    def run(self, function: Callable[[], None]) -> None:
        self.warp.batons[self.number].acquire()
        self.loops, self.barriers, self.turns = 0, 0, {}
        try:
            function()
        except Exception as error:
            self.warp.errors.append(error)
        self.warp.running.remove(self.number)
        self.warp.hand_on(self.number)

    def sync(self) -> None:
        if len(self.warp.running) < LANES:
            raise RaceError("one lane waits at a barrier that another never reaches.")
        self.barriers += 1
        self.warp.hand_on(self.number)
        self.warp.batons[self.number].acquire()

    def across(self, combine: Callable[[Sequence[Any]], Any], part: Any) -> Any:
        self.warp.parts[self.number] = part
        self.sync()
        whole = combine(self.warp.parts)
        self.sync()
        return whole

    def loop(self, kind: str, share: slice, *bounds: int) -> Iterator[int]:
        """Lanes split a `lanes` loop. They are one team, which takes a `teams` loop backwards."""
        self.loops += 1
        loop = kind, self.loops
        for turn in range(*bounds)[share]:
            self.turns[loop] = turn
            yield turn
        self.turns.pop(loop, None)

    def watch(self, name: str, entry: tuple[int, ...], writing: bool) -> None:
        """What one turn writes, no other may use. Nor may another lane, until the next barrier."""
        for stretch, who in (*self.turns.items(), (("barrier", self.barriers), self.number)):
            users, writers = self.warp.touched.setdefault((stretch, name, entry), (set(), set()))
            users.add(who)
            writers.update([who] * writing)
            if writers and len(users) > 1:
                pair, kind = " and ".join(map(str, sorted(users)[:2])), stretch[0]
                rivals = f"turns {pair} of a {kind} loop"
                rivals = (
                    f"with no barrier between them, lanes {pair}" if kind == "barrier" else rivals
                )
                raise RaceError(f"{rivals} race for {name}{list(entry)}.")
