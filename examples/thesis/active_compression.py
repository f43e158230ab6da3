"""Section 10.2: does an arm that is moved by curiosity learn a better model than the reflex's?"""

from pathlib import Path

import gymnasium
import numpy as np

import sapience_flow as sf

import lab

BODY, EPISODE = "sapience_flow.bodies:sapience/ArmPlay-v0", 200
GRAPHS = {
    "Reflex throughout": ("active_curious.yaml", {"handover.fade": 1e12}),
    # With no reward at all, the decider goes on choosing at random.
    "No curiosity": ("active_curious.yaml", {"curiosity.gain": 0}),
    "Prediction error": ("active_curious.yaml", {}),
    "Novelty": ("active_novelty.yaml", {}),
    "Prediction error, serial PVLV": ("active_serial.yaml", {}),
}
SENSES = ["vision", "angles"]
"""Those that are scored. They come first among the readings, in this order."""
POSED = ["Reflex throughout", "Prediction error"]
HOLD = 10
"""The ticks that the arm is given to reach a posture."""

type Moment = dict[str, sf.Array]


def tour(body: gymnasium.Env, postures: int) -> list[Moment]:
    """The held-out sequence. Its postures are drawn evenly, so it is in no agent's own style."""
    moments = []
    body.action_space.seed(lab.FIRST_SEED - 1)
    for posture in range(postures):
        if posture % 10 == 0:  # The blocks are scattered anew.
            body.reset(seed=None if posture else lab.FIRST_SEED - 1)
        action = body.action_space.sample()
        moments += [body.step(action)[0] | {"executed": action} for _ in range(HOLD)]
    return moments


def frozen(agent: sf.Agent) -> sf.Flow:
    flow = agent.flow.copy()
    flow.learning = False
    return flow


def tick(flow: sf.Flow, moment: Moment) -> sf.Array:
    return flow.tick(**moment, reward=0, terminated=False, truncated=False)["action"]


def errors(agent: sf.Agent, moments: list[Moment]) -> list[float]:
    """The squared error in reconstructing each sense, as a share of its variance."""
    flow, guesses = frozen(agent), []
    # A network decodes its beliefs only when a reading is missing, so hide one corner of the wall.
    corner = np.zeros((32, 32), bool)
    corner[0, 0] = True
    for moment in moments:
        tick(flow, moment | {"vision": np.ma.masked_array(moment["vision"], corner)})
        guesses.append(flow["beliefs.guesses"])
    # Each agent has its own scale, so go back to the body's.
    gain, offset, first, shares = flow["scaler.gain"], flow["scaler.offset"], 0, []
    for sense in SENSES:
        truth = np.array([moment[sense].ravel() for moment in moments])
        own = slice(first, first := first + truth.shape[1])
        made = np.array(guesses)[:, own] / gain[own] + offset[own]
        shares.append(np.mean((made - truth) ** 2) / truth.var(axis=0).mean())
    return shares


def live(
    agent: sf.Agent, body: gymnasium.Env, stops: list[int], moments: list[Moment], seed: int
) -> tuple[sf.Array, list[float]]:
    """The errors after so many episodes, and what the second half of the life was like."""
    curve, angles, surprises = [], [], []
    for episode in range(stops[-1]):
        senses, _ = body.reset(seed=None if episode else seed)
        for _ in range(EPISODE):
            senses, *_ = body.step(agent.step(senses))
            angles.append(senses["angles"])
            surprises.append(agent.flow["curiosity.measure"])
        agent.step(senses, truncated=True)
        if episode + 1 in stops:
            curve.append(errors(agent, moments))
    half = len(angles) // 2
    return np.transpose(curve), [np.std(angles[half:], axis=0).mean(), np.mean(surprises[half:])]


def gestures(agent: sf.Agent, body: gymnasium.Env, count: int) -> tuple[sf.Array, sf.Array]:
    """The angles and pictures of the arm, under each of the root's most used kernels."""
    flow, angles, pictures = frozen(agent), [], []
    wins = flow["beliefs.wins"][0]
    root = np.arange(len(wins))[-flow["beliefs.radii"].shape[2] :]  # The last and widest node.
    for kernel in root[np.argsort(-wins[root])[:count]]:
        # All of the prior goes to that kernel, and the motors hear nothing from the decider.
        prior, silence = np.arange(len(wins)) == kernel, np.zeros_like(flow["beliefs.choices"])
        with flow.clamp({"beliefs.prediction": prior, "beliefs.choices": silence}):
            (senses, _), action = body.reset(seed=0), np.zeros(body.action_space.shape)
            for _ in range(2 * HOLD):
                action = tick(flow, senses | {"executed": action})
                senses, *_ = body.step(action)
        angles.append(senses["angles"])
        pictures.append(body.render())
    return np.array(angles), np.array(pictures)


def draw_gestures(path: Path, pictures: dict[str, sf.Array]) -> None:
    with lab.plotting(path, rows=len(pictures), figsize=(10, 2.8)) as panels:
        for axes, (name, own) in zip(panels, pictures.items(), strict=True):
            axes.imshow(np.hstack(own), interpolation="nearest")
            axes.set_title(name, loc="left")
            axes.set_axis_off()


def main(quick: bool, out: Path) -> tuple[dict[str, sf.Array], ...]:
    """Each agent's errors by seed, sense and stop; its habits by seed; and its gestures' angles."""
    stops, postures, seeds, count = ([2], 10, 1, 2) if quick else ([3, 6, 12, 24], 100, 5, 7)
    fade = {"handover.fade": EPISODE * stops[-1] / 4}
    curves, habits, angles, pictures = {}, {}, {}, {}
    with gymnasium.make(BODY, skin=0, render_mode="rgb_array") as body:
        moments = tour(body, postures)
        for name in list(GRAPHS)[:3] if quick else GRAPHS:
            file, overrides = GRAPHS[name]
            graph, lives = sf.load_graph(lab.HERE / file, overrides=fade | overrides), []
            for seed in lab.seeds(seeds):
                agent = sf.Agent.for_body(graph, body, seed=seed, device="cpu")
                lives.append(live(agent, body, stops, moments, seed))
                if name in POSED and seed == lab.FIRST_SEED:
                    angles[name], pictures[name] = gestures(agent, body, count)
            curves[name], habits[name] = map(np.array, zip(*lives, strict=True))

    with lab.plotting(out / "active_compression.png", columns=2) as panels:
        for sense, axes in enumerate(panels):
            own = {name: rows[:, sense] for name, rows in curves.items()}
            lab.draw_curves(axes, EPISODE * np.array(stops), own, "Error on the held-out tour")
            axes.set(title=SENSES[sense].capitalize(), ylim=(0, None))
            axes.get_legend().remove()
        panels[0].legend(frameon=False, fontsize="small", loc="lower left")
    draw_gestures(out / "gestures.png", pictures)
    table = []
    for name, rows in curves.items():
        last, chance = rows[..., -1], curves["No curiosity"][..., -1]
        table.append([name, *map(lab.summary, np.hstack([last, last - chance, habits[name]]).T)])
    titles = [*SENSES, *(f"{sense}, less no curiosity's" for sense in SENSES)]
    lab.print_table(["Error", *titles, "Deviation of own angles", "Own forecast's error"], table)
    spreads = [[name, f"{own.std(axis=0).mean():.3f}"] for name, own in angles.items()]
    lab.print_table(["Gestures", "Deviation of the angles among them"], spreads)
    return curves, habits, angles


if __name__ == "__main__":
    main(**vars(lab.options(__doc__).parse_args()))
