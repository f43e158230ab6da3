import numpy as np
import pytest

import sapience_flow as sf

from parts import one_node


def spots(frames, device="cpu"):
    """What it makes of the last frame, which comes after two other readings."""
    senses = sf.Size.of([sf.Segment("touch", (2,)), sf.Segment("eye", frames[0].shape)])
    flow = one_node("Gaze", "step", {"observation": ("float32[n]", (senses,))}, device=device)
    for frame in frames:
        flow.tick(observation=np.ma.concatenate([[9, -9], frame.ravel()]))
    return flow["it.spots"] * np.tile([20, 30], 2)


@pytest.mark.parametrize(
    "arrange", [lambda x: x[..., 0], np.asarray, lambda x: x.transpose(2, 0, 1)]
)
def test_it_finds_small_spots_to_under_a_pixel_beside_a_large_brighter_thing(arrange, device):
    empty = np.full((20, 30, 3), 0.4)
    frame = empty.copy()
    frame[:, :10] = 0.9
    frame[4:6, 20:23], frame[15, 24:26] = 0.8, 0
    found = spots([arrange(empty), arrange(frame)], device)
    assert found == pytest.approx([5, 21.5, 15.5, 25], abs=0.1)


def test_what_is_always_there_does_not_hold_it():
    lamp = np.zeros((20, 30))
    lamp[2, 2] = 1
    visited = lamp.copy()
    visited[10, 10] = 0.2
    assert spots([lamp] * 3 + [visited])[:2] == pytest.approx([10.5, 10.5])


def test_missing_pixels_are_passed_over_and_a_missing_image_has_no_spots():
    frame = np.zeros((20, 30))
    frame[3, 3], frame[12, 7] = 9, 1
    assert spots([0 * frame, np.ma.masked_greater(frame, 2)])[:2] == pytest.approx([12.5, 7.5])
    assert np.isnan(spots([np.ma.masked_all((20, 30))])).all()
