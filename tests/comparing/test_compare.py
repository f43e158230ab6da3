"""Comparisons of a user's own components in their own body, from files that only they have."""

import csv
import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import pytest
from distributed import LocalCluster
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TransformReward

import sapience_flow as sf
from sapience_flow.cli.options import components_in
from sapience_flow.tools.versions import versions

from parts import MARKUP, SMALL

BODY = """
import os, pathlib
import gymnasium

class Lever(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (1,))

    def __init__(self, fails=None, dies=None, once=None):
        self.fails, self.dies, self.once = fails, dies, once

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None and seed == self.fails:
            raise ValueError("jammed")
        if seed is not None and seed == self.dies and not (self.once and os.path.exists(self.once)):
            if self.once:
                pathlib.Path(self.once).touch()
            os._exit(1)
        return [0], {}

    def step(self, action):
        return [0], float(action[0] + self.np_random.normal()), True, False, {}
"""
PART = """
import sapience_flow as sf
from pulling_helper import BONUS, doubled

class Pull(sf.Component):
    force: float = 0.0
    action = sf.Output("float32[1]")

    @sf.kernel
    def step(self):
        self.action[0] = doubled(self.force) + BONUS + sf.normal()
"""
HELPER = "BONUS = {bonus}\ndef doubled(x):\n    return 2.0 * x\n"


@pytest.fixture
def pulling(write, tmp_path, monkeypatch):
    """Graphs by their force. Workers cannot import these files, which lie in a folder apart."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("sapience_flow.comparing.jobs.cache_folder", lambda: tmp_path)
    write("own/body.py", BODY)
    write("own/part.py", PART)

    def graph(force=0.0, bonus=0.0):
        write("own/pulling_helper.py", HELPER.format(bonus=bonus))
        sys.modules.pop("pulling_helper", None)
        (kind,) = components_in([Path("own/part.py")])
        return sf.Graph(nodes={"pull": kind(force=force)}, outputs={"action": "pull.action"})

    return graph


def compare(graphs, **options):
    defaults = {"ticks": 40, "seeds": 6, "baseline": False, "workers": 2}
    return sf.compare(graphs, "own/body.py:Lever", **defaults | options)


def scores(comparison):
    return [own.scores for own in comparison.standings]


def test_it_says_which_differences_are_beyond_noise(pulling):
    graph, tie = pulling(), "within noise"
    found = compare({"g": graph}, grid={"pull.force": [1, 2, -1, 1]}, bar=0)
    assert [own.verdict for own in found.standings] == [None, tie, "worse", tie]
    assert [own.unsolved for own in found.standings] == [0, 0, 6, 0]
    found = compare({"g": graph}, grid={"pull.force": [1, 2, -1, 1]})
    assert [own.verdict for own in found.standings] == [None, "better", "worse", tie]
    assert found.reused == 24
    assert "g pull.force=2 is better than g pull.force=1, beyond noise." in str(found)
    first, *_, twin = found.standings
    assert not first.scores.keys() & twin.scores.keys()
    alone = sf.run(
        sf.Graph(extends=graph, overrides={"pull.force": 1}), "own/body.py:Lever", ticks=40, seed=3
    )
    assert first.scores[3] == alone.recent_return()
    assert "each needs 5 finished seeds" in str(compare([graph, graph], seeds=4))


def test_random_actions_are_the_baseline_in_a_registered_body():
    small = sf.load_graph("sapience_plus", overrides=SMALL)
    found = sf.compare([small], "sapience/Signals-v0", ticks=2_500, seeds=5, workers=2)
    assert [(own.name, own.verdict) for own in found.standings[1:]] == [("random actions", "worse")]


def test_a_run_is_reused_only_if_all_that_it_depends_on_is_the_same(pulling, write, monkeypatch):
    first = compare([pulling()], seeds=2)
    assert (again := compare([pulling()], seeds=3)).reused == 2
    assert scores(first)[0].items() <= scores(again)[0].items()
    edited = compare([pulling(bonus=3.0)], seeds=2)
    assert (edited.reused, round(edited.standings[0].score - first.standings[0].score)) == (0, 3)
    for options in ({"ticks": 41}, {"body_args": {"fails": 99}}, {"seed": 5}):
        assert compare([pulling()], seeds=2, **options).reused == 0
    assert compare([pulling(force=0.5)], seeds=2).reused == 0
    assert compare([pulling()], seeds=2).reused == 2
    write("own/body.py", BODY.replace("action[0] +", "action[0] -"))
    assert compare([pulling()], seeds=2).reused == 0
    newer = versions() | {"numpy": "99"}
    monkeypatch.setattr("sapience_flow.comparing.compare.versions", lambda: newer)
    assert "and the caller has 99" in str(compare([pulling()], seeds=2))


def test_a_class_made_by_a_function_is_never_taken_for_its_twin(pulling):
    def steady(force):
        class Steady(sf.Component):
            action = sf.Output("float32[1]")

            def step(self):
                self.action = force

        return sf.Graph(nodes={"it": Steady}, outputs={"action": "it.action"})

    weak, strong = (compare([steady(force)], seeds=1).standings[0].score for force in (1, 3))
    assert strong == pytest.approx(weak + 2)


def test_code_that_was_edited_after_its_import_is_not_taken_for_the_edit(pulling, write):
    graph = pulling()
    write("own/pulling_helper.py", HELPER.format(bonus=3.0))
    old, new = (compare([g], seeds=1).standings[0].score for g in (graph, pulling(bonus=3.0)))
    assert new == pytest.approx(old + 3)


AWKWARD = """
import functools, threading
import sapience_flow as sf

LOCK = threading.Lock()

@functools.cache
def twice(x):
    return 2 * x

class Late(sf.Component):
    action = sf.Output("float32[1]")

    def step(self):
        import late_helper
        self.action = twice(late_helper.LEVEL)

class Locked(Late):
    def step(self):
        with LOCK:
            super().step()
"""


@pytest.mark.parametrize("name", ["Late", "Locked"])
def test_late_imports_are_watched_and_caches_and_locks_travel(name, pulling, write):
    found = []
    for level in (1, 2, 2):
        write("own/late_helper.py", f"LEVEL = {level}")
        kinds = components_in([Path(write("own/awkward.py", AWKWARD))])
        graph = sf.Graph(
            nodes={"a": {"type": name}}, outputs={"action": "a.action"}, components=kinds
        )
        found.append(compare([graph], seeds=2))
    assert found[1].standings[0].score == pytest.approx(found[0].standings[0].score + 2)
    assert [comparison.reused for comparison in found] == [0, 0, 2]


def test_a_registered_factory_may_wrap_its_body(pulling, monkeypatch):
    def doubled():
        return TransformReward(gymnasium.make("CartPole-v1"), lambda reward: 2 * reward)

    monkeypatch.setitem(gymnasium.registry, "Twice-v0", EnvSpec("Twice-v0", doubled))
    found = sf.compare("no_archive", "Twice-v0", seeds=1, ticks=5, metric="total_reward")
    assert [own.score for own in found.standings] == [10, 10]


def test_an_interrupted_comparison_resumes(pulling):
    def interrupt(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare([pulling()], progress=interrupt)
    assert compare([pulling()]).reused == 2


def test_a_run_that_fails_or_kills_its_worker_loses_no_other(pulling):
    found = compare([pulling()], seeds=3, body_args={"fails": 0, "dies": 2})
    (own,) = found.standings
    assert (own.failed, [*own.scores]) == (2, [1])
    assert "ValueError: jammed" in str(found)
    assert "worker was lost" in own.outcomes[2].error


def test_dask_gives_the_same_numbers_and_survives_a_killed_worker(pulling, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(**options, dashboard_address=None) as cluster:
        graph, arguments = pulling(), {"dies": 1, "once": str(tmp_path / "died")}
        remote = compare([graph], body_args=arguments, cluster=cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    local = compare([graph])
    assert (remote.standings[0].failed, local.reused) == (0, 0)
    assert scores(remote) == scores(local)


def test_names_stay_text(pulling, tmp_path):
    found = compare({MARKUP: pulling(), "\x1b[2J\nb": pulling(1.0)}, seeds=1)
    found.save(tmp_path / "out")
    assert MARKUP in str(found)
    assert "\x1b" not in str(found)
    rows = [*csv.DictReader(io.StringIO((tmp_path / "out/seeds.csv").read_text("utf-8")))]
    assert rows[0]["contender"] == f"'{MARKUP}"
    assert float(rows[0]["final_return"]) == found.standings[0].score
    assert MARKUP in {*ElementTree.parse(tmp_path / "out/plot.svg").getroot().itertext()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "final_reward"}, "no metric 'final_reward'"),
        ({"metric": "ticks_to_bar"}, "Give a --bar"),
        ({"grid": {"pull.force": 3}}, "needs a list of values"),
        ({"grid": {"pull.farce": [3]}}, "Did you mean 'force'"),
        ({"grid": {"pull.force": range(10**6)}}, "6,000,000 runs"),
        ({"grid": ["pull.force"]}, "A grid maps names"),
        ({"body_args": ["a"]}, "as a mapping"),
        ({"seeds": 0}, "seeds"),
        ({"device": "gpu"}, "no device 'gpu'"),
        ({"body_args": {"nothing": 1}}, "does not open"),
    ],
)
def test_a_mistake_is_found_before_any_run(options, message, pulling):
    with pytest.raises(sf.FlowError, match=message):
        compare([pulling()], progress=pytest.fail, **options)
