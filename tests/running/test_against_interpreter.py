"""Random graphs must do what a naive reading of the rules says. All sums are exact integers."""

from dataclasses import dataclass

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import sapience_flow as sf

PRIME = 10_007


class Plain(sf.Component):
    """Its output depends on each input, on their order, and on its whole past."""

    gain: int = 1
    x = sf.Input("int64[n]", neutral=0, join=True)
    y = sf.Output("int64[]", initial=5)
    busy = sf.Output("bool[]")
    calls = sf.State("int64[]", learned=True)

    def step(self):
        self.calls += 1
        mixed = self.gain * self.y + self.calls
        for i in range(len(self.x)):
            mixed += (i + 2) * self.x[i]
        self.y = mixed % PRIME
        self.busy = self.y % 3 != 0

    @sf.step
    def settle(self):
        self.y = (3 * self.y + 1) % PRIME // 2
        self.busy = self.y % 3 != 0


class Compiled(Plain):
    @sf.kernel
    def step(self):
        self.calls += 1
        mixed = 0
        for i in sf.lanes(len(self.x)):
            mixed += (i + 2) * self.x[i]
        self.y = (sf.total(mixed) + self.gain * self.y + self.calls) % PRIME
        self.busy = self.y % 3 != 0

    @sf.kernel
    def settle(self):
        self.y = (3 * self.y + 1) % PRIME // 2
        self.busy = self.y % 3 != 0


@dataclass
class Node:
    name: str
    kind: type
    gain: int
    every: int
    sources: list  # of (name, delay)
    passes: int  # of its own phase, which it has if this is not 0


@st.composite
def networks(draw):
    """Nodes in an order that works: an undelayed edge comes only from an earlier node."""
    names = draw(st.permutations("abcdefg"))[: draw(st.integers(1, 7))]
    nodes = []
    for position, name in enumerate(names):
        now = st.tuples(st.sampled_from(["u", *names[:position]]), st.just(0))
        late = st.tuples(st.sampled_from(["u", *names]), st.integers(1, 4))
        kind = draw(st.sampled_from([Plain, Compiled]))
        gain, every, passes = (draw(st.integers(*span)) for span in ((0, 9), (1, 3), (0, 3)))
        nodes.append(Node(name, kind, gain, every, draw(st.lists(now | late, max_size=3)), passes))
    return nodes


def interpret(nodes, episodes):
    tick, calls = 0, dict.fromkeys((node.name for node in nodes), 0)
    for episode in episodes:
        y, busy, past = dict.fromkeys(calls, 5), dict.fromkeys(calls, False), []
        for u in episode:
            y["u"] = u
            due = [node for node in nodes if tick % node.every == 0]
            for node in due:
                calls[node.name] += 1
                mixed = node.gain * y[node.name] + calls[node.name]
                for i, (source, delay) in enumerate(node.sources):
                    then = y if delay == 0 else past[-delay] if delay <= len(past) else {}
                    mixed += (i + 2) * then.get(source, 0)
                y[node.name] = mixed % PRIME
                busy[node.name] = y[node.name] % 3 != 0
            for node in due:
                for _ in range(node.passes):
                    if busy[node.name]:
                        y[node.name] = (3 * y[node.name] + 1) % PRIME // 2
                        busy[node.name] = y[node.name] % 3 != 0
            past.append(dict(y))
            tick += 1
            yield [y[node.name] for node in nodes]


def build(nodes, declared, ordered, nested):
    sections = {"inputs": {"u": "int64[]"}}
    graph = sf.Graph(
        **sections,
        nodes={n.name: {"type": n.kind, "gain": n.gain, "every": n.every} for n in declared},
        edges=[
            {"from": "u" if source == "u" else f"{source}.y", "to": f"{n.name}.x", "delay": delay}
            for n in declared
            for source, delay in n.sources
        ],
        order=[n.name for n in nodes] if ordered else None,
        phases={
            n.name: {"while": f"{n.name}.busy", "order": [f"{n.name}.settle"], "passes": n.passes}
            for n in declared
            if n.passes
        },
        outputs={n.name: f"{n.name}.y" for n in nodes},
    )
    if nested:
        outputs = {n.name: f"inner.{n.name}" for n in nodes}
        graph = sf.Graph(
            **sections, nodes={"inner": graph}, edges=["u -> inner.u"], outputs=outputs
        )
    return sf.parse_graph(graph.to_yaml(), components=[Plain, Compiled])


def test_the_scheduler_equals_the_interpreter(device):
    lives = st.lists(st.lists(st.integers(0, 99), min_size=1, max_size=12), min_size=1, max_size=3)

    @settings(max_examples=300 if device == "cpu" else 40)
    @given(networks(), lives, st.data())
    def check(nodes, episodes, data):
        declared = data.draw(st.permutations(nodes))
        ordered, nested = data.draw(st.tuples(st.booleans(), st.booleans()))
        flow = sf.Flow(build(nodes, declared, ordered, nested), device=device)
        trace = []
        for episode in episodes:
            if data.draw(st.booleans(), label="in one run"):
                trace += np.transpose(list(flow.run(u=episode).values())).tolist()
            else:
                trace += [list(flow.tick(u=u).values()) for u in episode]
            flow.reset(episode=True)
        assert trace == list(interpret(nodes, episodes))

    check()
