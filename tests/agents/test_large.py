import numpy as np
from gymnasium import spaces

import sapience_flow as sf

from parts import Leaky


def test_a_large_box_lists_its_bounds_only_as_an_action_and_is_saved_briefly(tmp_path):
    graph = sf.Graph(
        inputs={"observation": "float32[n]"},
        nodes={"l": Leaky()},
        edges=["observation -> l.x"],
        outputs={"action": "l.y"},
    )
    image = spaces.Box(0, 255, (100, 100, 3), np.uint8)
    plan = sf.Agent(graph, spaces.Dict(eye=image), image).flow.graph.plan
    assert plan.inputs["observation"].type.axes[0].segments == (
        sf.Segment("observation.eye", image.shape, "integer"),
    )
    assert plan.outputs["action"].type.axes[0].segments[0].high == (255,) * 30_000

    blind = sf.Graph(
        extends=graph, inputs={"observation": None, "ear": "float32[1]"}, edges=["ear -> l.x"]
    )
    body = spaces.Dict(eye=image, ear=spaces.Box(-1, 1))
    sf.Agent(blind, body, body["ear"]).save(path := tmp_path / "a.sflow")
    assert path.stat().st_size < 5000
    assert sf.Agent.load(path, components=[Leaky]).observation_space == body
