import os
import subprocess
import sys
from pathlib import Path

import pytest

import sapience_flow as sf

from parts import Constant, LeakyKernel, alone

PROGRAM = """
import sys
import sapience_flow as sf
from helpers import scale

class Scaled(sf.Component):
    n: int = 1
    y = sf.Output("float32[n]")

    @sf.kernel
    def step(self):
        for i in range(0, 1, self.n):  # A step that might be 0 keeps numba's path for errors.
            self.y[i] = scale(2.0) + 0.0

if sys.argv[1:]:
    graph = sf.Graph(
        nodes={"a": {"type": Scaled, "n": 50, "every": 2}, "b": Scaled(), "c": Scaled(n=3)},
        outputs={"y": "a.y"},
    )
    print(sf.Flow(graph, agents=4).run(2)["y"][0, 0, 0])
else:
    print(sf.Flow(sf.Graph(nodes={"a": Scaled()}, outputs={"y": "a.y"})).tick()["y"][0])
"""
HELPERS = "FACTOR = 3\n\ndef scale(x):\n    return FACTOR * x\n"


@pytest.fixture
def start(write, monkeypatch, tmp_path):
    write("program.py", PROGRAM)
    write("helpers.py", HELPERS)
    monkeypatch.setenv("SAPIENCE_CACHE", str(tmp_path / "cache"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda *arguments: subprocess.Popen(
        [sys.executable, "-B", "program.py", *arguments], **pipes
    )


def finish(process):
    """What a process computed, and what it compiled."""
    out, err = process.communicate()
    assert process.returncode == 0, err
    return float(out), [line.split()[1] for line in err.splitlines()]


def test_processes_share_a_cache_that_only_edits_invalidate(start, write):
    racing = [finish(process) for process in [start() for _ in range(3)]]
    assert [value for value, _ in racing] == [6, 6, 6]
    assert any("Scaled.step" in compiled for _, compiled in racing)
    assert finish(start()) == (6, [])
    assert finish(start("rewired and resized")) == (6, [])
    write("helpers.py", HELPERS.replace("FACTOR * x", "FACTOR + x"))
    assert finish(start()) == (5, ["Scaled.step"])
    write("helpers.py", HELPERS.replace("3", "4"))
    assert finish(start()) == (8, ["Scaled.step"])
    write("program.py", PROGRAM.replace("+ 0.0", "+ 1.0"))
    assert finish(start()) == (9, ["Scaled.step"])


def test_it_runs_with_no_cache_to_write_and_leaves_the_install_alone(start, monkeypatch):
    install = Path(sf.__file__).parent

    def files():
        return {path for path in install.rglob("*") if path.suffix != ".pyc" and path.is_file()}

    before = files()
    monkeypatch.setenv("SAPIENCE_CACHE", os.devnull + "/cache")
    assert finish(start())[0] == 6
    assert files() == before


def test_rewiring_compiles_nothing_in_a_running_process(caplog):
    alone(LeakyKernel(), x="float32[2]").tick(x=[0, 0])
    caplog.clear()
    graph = sf.Graph(
        nodes={"a": LeakyKernel(rate=1), "b": Constant(n=9)},
        edges=[{"from": "b.y", "to": "a.x", "delay": 3}],
        outputs={"y": "a.y"},
    )
    assert sf.Flow(graph).run(4)["y"][:, 0].tolist() == [0, 0, 0, 1]
    assert not caplog.records


def test_a_helper_redefined_in_a_running_process_takes_effect():
    def helper():
        return 1.0

    class Calls(Constant):
        @sf.kernel
        def step(self):
            self.y[0] = helper() + self.method()

        def method(self):
            return 10.0

    assert alone(Calls()).tick() == {"y": [11]}

    def helper():  # noqa: F811
        return 2.0

    assert alone(Calls()).tick() == {"y": [12]}

    def method(self):
        return 20.0

    Calls.method = method
    assert alone(Calls()).tick() == {"y": [22]}
