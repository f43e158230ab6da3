"""What `device="auto"` picks, on a pretended machine with four threads and a card of 1 GB."""

import pytest

import sapience_flow as sf
from sapience_flow.running import choice

from scenes import seeing


class Shared(sf.Component):
    x = sf.Input("float32[n]")
    y = sf.Output("float32[n]")

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.x)):
            self.y[i] = 2 * self.x[i]


class Serial(Shared):
    @sf.kernel
    def step(self) -> None:
        for i in range(len(self.x)):
            self.y[i] = 2 * self.x[i]


class Plain(Shared):
    def step(self) -> None:
        self.y = 2 * self.x


def doubling(kind, size):
    inputs, outputs = {"x": f"float32[{size}]"}, {"y": "it.y"}
    return sf.Graph(inputs=inputs, nodes={"it": kind()}, edges=["x -> it.x"], outputs=outputs)


@pytest.fixture
def pretended(monkeypatch):
    monkeypatch.setattr(choice, "cpu_threads", lambda: 4)
    monkeypatch.setattr(choice, "gpu_obstacle", lambda room: "No room." if room > 1e9 else None)


@pytest.mark.usefixtures("pretended")
@pytest.mark.parametrize(
    ("kind", "size", "agents", "device", "reason"),
    [
        (Shared, 100, 1, "cpu", "would write 400 bytes a step"),
        (Shared, 100, 40, "cpu", "would write 4,000 bytes a step"),
        (Shared, 100, 4000, "cuda", "would write 400,000 bytes a step"),
        (Serial, 100, 4000, "cuda", "would write 400,000 bytes a step"),
        (Shared, 10**6, 1, "cuda", "would write 4,000,000 bytes a step"),
        (Shared, 10**6, 200, "cpu", "No room."),
        (Serial, 10**6, 1, "cpu", "The large step it has no sf.lanes"),
        (Plain, 10**6, 1, "cpu", "Plain Python steps, such as it,"),
    ],
)
def test_the_gpu_gets_only_large_parallel_work_that_fits(kind, size, agents, device, reason):
    chosen = choice.choose(doubling(kind, size).plan, agents)
    assert chosen.device == device
    assert reason in chosen.reason


@pytest.mark.usefixtures("pretended")
def test_the_thesis_agent_goes_to_the_gpu_with_a_large_eye():
    assert [choice.choose(seeing(side).plan, 1).device for side in (32, 256)] == ["cpu", "cuda"]


def test_a_flow_takes_the_chosen_device():
    assert sf.Flow(doubling(Shared, 100)).device == "cpu"
    assert sf.Flow(doubling(Shared, 10**6)).device == ("cpu" if choice.gpu_obstacle() else "cuda")
