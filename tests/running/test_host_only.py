"""A component that runs only on the host does, on any device, what it would do on the CPU."""

import numpy as np
import pytest

import sapience_flow as sf

from parts import ALL, LeakyKernel, NoiseKernel, ramp


class Anywhere(sf.Component):
    """It has an array of every kind, and a kernel that shares one of them."""

    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")
    largest = sf.Output("float32[1 of n]")
    total = sf.Output("float64[]", learned=True)
    trace = sf.State("float32[n]")
    weights = sf.State("float32[n]", learned=True)
    count = sf.State("int64[]")
    scales = sf.Table("float32[n]")

    def setup(self):
        self.weights = self.rng.normal(size=len(self.y))
        self.scales = self.rng.random(len(self.y))

    def step(self):
        noise = self.rng.random(len(self.y))
        assert self.xp is np
        assert {type(a) for a in (self.x, self.y, self.trace, self.scales, noise)} == {np.ndarray}
        self.trace += self.x * self.scales + self.count
        self.weights += self.x
        self.total += self.x.sum()
        self.y = self.y / 2 + self.trace + self.weights + noise + self.learning
        self.largest = sf.Sparse(self.y.argmax(), self.y.max())
        self.count += 1

    @sf.kernel
    def double(self):
        self.count *= 2


class OnHost(Anywhere):
    host_only = True


def build(kind, device, agents=2):
    graph = sf.Graph(
        inputs={"x": "float32[2]"},
        nodes={"before": LeakyKernel(rate=1), "it": {"type": kind}, "after": LeakyKernel(rate=1)},
        edges=["x -> before.x", "before.y -> it.x", "it.y -> after.x"],
        order=["before", "it", "it.double", "after"],
        outputs={"y": "after.y", "largest": "it.largest"},
    )
    return sf.Flow(graph, device=device, agents=agents)


def play(flow):
    """Some ticks' outputs, and then all that the node holds."""
    outputs = flow.run(x=ramp(3, 4).reshape(3, 2, 2))
    return outputs | {name: flow[f"it.{name}"] for name in Anywhere._members}


def require_close(found, expected):
    for name in expected or ():
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-5, err_msg=name)


def assign(flow):
    flow["it.y"], flow["it.weights"], flow["it.count"] = 3, [[1, 2], [3, 4]], 1


def clamp(flow):
    with flow.clamp({"it.trace": 7, "it.x": 2, "it.total": 1}):
        return play(flow)


def freeze(flow):
    flow.learning = False


def learn(flow):
    teacher = sf.Flow(flow.graph, agents=2, device=flow.device)
    teacher["it.weights"] = 9
    assert flow.learn_from(teacher).taken == ["it"]


@pytest.mark.parametrize(
    "change",
    [
        assign,
        clamp,
        freeze,
        learn,
        lambda flow: flow.reset(),
        lambda flow: flow.reset(episode=True),
        lambda flow: flow.reset(episode=True, agents=[1]),
        lambda flow: play(flow.copy()),
    ],
)
def test_it_matches_an_ordinary_component_on_the_cpu(change, device):
    flows = build(OnHost, device), build(Anywhere, "cpu")
    for act in (play, change, play):
        require_close(*map(act, flows))


def test_a_checkpoint_moves_from_the_cpu_to_a_device_and_back(device, tmp_path):
    graph = sf.Graph(extends=build(OnHost, "cpu").graph, nodes={"noise": NoiseKernel()})
    options = {"agents": 2, "vary": {"after.rate": [1, 0]}, "device": "cpu"}
    flow, unbroken = sf.Flow(graph, **options), sf.Flow(graph, **options)
    for place in (device, "cpu", device, "cpu"):
        require_close(play(flow), play(unbroken))
        np.testing.assert_allclose(flow["noise.y"], unbroken["noise.y"], atol=1e-3)
        flow.save(tmp_path / "a.sflow")
        flow = sf.Flow.load(tmp_path / "a.sflow", components=[*ALL, OnHost], device=place)


@pytest.mark.gpu
def test_only_what_the_gpu_shares_is_copied():
    schedule = build(OnHost, "cuda")._schedule
    staying = {"trace", "weights"}
    assert {port.name for port in schedule.mirrors} == Anywhere._members.keys() - staying
    for name in staying:
        assert type(schedule.storage(schedule.plan.ports[f"it.{name}"])[0]) is np.ndarray
