import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import MagicMock

import nbformat
import pytest
from nbclient import NotebookClient

import sapience_flow as sf

EXAMPLES = Path(__file__).parent.parent / "examples"


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def test_the_plain_component():
    assert python(EXAMPLES / "plain_component.py") == "The response falls from 1.00 to 0.01.\n"


def test_the_kernel_learner():
    assert python(EXAMPLES / "kernel_learner.py") == "The widest axis is number 1.\n"


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed.")
def test_the_torch_decider_learns_and_passes_the_kit(monkeypatch):
    from sapience_flow.testing import check_component

    before, after = map(int, re.findall(r"\d+", python(EXAMPLES / "torch_decider.py"))[:2])
    assert after > 2 * before
    monkeypatch.syspath_prepend(EXAMPLES)
    check_component(__import__("torch_decider").TorchDecider, examples=10)


def test_the_torch_deciders_graph_is_sound_even_where_torch_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", MagicMock())
    decider = runpy.run_path(EXAMPLES / "torch_decider.py")["TorchDecider"]
    graph = sf.load_graph(EXAMPLES / "torch_decider.yaml", components=[decider])
    assert "network" in graph.plan.nodes


def test_a_separate_package_adds_a_component_and_a_graph(write, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES / "plug_in", tmp_path / "source")
    offline = ("--no-index", "--no-build-isolation", "--quiet")
    python("-m", "pip", "install", *offline, "--target", "site", "./source")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    write("clap.csv", "sound\n1\n0\n0\n0\n0\n")
    assert "A sound, with an echo" in python("-m", "sapience_flow", "list")
    heard = python("-m", "sapience_flow", "run", "echo", "--input", "sound=clap.csv")
    assert heard.split() == ["heard[0]", "1.0", "0.0", "0.5", "0.0", "0.25"]


def test_the_teaching_notebook_draws_clamps_and_plots():
    notebook = nbformat.read(EXAMPLES / "two_sapiences.ipynb", 4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert sum("image/svg+xml" in data for data in shown) == 2
    assert sum("image/png" in data for data in shown) == 3


def test_the_three_sapiences_and_their_swaps_all_beat_random_actions():
    scores = re.findall(r": +(-?[\d.]+)", python(EXAMPLES / "three_sapiences.py", 4000))
    assert len(scores) == 6
    assert min(map(float, scores)) > 5
