import errno
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal

import sapience_flow as sf

import stored
from parts import ALL, SMOOTH, Constant, Corridor, Leaky, Learner, alone, parse, ramp

FORMAT_1 = Path(__file__).parent / "format_1"
BODY = spaces.Dict(b=spaces.Discrete(2), a=spaces.Box(0, 1, ())), spaces.Box(0, 2, (2,))


def test_format_1_files_open_and_go_on_as_they_did():
    graph = sf.load_graph(FORMAT_1 / "graph.yaml", components=stored.ALL)
    fresh, loaded = (
        sf.Agent(graph, *BODY, seed=7),
        sf.Agent.load(FORMAT_1 / "agent.sflow", components=stored.ALL),
    )
    assert (loaded.observation_space, loaded.action_space) == BODY
    for agent, start in ((fresh, 0), (loaded, 5)):
        actions = [agent.step({"a": t / 8, "b": t % 2}) for t in range(start, 9)]
        assert_allclose(
            [*actions[-1], agent.flow["total"]], [1.7947234, 0.3506102, 84.817979], 1e-6
        )


def test_a_format_1_run_folder_is_read_reported_and_resumed(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    totals = [4.65, 5540.734, 21095.317, 46642.758]
    assert_allclose(sf.recordings(folder)["total"].values, totals, atol=1e-3)
    assert "largest:argmax" in sf.report(folder).read_text("utf-8")
    graph = sf.load_graph(folder / "graph.yaml", components=stored.ALL)
    assert len(sf.run(graph, Corridor(), ticks=400, seed=7, out=folder, resume=True).ends) == 80
    assert_allclose(sf.recordings(folder)["total"].values[:-1], totals, atol=1e-3)


RESUMING = """
import sys, numpy as np, sapience_flow as sf, stored
for tick in range(10):
    flow = sf.Flow.load(f"{tick}.sflow", components=stored.ALL)
    np.savez(f"{tick}.npz", **flow.run(observation=np.ones((10 - tick, 2, 1))))
"""


def test_noise_behind_a_delay_goes_on_from_any_tick_in_a_new_process(write, monkeypatch):
    graph = sf.load_graph(FORMAT_1 / "graph.yaml", components=stored.ALL)
    flow, trace = sf.Flow(graph.sized({"observation": (1,)}), seed=2**70, agents=2), []
    for tick in range(10):
        flow.save(f"{tick}.sflow")
        trace.append(flow.tick(observation=np.ones((2, 1))))
    monkeypatch.setenv("PYTHONPATH", str(Path(stored.__file__).parent), prepend=os.pathsep)
    subprocess.run([sys.executable, write("resume.py", RESUMING)], check=True)
    assert len({outputs["action"].tobytes() for outputs in trace}) == 10
    for tick in range(10):
        with np.load(f"{tick}.npz") as resumed:
            for name, values in resumed.items():
                assert_array_equal(values, [outputs[name] for outputs in trace[tick:]])


@pytest.mark.parametrize("phase", ["beliefs.tiling", "archive.stale", "archive.rehearsed"])
def test_an_agent_resumes_exactly_in_mid_sleep(phase, tmp_path, device):
    overrides = {"passes": 1, "archive.first_sleep": 70, "archive.rows_per_feature": 1}
    graph = sf.load_graph("sapience_plus", overrides=overrides | {"archive.megabytes": 1})
    env, rng = gymnasium.make("Pendulum-v1"), np.random.default_rng(0)
    agent = sf.Agent(graph, env.observation_space, env.action_space, device=device)
    while not agent.flow[phase] or (phase == "archive.stale" and agent.flow["beliefs.tiling"]):
        agent.step(rng.normal(size=3), rng.normal())
    agent.save(tmp_path / "a.sflow")
    twin = sf.Agent.load(tmp_path / "a.sflow", device=device)
    for observation in rng.normal(size=(100, 3)):
        assert twin.step(observation, 1.0) == agent.step(observation, 1.0)
    assert agent.flow["decider.weights"].any()
    assert_array_equal(twin.flow["decider.weights"], agent.flow["decider.weights"])


def test_a_checkpoint_keeps_frozenness_and_the_defaults_of_its_day(tmp_path):
    flow = sf.Flow(parse(SMOOTH.replace(", rate: 0.5", "")))
    flow.learning = False
    flow.save(tmp_path / "f.sflow")
    retuned = type("Leaky", (Leaky,), {"rate": 0.9})
    loaded = sf.Flow.load(tmp_path / "f.sflow", components=[retuned])
    assert (loaded.graph.plan.nodes["fast"].component.rate, loaded.learning) == (0.1, False)


def test_loading_into_a_resized_variant_names_the_node_and_both_shapes(tmp_path):
    graph = sf.Graph(nodes={"a": Constant(n=3)}, outputs={"y": "a.y"})
    sf.Flow(graph).save(path := tmp_path / "f.sflow")
    assert (
        sf.Flow.load(path, graph=sf.Graph(extends=graph, overrides={"a.value": 2})).tick()["y"][0]
        == 2
    )
    with pytest.raises(sf.FlowError, match=r"a\.y is float32\[3\] in the file, and float32\[4\]"):
        sf.Flow.load(path, graph=sf.Graph(extends=graph, overrides={"a.n": 4}))
    with pytest.raises(sf.FlowError, match=r"b\.y is missing"):
        sf.Flow.load(path, graph=sf.Graph(extends=graph, nodes={"b": Constant()}))


def test_matching_nodes_carry_what_they_learned_into_a_variant():
    def flow(**widths):
        nodes = {name: Learner() for name in widths} | {"idle": Constant()}
        inputs = {name: f"float32[{width}]" for name, width in widths.items()}
        return sf.Flow(
            sf.Graph(inputs=inputs, nodes=nodes, edges=[f"{n} -> {n}.x" for n in widths])
        )

    old, new = flow(kept=2, resized=2, dropped=2), flow(kept=2, resized=3, added=2)
    old.run(kept=ramp(3, 2), resized=ramp(3, 2), dropped=ramp(3, 2))
    untouched, report = new["resized.weights"], new.learn_from(old)
    assert report.taken == ["kept"]
    assert report.left == {
        "added": "only the new graph has it",
        "dropped": "only the source has it",
        "resized": "weights was float32[2] and is float32[3]",
    }
    assert_array_equal(new["kept.weights"], old["kept.weights"])
    assert_array_equal(new["resized.weights"], untouched)
    assert not new["kept.trace"].any()


def test_a_later_version_migrates_its_state_and_an_earlier_one_refuses(tmp_path):
    class Second(Leaky):
        version = 2
        doubled = sf.State("float64[2, n]", learned=True)

        def migrate(self, version, state):
            return {"y": state["y"], "doubled": [state["weights"], version * state["trace"]]}

    Second.__name__ = "Learner"
    old = alone(Learner(), x="float32[2]")
    old.tick(x=[1, 2])
    old.save(tmp_path / "1.sflow")
    new = sf.Flow.load(tmp_path / "1.sflow", components=[Second])
    assert new["it.doubled"].tolist() == [old["it.weights"].tolist(), [1, 2]]
    new.save(tmp_path / "2.sflow")
    with pytest.raises(sf.FlowError, match="version 2 of Learner, and this is 1"):
        sf.Flow.load(tmp_path / "2.sflow", graph=old.graph)
    with pytest.raises(sf.FlowError, match="cannot read the state of its version 1"):
        sf.Flow.load(tmp_path / "1.sflow", components=[type("Learner", (Learner,), {"version": 2})])


@pytest.fixture
def saved(tmp_path):
    flow = sf.Flow(parse(SMOOTH))
    flow.tick(signal=[2, 4])
    flow.save(path := tmp_path / "f.sflow")
    return flow, path


def test_every_cut_and_every_changed_byte_is_refused(saved):
    _, path = saved
    data = path.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(sf.FlowError, match=r"cut short or altered|not a Sapience|is newer"):
                sf.Flow.load(path, components=ALL)


def test_a_newer_format_says_to_upgrade(saved):
    _, path = saved
    path.write_bytes(path.read_bytes().replace(b"sapience-flow\x01", b"sapience-flow\x02"))
    with pytest.raises(sf.FlowError, match=r"newer than format 1.*Upgrade"):
        sf.Flow.load(path)


def test_a_full_disk_leaves_the_last_checkpoint_and_no_litter(saved, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    flow, path = saved
    flow.tick(signal=[2, 4])
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(sf.FlowError, match=r"Cannot write .*No space"):
        flow.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert sf.Flow.load(path, components=ALL).ticks == 1


def test_a_broken_or_non_finite_flow_is_not_saved_over_a_good_one(saved):
    class Spoils(Learner):
        def step(self):
            self.weights[0] = np.nan
            assert self.x[0]

    _, path = saved
    flow = alone(Spoils(), x="float32[1]")
    flow.tick(x=[1])
    with pytest.raises(sf.FlowError, match=r"Nothing was saved.*it\.weights, it holds nan"):
        flow.save(path)
    with pytest.raises(sf.FlowError, match="AssertionError"):
        flow.tick(x=[0])
    with pytest.raises(sf.FlowError, match="has failed"):
        flow.save(path)
    assert sf.Flow.load(path, components=ALL).ticks == 1


def test_an_array_over_4_gib_needs_little_memory_or_disk(tmp_path):
    class Vast(sf.Component):
        cells = sf.State("uint8[4400000000]", learned=True)
        probe = sf.Output("uint8[2]")

        def step(self):
            self.cells[:30_000_000] += 1
            self.cells[-1] += 5
            self.probe = self.cells[[29_999_999, -1]]

    flow = alone(Vast())
    flow.tick()
    tracemalloc.start()
    flow.save(path := tmp_path / "vast.sflow")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6 < 30e6 < path.stat().st_size < 35e6
    assert sf.Flow.load(path, components=[Vast]).tick()["probe"].tolist() == [2, 10]


class Counter(Constant):
    def setup(self):
        self.count = 0

    def step(self):
        self.count += 1
        self.y = self.count

    def export_state(self):
        return {"count": self.count}

    def import_state(self, arrays):
        self.count = int(arrays["count"])


def test_outside_state_is_rebound_carried_and_never_dropped(tmp_path):
    flow, pupil = alone(Counter()), alone(Counter())
    flow.run(3)
    flow.save(path := tmp_path / "f.sflow")
    assert pupil.learn_from(flow).taken == ["it"]
    for other in (sf.Flow.load(path, components=[Counter]), flow.copy(), pupil):
        assert other.tick() == {"y": [4]}
    with pytest.raises(sf.FlowError, match="it has outside state in only one"):
        sf.Flow.load(path, graph=alone(Constant()).graph)


def test_what_was_learned_against_another_random_table_is_not_taken():
    class Projected(Learner):
        projection = sf.Table("float32[n]")

        def setup(self):
            self.projection = self.rng.normal(size=self.sizes["n"])

    teacher = alone(Projected(), x="float32[2]")
    assert sf.Flow(teacher.graph).learn_from(teacher).taken == ["it"]
    assert sf.Flow(teacher.graph, seed=1).learn_from(teacher).left == {
        "it": "its table projection differs"
    }
