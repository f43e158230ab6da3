"""The cost of a node: a chain of 100 that each halve 16 floats, here and in the peers.

Each contender is timed many ticks at a time and tick by tick. They take turns, and each keeps
its best round, so that a busy moment on the machine does not count against any one of them.
"""

import sys
import time
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import rshift

import nengo
import numpy as np
import reservoirpy

import sapience_flow as sf

NODES, WIDTH = (int(size) for size in sys.argv[1:] or (100, 16))
ROUNDS = 15
SIGNAL = np.full((20_000, WIDTH), 2.0**60, np.float32)
HALF = np.array(0.5, np.float32)  # NumPy converts a Python float on every call, but not this.

Contender = Callable[[np.ndarray], np.ndarray]


class Halve(sf.Component):
    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")

    def step(self) -> None:
        self.y = 0.5 * self.x


class HalveInPlace(Halve):
    def step(self) -> None:
        np.multiply(self.x, HALF, self.y)


class HalveKernel(Halve):
    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.y)):
            self.y[i] = 0.5 * self.x[i]


class HalveNode(reservoirpy.Node):
    def __init__(self) -> None:
        self.state, self.name = {}, None

    def initialize(self, x, y=None) -> None:
        self.input_dim = self.output_dim = WIDTH
        self.state, self.initialized = {"out": np.zeros(WIDTH, np.float32)}, True

    def _step(self, state, x):
        return {"out": 0.5 * x}


class HalveNodeInPlace(HalveNode):
    def initialize(self, x, y=None) -> None:
        super().initialize(x)
        self.state, self.half = {"out": np.zeros(WIDTH)}, np.array(0.5)  # Its series are float64.

    def _step(self, state, x):
        np.multiply(x, self.half, state["out"])
        return state


def each_tick(tick: Contender) -> Contender:
    def run(signal):
        for x in signal:
            y = tick(x)
        return y

    return run


def ours(kind: type[sf.Component]) -> tuple[Contender, Contender]:
    names = [f"n{i}" for i in range(NODES)]
    graph = sf.Graph(
        inputs={"signal": f"float32[{WIDTH}]"},
        nodes=dict.fromkeys(names, kind()),
        edges=["signal -> n0.x", *(f"{a}.y -> {b}.x" for a, b in pairwise(names))],
        outputs={"out": f"{names[-1]}.y"},
    )
    flow = sf.Flow(graph, device="cpu")
    ticking = each_tick(lambda x: flow.tick(signal=x)["out"])
    return lambda xs: flow.run(signal=xs)["out"][-1], ticking


def in_reservoirpy(kind: type[HalveNode]) -> tuple[Contender, Contender]:
    """With no feedback, its `run` does not tick: each node takes the whole series in turn."""
    model = reduce(rshift, (kind() for _ in range(NODES)))
    return lambda xs: model.run(xs)[-1], each_tick(model.step)


def in_nengo(by_transform: bool) -> tuple[Contender, Contender]:
    """Nengo can halve in a Python function, or in a connection with no user code at all."""
    with nengo.Network() as network:
        previous = nengo.Node(SIGNAL[0])
        for _ in range(NODES):
            node = nengo.Node(None if by_transform else lambda _, x: 0.5 * x, size_in=WIDTH)
            nengo.Connection(previous, node, synapse=None, transform=0.5 if by_transform else None)
            previous = node
    simulator = nengo.Simulator(network, progress_bar=False)
    result = simulator.signals[simulator.model.sig[previous]["out"]]

    def run(signal):
        simulator.run_steps(len(signal))
        return result

    return run, each_tick(lambda _: simulator.step() or result)


def bare_loop(x: np.ndarray) -> np.ndarray:
    for _ in range(NODES):
        x = 0.5 * x
    return x


def microseconds(contender: Contender, ticks: int) -> float:
    """A node's share of a tick."""
    started = time.perf_counter()
    result = contender(SIGNAL[:ticks])
    elapsed = time.perf_counter() - started
    np.testing.assert_allclose(result, SIGNAL[0] * 0.5**NODES, atol=1e-38)
    return elapsed / ticks / NODES * 1e6


def main() -> None:
    contenders = {
        "ReservoirPy": in_reservoirpy(HalveNode),
        "ReservoirPy, in place": in_reservoirpy(HalveNodeInPlace),
        "Nengo, functions": in_nengo(by_transform=False),
        "Nengo, transforms": in_nengo(by_transform=True),
        "Bare NumPy loop": (each_tick(bare_loop),) * 2,
        "Plain components": ours(Halve),
        "Plain components, in place": ours(HalveInPlace),
        "Kernel components": ours(HalveKernel),
    }
    best = {name: np.full(2, np.inf) for name in contenders}
    for _ in range(ROUNDS):
        for name, ways in contenders.items():
            ticks = len(SIGNAL) // (1 if name.startswith("Kernel") else 50)
            best[name] = np.minimum(best[name], [microseconds(way, ticks) for way in ways])
    print("| µs a node | Tick by tick | A whole series |\n|---|---|---|")
    for name, (series, ticking) in best.items():
        print(f"| {name} | {ticking:.3f} | {series:.3f} |")


if __name__ == "__main__":
    main()
