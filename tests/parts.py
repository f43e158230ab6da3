"""Small components, and helpers, that many tests use."""

import textwrap
from typing import ClassVar

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sapience_flow as sf


class Leaky(sf.Component):
    """Moving average of its input."""

    rate: sf.Fraction = 0.1
    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")

    def step(self):
        self.y += self.rate * (self.x - self.y)


class LeakyKernel(Leaky):
    @sf.kernel
    def step(self):
        for i in sf.lanes(len(self.y)):
            self.y[i] += self.rate * (self.x[i] - self.y[i])


class Add(sf.Component):
    amount: float = 0.0
    x = sf.Input("float32[n]")
    extra = sf.Input("float32[n]", neutral=0)
    y = sf.Output("float32[n]")

    def step(self):
        self.y = self.x + self.extra + self.amount


class Constant(sf.Component):
    n: sf.Count = 1
    value: float = 1.0
    y = sf.Output("float32[n]")

    def step(self):
        self.y = self.value


class Noise(sf.Component):
    n: sf.Count = 3
    y = sf.Output("float32[n]")

    def step(self):
        self.y = self.rng.normal(size=self.n)


class NoiseKernel(Noise):
    @sf.kernel
    def step(self):
        for i in sf.lanes(self.n):
            self.y[i] = sf.normal()


class Learner(sf.Component):
    """Sums its input twice over: for the episode, and for life from a random start."""

    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")
    trace = sf.State("float32[n]")
    weights = sf.State("float32[n]", learned=True)

    def setup(self):
        self.weights = self.rng.normal(size=self.sizes["n"])

    def step(self):
        self.trace += self.x
        self.weights += self.x
        self.y = self.trace + self.weights


class Sleeper(sf.Component):
    """Runs up a debt on each tick, and pays one unit of it in each pass of `rest`."""

    cost = sf.Input("int64[]")
    debt = sf.Output("int64[]")
    tired = sf.Output("bool[]")
    rested = sf.Output("int64[]")

    @sf.kernel
    def step(self):
        self.debt += self.cost
        self.tired = self.debt > 0

    @sf.kernel
    def rest(self):
        self.debt -= 1
        self.rested += 1
        self.tired = self.debt > 0


ALL = [Leaky, LeakyKernel, Add, Constant, Noise, NoiseKernel, Learner, Sleeper]

SMOOTH = """
format: 1
inputs:
  signal: float32[2]
nodes:
  fast: {type: Leaky, rate: 0.5}
  slow: {type: Leaky, rate: 1e-2}
edges:
  - signal -> fast.x
  - {from: fast.y, to: slow.x, delay: 1}
order: [fast, slow]
outputs:
  smooth: slow.y
""".lstrip()


ECHO = sf.Graph(inputs={"observation": "float64[n]"}, outputs={"action": "observation"})
AWKWARD_SPACES = [
    spaces.Discrete(3, start=-1),
    spaces.Discrete(1),
    spaces.Dict([("b", spaces.Discrete(2)), ("a", spaces.Box(-1, 1, (2,)))]),
    spaces.MultiDiscrete([101] * 4, dtype=np.int8),
    spaces.MultiDiscrete([[2, 3], [4, 5]], start=[[-1, 0], [7, 2]]),
    spaces.Box(-np.inf, np.inf, (2, 3)),
    spaces.Box(0, np.inf, (), np.float64),
    spaces.Box(0, 255, (4, 4, 3), np.uint8),
    spaces.Box(0, 1, (3,), np.bool_),
    spaces.Box(-np.inf, 9, (2,), np.int64),
    spaces.MultiBinary((2, 2)),
    spaces.Tuple([spaces.Tuple([spaces.Discrete(2)]), spaces.Dict(x=spaces.MultiBinary(3))]),
]


MARKUP = """=<b>"a" & 'b' $x$ \\N `c`</b>"""
SMALL = {"archive.megabytes": 1, "archive.first_sleep": 60, "beliefs.root_kernels": 32}


class Corridor(gymnasium.Env):
    observation_space = action_space = spaces.Box(-1, 1, (2,))
    steps = 0

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return [0, 1], {}

    def step(self, action):
        self.steps += 1
        return [1, 0], 1.0, self.steps == 5, False, {}


class Marked(Leaky):
    charted: ClassVar = {"y": MARKUP}

    def views(self):
        yield sf.Plot(MARKUP, {MARKUP: self.y, "_b": self.x})


def marked(kind=Marked):
    inputs, edges = {"observation": "float32[n]"}, ["observation -> _it.x"]
    return sf.Graph(inputs=inputs, nodes={"_it": kind}, edges=edges, outputs={"action": "_it.y"})


def parse(text, *components, **options):
    text = textwrap.dedent(text).lstrip("\n")
    return sf.parse_graph(text, components=[*ALL, *components], **options)


def load(path, **options):
    return sf.load_graph(path, components=ALL, **options)


def problems(read, *arguments, **options):
    """The messages with which a graph is refused."""
    with pytest.raises(sf.GraphError) as caught:
        read(*arguments, **options)
    return [str(problem) for problem in caught.value.problems]


def alone(component, device="cpu", **inputs):
    """A flow of one node, `it`, whose inputs have these types and whose outputs are all shown."""
    members = vars(type(component))["_members"]
    graph = sf.Graph(
        inputs=inputs,
        nodes={"it": component},
        edges=[f"{name} -> it.{name}" for name in inputs],
        outputs={name: f"it.{name}" for name, m in members.items() if isinstance(m, sf.Output)},
    )
    return sf.Flow(graph, device=device)


def ramp(ticks, width):
    return np.arange(ticks * width, dtype=np.float32).reshape(ticks, width)


def differing_ports(one, other):
    """Where two flows differ by more than rounding. Ranks are the bits of floats, so they may."""
    paths = one.graph.plan.ports.keys() - {"beliefs.ranks"}
    return sorted(
        path
        for path in paths
        if not np.allclose(one[path], other[path], 1e-3, 1e-4, equal_nan=True)
    )


def places(data, path=()):
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield (*path, key)
            yield from places(data[key], (*path, key))


def at(data, path):
    return at(data[path[0]], path[1:]) if path else data


TINY_BELIEFS = {
    **{f"beliefs.{level}_kernels": 5 for level in ("leaf", "patch", "pair", "root", "gist")},
    **{f"beliefs.{level}_kept": 2 for level in ("leaf", "pair", "root")},
    "beliefs.root_overlap": 2,
    "beliefs.activations": 2,
    "handover.fade": 20,
}
TINY_ARCHIVE = {
    "passes": 1,
    "archive.first_sleep": 8,
    "archive.sample_count": 20,
    "archive.batch_rows": 8,
    "archive.replay_steps": 3,
    "archive.rows_per_feature": 0,
    "archive.megabytes": 0.008,
}
TINY_AGENT = TINY_BELIEFS | TINY_ARCHIVE
"""Overrides that make `sapience_plus` small enough to sleep in plain Python."""


def groups(*sizes, names="abcdefg"):
    """An axis of named segments: groups of options, or belief nodes."""
    return sf.Size.of(
        sf.Segment(name, (n,), "choice") for name, n in zip(names, sizes, strict=False)
    )


def one_node(kind, order, inputs, parameters=None, *, sizes=None, device="cpu", phases=None):
    """A flow that runs some steps of one node, `it`.

    Each input is a type, or a type with a shape that has segments.
    """
    shapes = {name: given[1] for name, given in inputs.items() if isinstance(given, tuple)}
    sections = {
        "inputs": {name: given[0] if name in shapes else given for name, given in inputs.items()},
        "nodes": {"it": {"type": kind, **(parameters or {})}},
        "edges": [f"{name} -> it.{name}" for name in inputs if name != "go"],
        "order": [f"it.{step}" for step in order.split()],
        "phases": phases or {},
    }
    sizes = {f"it.{name}": size for name, size in (sizes or {}).items()}
    return sf.Flow(sf.Graph(**sections, sizes=sizes).sized(shapes), device=device)


def softmax(logits):
    weights = np.exp(logits - np.max(logits))
    return weights / weights.sum()
