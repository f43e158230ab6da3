"""The quick forms of the experiments on passive and active compression."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

THESIS = Path(__file__).parents[2] / "examples" / "thesis"


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(THESIS)


def is_picture(path):
    return path.read_bytes().startswith(b"\x89PNG")


def test_a_frame_is_reconstructed_better_than_it_is_forecast(tmp_path):
    curves, loops = import_module("passive_compression").main(quick=True, out=tmp_path)
    assert is_picture(tmp_path / "passive_compression.png")
    for name, ((forecast, reconstruction),) in curves.items():
        assert reconstruction[-1] < forecast[-1], name
        assert reconstruction[-1] < reconstruction[0], name
    assert loops["With Sequential Memory"][0] < curves["With Sequential Memory"][0, 0, -1]


def test_scoring_teaches_nothing():
    experiment = import_module("passive_compression")
    seen, unseen = np.random.default_rng(0).normal(size=(2, 2, 20, 32, 32))
    scored, unscored = (
        experiment.curve("With Sequential Memory", 0, seen, unseen, stops)
        for stops in ([1, 2], [2])
    )
    assert (scored[:, 0] != scored[:, 1]).all()
    assert (scored[:, -1] == unscored[:, -1]).all()


def test_the_decider_takes_over_and_root_kernels_pose_the_arm(tmp_path):
    curves, habits, gestures = import_module("active_compression").main(quick=True, out=tmp_path)
    assert is_picture(tmp_path / "active_compression.png")
    assert is_picture(tmp_path / "gestures.png")
    assert max(errors[0, :, -1].max() for errors in curves.values()) < 0.95
    assert habits["Reflex throughout"][0, 0] > 1.2 * habits["No curiosity"][0, 0]
    assert (habits["Prediction error"] != habits["No curiosity"]).all()
    for first, second in gestures.values():
        assert abs(first - second).max() > 0.02
