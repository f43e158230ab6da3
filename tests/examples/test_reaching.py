"""The quick form of each experiment on reaching. They share one folder, as the full ones do."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

THESIS = Path(__file__).parents[2] / "examples" / "thesis"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(THESIS)
        patch.setattr("sapience_flow.agents.run.conclude", print)  # Each report takes a second.
        yield tmp_path_factory.mktemp("thesis")


def test_the_experiments_run_and_share_their_lives(out):
    def quick(name):
        return import_module(name).main(quick=True, out=out)

    rates = quick("reaching")
    assert rates["inverse kinematics"] > 300 > 10 * rates["random"]
    assert quick("architectures")["sapience_plus"].tolist() == [rates["sapience_plus"].tolist()]
    assert [*quick("curiosity")] == ["curiosity 0x", "curiosity 1x"]
    assert quick("hand_over")["share"].shape == (1, 40)
    misses = quick("read_out")
    assert misses["pixels"] < misses["nothing"]
    with Image.open(quick("film")) as film:
        assert film.n_frames == 3
    plots = {"architectures", "curiosity", "hand_over", "reaching"}
    assert {file.stem for file in out.glob("*.png")} == plots


def test_a_life_that_is_taken_up_again_is_the_same_life(out):
    reachers = import_module("reachers")
    parts, whole = (reachers.Reacher(name, "sapience_2009") for name in ("parts", "whole"))
    reachers.rates(parts, 200, 0, out)
    first, second = (reachers.grown(own, 400, 0, out).flow for own in (parts, whole))
    assert first.ticks == 402
    assert np.array_equal(first["beliefs.centres"], second["beliefs.centres"])
