import os
import subprocess
import sys
import tracemalloc

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf

from parts import SMALL, SMOOTH, NoiseKernel, one_node, parse, ramp


def noise(**options):
    return sf.Flow(sf.Graph(nodes={"a": NoiseKernel()}, outputs={"y": "a.y"}), **options)


@pytest.mark.parametrize("agents", [None, 2])
def test_it_takes_ports_whole_thinned_or_reduced(agents, device, tmp_path):
    flow, tracks = noise(agents=agents, device=device), ["a.y", "y@3", "a.y:max@2", "a.y:norm"]
    flow.run(2)
    with sf.record(flow, tmp_path, tracks):
        given = np.concatenate([flow.run(7)["y"], [flow.tick()["y"]]])
    flow.tick()
    found = sf.recordings(tmp_path)
    assert_array_equal(found["a.y"].values, given)
    assert_array_equal(found["y"].values, given[::3])
    assert_array_equal(found["a.y:max"].values, given[::2].max(-1))
    assert_allclose(found["a.y:norm"].values, np.sqrt((given**2).sum(-1)), rtol=1e-6)
    assert [*found["y"].ticks] == [2, 5, 8]
    assert_array_equal(np.load(tmp_path / "recordings/y.npy"), given[::3])


def test_it_follows_a_flow_through_clamps_and_resets(tmp_path):
    flow, expected = sf.Flow(parse(SMOOTH)), []
    with sf.record(flow, tmp_path, "fast.x"):
        for signal in ramp(3, 2):
            flow.tick(signal=signal)
            with flow.clamp({"fast.x": -1}):
                flow.tick(signal=signal)
            flow.reset()
            expected += [signal, [-1, -1]]
    assert_array_equal(sf.recordings(tmp_path)["fast.x"].values, expected)


def test_a_run_records_sparse_ports_and_each_episodes_last_tick_and_is_unchanged(tmp_path):
    graph, options = sf.load_graph("sapience_plus", overrides=SMALL), {"ticks": 300, "seed": 3}
    tracks = ["terminated", "decider.age", "decider.context"]
    result = sf.run(graph, "CartPole-v1", out=tmp_path, record=tracks, **options)
    plain, found = sf.run(graph, "CartPole-v1", **options), sf.recordings(tmp_path)
    assert_array_equal(result.agent.flow["decider.weights"], plain.agent.flow["decider.weights"])
    assert result.returns == plain.returns
    assert [*found["decider.age"].values[found["terminated"].values] - 1] == result.returns
    assert found["reward"].values.sum() == 300
    assert found["curiosity.reward"].values.any()
    context = graph.sized({"observation": (4,)}, {"action": (2,)}).plan.ports["decider.context"]
    assert found["decider.context"].values.shape[1] > context.type.axes[-1]


@pytest.mark.parametrize("agents", [None, 3])
def test_a_resumed_run_records_what_an_unbroken_one_does(agents, tmp_path):
    graph = sf.load_graph("sapience_plus", overrides=SMALL)
    options = {"agents": agents, "out": tmp_path / "broken"}
    sf.run(graph, "MountainCar-v0", ticks=100, record=["observation@7"], **options)
    sf.run(graph, "MountainCar-v0", ticks=150, resume=True, record=["decider.value"], **options)
    max(options["out"].glob("checkpoint-*")).unlink()  # As if it had been killed before that.
    sf.run(graph, "MountainCar-v0", ticks=300, resume=True, **options)
    tracks = ["observation@7", "decider.value"]
    sf.run(graph, "MountainCar-v0", ticks=300, agents=agents, record=tracks, out=tmp_path / "whole")
    broken, whole = (sf.recordings(tmp_path / name) for name in ("broken", "whole"))
    for name in ("observation", "reward", "curiosity.reward"):
        assert_array_equal(broken[name].values, whole[name].values)
    assert broken["decider.value"].ticks == range(101, 302)
    assert_array_equal(broken["decider.value"].values, whole["decider.value"].values[101:])


def test_the_rows_for_which_an_agent_waited_are_marked(tmp_path):
    graph, options = sf.load_graph("sapience_plus", overrides=SMALL), {"record": ["observation"]}
    for ticks, resume in ((150, False), (300, True)):
        sf.run(
            graph,
            "CartPole-v1",
            ticks=ticks,
            agents=2,
            out=tmp_path / "a",
            resume=resume,
            **options,
        )
    both = sf.recordings(tmp_path / "a")
    assert not both["(moving)"].values.all()
    for k in range(2):
        sf.run(graph, "CartPole-v1", ticks=300, seed=k, out=tmp_path / str(k), **options)
        own = both["observation"].values[both["(moving)"].values[:, k], k]
        assert_array_equal(own, sf.recordings(tmp_path / str(k))["observation"].values)


def test_reductions_leave_missing_entries_out(tmp_path):
    flow = one_node("Retina", "step", {"observation": "float32[3]"})
    expected = {"mean": -3.5, "min": -4, "max": -3, "sum": -7, "norm": 5, "argmax": 1, "nonzero": 2}
    with sf.record(flow, tmp_path, [f"observation:{name}" for name in expected]):
        flow.tick(observation=[None, -3, -4])
        flow.tick(observation=None)
    assert [found.values[0] for found in sf.recordings(tmp_path).values()] == [*expected.values()]


def test_recordings_outlive_a_crash(write):
    script = """
        import os, time
        import sapience_flow as sf, parts
        flow = sf.Flow(sf.Graph(nodes={"a": parts.NoiseKernel()}))
        with sf.record(flow, "run", ["a.y"]):
            flow.run(99)
            time.sleep(1.05)
            flow.run(5000)
            os._exit(9)
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.call([sys.executable, write("crash.py", script)], env=environment) == 9
    values = sf.recordings("run")["a.y"].values
    assert len(values) >= 100
    assert_array_equal(values, noise().run(len(values))["y"])


def test_memory_stays_flat_over_a_million_ticks(tmp_path):
    flow = noise()
    with sf.record(flow, tmp_path, ["a.y", "y@10"]):
        flow.tick()
        tracemalloc.start()
        for _ in range(10**6):
            flow.tick()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 100_000
    assert sf.recordings(tmp_path)["a.y"].values.shape == (10**6 + 1, 3)


@pytest.mark.parametrize(
    ("tracks", "message"),
    [
        (["a.z"], "Did you mean 'a.y'"),
        (["a.y:maen"], "Did you mean 'mean'"),
        (["a.y@0"], "Write it like"),
        (["a.y@2:mean"], "Write it like"),
        ([3], "Write it like"),
        (["a.y@2", "a.y@3"], "recorded twice"),
    ],
)
def test_a_bad_track_is_refused_before_anything_is_written(tracks, message, tmp_path):
    with pytest.raises(sf.FlowError, match=message), sf.record(noise(), tmp_path, tracks):
        pass
    assert not [*tmp_path.iterdir()]


def test_a_recording_needs_a_folder_of_its_own(tmp_path):
    with pytest.raises(sf.FlowError, match="To record, give the run's folder"):
        sf.run("sapience_plus", gymnasium.make("CartPole-v1"), record=["reward"])
    with sf.record(flow := noise(), tmp_path, ["y"]):
        flow.tick()
    with pytest.raises(sf.FlowError, match="not empty"), sf.record(flow, tmp_path, ["y"]):
        pass
    assert len(sf.recordings(tmp_path)["y"].values) == 1
