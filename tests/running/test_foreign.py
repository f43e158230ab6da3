"""Other libraries' arrays as inputs."""

import numpy as np
import pytest

import sapience_flow as sf


class Sum(sf.Component):
    x = sf.Input("float32[3]")
    index = sf.Input("int32[]", within=(0, 2))
    few = sf.Input("float32[2 of 4]")
    y = sf.Output("float32[3]")

    @sf.kernel
    def step(self):
        for i in sf.lanes(3):
            self.y[i] += self.x[i] + self.index + self.few.values[0] * self.few.indices[1]


GRAPH = sf.Graph(
    inputs={"x": "float32[3]", "index": "int32[]", "few": "float32[2 of 4]"},
    nodes={"it": Sum()},
    edges=["x -> it.x", "index -> it.index", "few -> it.few"],
    outputs={"y": "it.y", "few": "few"},
)
GOOD = {"x": [1.0, 2.0, 3.0], "index": 2, "few": [0, 5, 0, 6]}


class Bare:
    """It speaks DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def from_cupy(value):
    return pytest.importorskip("cupy").asarray(value)


def from_torch(value):
    return pytest.importorskip("torch").tensor(np.asarray(value), device="cuda")


def from_jax(value):
    return pytest.importorskip("jax.numpy").asarray(np.asarray(value))


MAKERS = {
    "host": lambda value: Bare(np.array(value)),
    "bare": lambda value: Bare(from_cupy(value)),
    "cupy": from_cupy,
    "torch": from_torch,
    "jax": from_jax,
}
ON_GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in MAKERS if name != "host"]


@pytest.fixture(params=["host", *ON_GPU])
def make(request, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return MAKERS[request.param]


def use(flow, make):
    """Hand values over in every way that there is."""

    def each(value, *ticks):
        batch = (flow.agents,) if flow.agents else ()
        return make(np.broadcast_to(value, (*ticks, *batch, *np.shape(value))).copy())

    flow["it.y"] = each([4, 5, 6])
    seen = [flow.tick(**{name: each(value) for name, value in GOOD.items()})]
    with flow.clamp({"it.x": each([7.0, 8.0, 9.0])}):
        return [*seen, flow.run(**{name: each(value, 3) for name, value in GOOD.items()})]


@pytest.mark.parametrize("agents", [None, 2])
def test_they_are_taken_as_numpy_arrays_are(make, device, agents):
    found = use(sf.Flow(GRAPH, device=device, agents=agents), make)
    assert len(found[1]["y"]) == 3
    np.testing.assert_equal(found, use(sf.Flow(GRAPH, device="cpu", agents=agents), np.array))


@pytest.mark.parametrize("make", ON_GPU, indirect=True)
def test_on_the_gpu_they_do_not_visit_the_host(make, monkeypatch):
    flow = sf.Flow(GRAPH, device="cuda")
    monkeypatch.setattr("sapience_flow.running.exchange.Exchange.numbers", None)
    assert use(flow, make)[0]["y"].tolist() == [22, 24, 26]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("x", [1.0, np.nan, 3.0], "got nan at"),
        ("x", [1.0, 2.0], "expected shape"),
        ("index", 3, "3 lies outside"),
        ("index", 1.0, "expected int32"),
        ("few", [1, 1, 1, 0], "at most 2"),
    ],
)
def test_a_bad_one_is_refused_before_anything_changes(make, device, name, value, message):
    flow = sf.Flow(GRAPH, device=device)
    values = GOOD | {name: value}
    with pytest.raises(sf.FlowError, match=f"'{name}' at tick 0.*{message}"):
        flow.tick(**{key: make(each) for key, each in values.items()})
    with pytest.raises(sf.FlowError, match=f"'{name}'.*{message}"):
        flow.run(**{key: make([each] * 2) for key, each in values.items()})
    with pytest.raises(sf.FlowError, match=message), flow.clamp({f"it.{name}": make(value)}):
        pass
    assert flow.ticks == 0
    assert not any(flow[key].any() for key in GOOD)
