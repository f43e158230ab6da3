"""Section 10.1: do a hierarchy and Sequential Memory help to compress what the eye sees?"""

from pathlib import Path

import gymnasium
import numpy as np

import sapience_flow as sf

import lab

BODY, EPISODE = "sapience_flow.bodies:sapience/ArmPlay-v0", 200
AT_ROOT = {"sequence.nodes": ["root"]}
"""The thesis gives a prior to the root alone. Its preface gives one to every node."""
GRAPHS = {
    "One node": ("passive_one_node.yaml", {}),
    "Hierarchy": ("passive_hierarchy.yaml", {}),
    "With Sequential Memory": ("passive_sequence.yaml", {}),
    "Hierarchy, root's prior only": ("passive_hierarchy.yaml", AT_ROOT),
    "Sequential Memory, root's only": ("passive_sequence.yaml", AT_ROOT),
}
MEASURES = ["Forecast", "Reconstruction"]
LOOP = 40
"""The frames of the control, in which one movement is shown over and over."""


def filmed(episodes: int) -> sf.Array:
    """What the eye sees in each episode, while the reflex moves the arm."""
    with gymnasium.make(BODY, skin=0) as body:
        reflex = sf.Agent.for_body(lab.HERE / "reflex_only.yaml", body, seed=lab.FIRST_SEED)
        film = np.empty((episodes, EPISODE, 32, 32), np.float32)
        for episode, frames in enumerate(film):
            senses, _ = body.reset(seed=None if episode else lab.FIRST_SEED)
            for frame in frames:
                frame[:] = senses["vision"]
                senses, *_ = body.step(reflex.step(senses))
    return film


def watcher(name: str, seed: int) -> sf.Flow:
    file, overrides = GRAPHS[name]
    return sf.Flow(sf.load_graph(lab.HERE / file, overrides=overrides), seed=seed, device="cpu")


def watch(flow: sf.Flow, film: sf.Array) -> None:
    for frames in film:
        flow.run(frame=frames.reshape(-1, *flow["frame"].shape))
        flow.reset(episode=True)


def errors(flow: sf.Flow, film: sf.Array) -> sf.Array:
    """The mean squared errors of a frozen flow, on all but each episode's first frame."""
    shape, flow.learning = flow["frame"].shape, False
    truth = film.reshape(*film.shape[:2], -1)
    # A network decodes its beliefs only when a reading is missing, so hide one corner of the wall.
    shown = np.ma.masked_array(truth)
    shown[..., 0] = np.ma.masked
    made = np.empty((len(MEASURES), *truth.shape), np.float32)
    for episode, frames in enumerate(shown):
        for tick, frame in enumerate(frames):
            forecast = flow.tick(frame=frame.reshape(shape))["forecast"]
            made[:, episode, tick] = forecast, flow["beliefs.guesses"]
        flow.reset(episode=True)
    flow.learning = True
    return np.mean((made - truth)[:, :, 1:] ** 2, axis=(1, 2, 3))


def curve(name: str, seed: int, seen: sf.Array, unseen: sf.Array, stops: list[int]) -> sf.Array:
    """The errors after so many episodes. The seed sets their order, and the first kernels."""
    flow, rows = watcher(name, seed), []
    for part in np.split(np.random.default_rng(seed).permutation(seen), stops[:-1]):
        watch(flow, part)
        rows.append(errors(flow, unseen))
    return np.transpose(rows)


def loop_error(name: str, seed: int, seen: sf.Array) -> float:
    """The error of the forecast, on a stretch of film that it has watched 50 times."""
    flow, loop = watcher(name, seed), np.random.default_rng(seed).choice(seen)[None, :LOOP]
    watch(flow, loop.repeat(50, axis=0))
    return errors(flow, loop)[0]


def main(quick: bool, out: Path) -> tuple[dict[str, sf.Array], dict[str, list[float]]]:
    """Each graph's errors by seed, measure and stop, and its errors on a loop by seed."""
    stops, held_out, seeds = ([1, 2], 1, 1) if quick else ([2, 5, 10, 20, 40, 80], 10, 5)
    names = list(GRAPHS)[:3] if quick else list(GRAPHS)
    seen, unseen = np.split(filmed(stops[-1] + held_out), [stops[-1]])
    # Errors are then shares of the variance of the film that is learned.
    mean, deviation = seen.mean(axis=(0, 1)), np.sqrt(seen.var(axis=(0, 1)).mean())
    seen, unseen = (seen - mean) / deviation, (unseen - mean) / deviation

    curves = {
        name: np.array([curve(name, seed, seen, unseen, stops) for seed in lab.seeds(seeds)])
        for name in names
    }
    loops = {
        name: [loop_error(name, seed, seen) for seed in lab.seeds(seeds)] for name in names[:3]
    }
    plain = {"The mean frame": unseen[:, 1:], "The last frame": np.diff(unseen, axis=1)}
    plain = {name: np.mean(gaps**2) for name, gaps in plain.items()}

    with lab.plotting(out / "passive_compression.png", columns=2, figsize=(11, 3.4)) as panels:
        for measure, axes in enumerate(panels):
            own = {name: rows[:, measure] for name, rows in curves.items()}
            lab.draw_curves(axes, EPISODE * np.array(stops), own, "Error on the held-out film")
            for (name, error), style in zip(plain.items(), (":", "--"), strict=True):
                axes.axhline(error, color="grey", linestyle=style, label=name)
            axes.set(title=MEASURES[measure], xscale="log")
            axes.get_legend().remove()
        panels[1].sharey(panels[0])
        panels[0].autoscale()
        axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    table = [
        [
            name,
            *map(lab.summary, rows[..., -1].T),
            lab.summary(loops[name]) if name in loops else "",
        ]
        for name, rows in curves.items()
    ]
    table += [[name, f"{error:.3f}", "", ""] for name, error in plain.items()]
    lab.print_table(["Error", *MEASURES, "Forecast of a loop"], table)
    return curves, loops


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
