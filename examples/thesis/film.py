"""Film the first seed's grown agent as it reaches, with what its eye sees in a corner."""

from pathlib import Path

import gymnasium
import numpy as np
from PIL import Image

import lab
import reachers
from reachers import AGENT, BODY, LONG, SENSES


def main(quick: bool, out: Path) -> Path:
    frames, file = [], out / "reaching.gif"
    with (
        reachers.grown(AGENT, 200 if quick else LONG, lab.FIRST_SEED, out) as agent,
        gymnasium.make(BODY, render_mode="rgb_array", **SENSES) as body,
    ):
        for _ in reachers.living(agent, body, 3 if quick else 80, lab.FIRST_SEED):
            frame = body.render()
            frame[:96, -96:] = 255 * np.kron(body.unwrapped.eye.see(), np.ones((3, 3)))[..., None]
            frames.append(Image.fromarray(frame))
    palette = frames[0].quantize(48)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(file, append_images=rest, duration=100, loop=0)
    return file


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
