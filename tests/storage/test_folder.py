import logging
import multiprocessing
import os
import random
import signal
import sys
import time

import gymnasium
import numpy as np
import pytest

import sapience_flow as sf

from parts import SMALL


@pytest.fixture(autouse=True)
def no_reports(monkeypatch):
    """They take a second each, and have tests of their own."""
    monkeypatch.setattr("sapience_flow.agents.run.conclude", lambda _: None)


class Drift(gymnasium.Env):
    """A body of the user's own, which cannot give its state."""

    observation_space, action_space = (
        gymnasium.spaces.Box(-99, 99, (1,)),
        gymnasium.spaces.Discrete(2),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.normal(size=1)
        return self.place, {}

    def step(self, action):
        self.place = self.place + self.np_random.normal(action - 0.5, 0.3)
        return self.place, -abs(self.place[0]), abs(self.place[0]) > 3, False, {}


class SavedDrift(Drift):
    def export_state(self):
        return {"place": self.place}

    def import_state(self, arrays):
        self.place = arrays["place"]


def run(body="CartPole-v1", overrides=SMALL, **options):
    graph = sf.load_graph("sapience_plus", overrides=overrides)
    return sf.run(graph, body if isinstance(body, str) else body(), **options)


def life(result):
    return result.returns, result.ends, result.agent.flow["decider.weights"].tolist()


CLASSICS = [
    "CartPole-v1",
    "Acrobot-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
    "Pendulum-v1",
]


@pytest.mark.parametrize("body", [*CLASSICS, SavedDrift])
def test_a_resumed_run_equals_an_unbroken_one(body, tmp_path):
    for stop in (0, 1, 77, 200, 1100):
        resumed = run(body, ticks=stop, out=tmp_path, resume=stop > 0)
    assert life(resumed) == life(run(body, ticks=1100))
    assert [path.name for path in sorted(tmp_path.glob("[!.]*"))] == [
        "checkpoint-000000000000200.sflow",
        "checkpoint-000000000001100.sflow",
        *("graph.dot", "graph.yaml", "recordings", "run.json", "views.npz"),
    ]


def test_a_body_that_cannot_give_its_state_starts_a_new_episode(tmp_path, caplog):
    first = run(Drift, ticks=100, out=tmp_path)
    with caplog.at_level(logging.WARNING):
        second = run(Drift, ticks=200, out=tmp_path, resume=True)
    assert "a new episode starts" in caplog.text
    assert second.returns[: len(first.returns)] == first.returns
    assert second.agent.flow["archive.written"] > 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resume": False}, "not empty. Go on with --resume"),
        ({"seed": 1}, "has seed 0, not 1"),
        ({"overrides": SMALL | {"decider.trace": 0}}, r"decider\.trace was 0\.9, and is now 0\.0"),
        ({"body": "CartPole-v1", "body_args": {"sutton_barto_reward": True}}, "a run in CartPole"),
    ],
)
def test_another_run_never_touches_the_folder(options, message, tmp_path):
    run(ticks=5, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}
    with pytest.raises(sf.FlowError, match=message):
        run(**{"ticks": 9, "out": tmp_path, "resume": True, **options})
    assert {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")} == before


def test_an_open_body_with_other_arguments_is_another_body(tmp_path):
    run(lambda: gymnasium.make("Pendulum-v1", g=10.0), ticks=5, out=tmp_path)
    with pytest.raises(sf.FlowError, match=r"g=10\.0, not in"):
        run(lambda: gymnasium.make("Pendulum-v1", g=1.0), out=tmp_path, resume=True)


def test_the_agent_is_saved_even_if_the_body_fails_to_export(tmp_path, caplog):
    run(
        type("Faulty", (SavedDrift,), {"export_state": lambda _: {"a": None}}),
        ticks=9,
        out=tmp_path,
    )
    assert "without its body" in caplog.text
    assert sf.Agent.load(tmp_path / f"checkpoint-{9:015}.sflow").flow.ticks > 9


def test_a_strangers_folder_and_a_missing_one_are_left_alone(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(sf.FlowError, match="not empty"):
        run(ticks=1, out=tmp_path)
    with pytest.raises(sf.FlowError, match="no checkpoint"):
        run(ticks=1, out=tmp_path / "typo", resume=True)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_folder_in_use_is_locked(tmp_path):
    with pytest.raises(sf.FlowError, match="Another run is using"):
        run(ticks=1, out=tmp_path, progress=lambda _: run(ticks=1, out=tmp_path, resume=True))


def test_ctrl_c_saves_at_a_tick_boundary_and_then_interrupts(tmp_path):
    def press(result):
        if len(result.ends) == 1:
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run(ticks=300, out=tmp_path, progress=press)
    signal.signal(signal.SIGINT, previous)
    whole = run(ticks=300)
    assert (tmp_path / f"checkpoint-{whole.ends[0]:015}.sflow").exists()
    assert life(run(ticks=300, out=tmp_path, resume=True)) == life(whole)


def test_what_was_learned_is_saved_when_the_body_fails(tmp_path):
    class Fragile(SavedDrift):
        steps = 0

        def step(self, action):
            self.steps += 1
            return (
                (np.array([np.nan]), 0, False, False, {})
                if self.steps > 40
                else super().step(action)
            )

    with pytest.raises(sf.FlowError, match="got nan"):
        run(Fragile, ticks=99, out=tmp_path)
    assert sf.Agent.load(tmp_path / f"checkpoint-{40:015}.sflow").flow["archive.written"] > 40


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_kill_at_fifty_random_moments_the_run_goes_on_exactly(tmp_path):
    run(ticks=1, out=tmp_path)
    fork, moments, mid_write = multiprocessing.get_context("fork"), random.Random(0), 0
    for _ in range(50):
        started = fork.Event()
        options = {"out": tmp_path, "resume": True, "save_every": 0}
        process = fork.Process(
            target=run, kwargs={"progress": lambda _, s=started: s.set(), **options}
        )
        process.start()
        assert started.wait(60)
        time.sleep(moments.uniform(0, 0.06))
        os.kill(process.pid, signal.SIGKILL)
        process.join()
        mid_write += any(tmp_path.glob(".*.partial"))
    resumed = run(ticks=3000, out=tmp_path, resume=True)
    assert mid_write > 0
    assert life(resumed) == life(run(ticks=resumed.ticks))
