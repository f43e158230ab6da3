"""Tables as sources, and joins that flatten."""

import numpy as np
import pytest

import sapience_flow as sf

from parts import problems


class Ruler(sf.Component):
    marks = sf.Table("float32[2, 2]")
    picks = sf.Table("int32[1]", within=(0, 3))
    x = sf.Input("float32[n]", neutral=0)
    y = sf.Output("float32[n]")

    def setup(self):
        self.marks, self.picks = [[1, 2], [3, 4]], [2]

    def step(self):
        self.y = self.x


class Gather(sf.Component):
    x = sf.Input("float32[n]", join=True)
    pick = sf.Input("int32[1]", neutral=0, within=(0, 3))
    y = sf.Output("float32[n]")
    picked = sf.Output("float32[1]")

    def step(self):
        self.y, self.picked = self.x, self.x[self.pick]


def gathering(edges, **sections):
    outputs = {"y": "all.y", "picked": "all.picked"}
    nodes = {"all": Gather(), "ruler": Ruler()}
    return sf.Graph(nodes=nodes, edges=edges, outputs=outputs, **sections)


def test_a_table_feeds_an_edge_against_the_order_and_outlasts_episodes_and_saving(device, tmp_path):
    edges = ["ruler.marks -> all.x", "ruler.picks -> all.pick", "all.y -> ruler.x"]
    flow = sf.Flow(gathering(edges, order=["all", "ruler"]), device=device)
    assert flow.tick()["y"].tolist() == [1, 2, 3, 4]
    flow.reset(episode=True)
    flow.save(tmp_path / "f.sflow")
    loaded = sf.Flow.load(tmp_path / "f.sflow", components=[Ruler, Gather])
    assert flow.tick()["picked"] == loaded.tick()["picked"] == 3


def test_a_join_flattens_each_source_into_a_segment_of_its_shape(device):
    graph = gathering(
        ["vision -> all.x", "touch -> all.x", {"from": "vision", "to": "all.x", "delay": 1}],
        inputs={"vision": "float32[h, w, 1]", "touch": "float32[]"},
    ).sized(inputs={"vision": (2, 3, 1)})
    vision = sf.Segment("vision", (2, 3, 1))
    segments = graph.plan.nodes["all"].component.sizes["n"].segments
    assert segments == (vision, sf.Segment("touch", (1,)), vision)
    images = np.arange(24).reshape(2, 2, 2, 3, 1)
    y = sf.Flow(graph, agents=2, device=device).run(vision=images, touch=[[0, 0], [0, -1]])["y"]
    assert y[1, 1].tolist() == [*range(18, 24), -1, *range(6, 12)]


def test_a_lone_source_is_flattened_too():
    graph = gathering(["vision -> all.x"], inputs={"vision": "float32[2, 2]"})
    assert graph.plan.nodes["all"].component.sizes["n"].segments == (sf.Segment("vision", (2, 2)),)
    assert sf.Flow(graph).tick(vision=[[1, 2], [3, 4]])["y"].tolist() == [1, 2, 3, 4]


def test_only_a_join_flattens_and_its_length_must_still_agree():
    edges = ["ruler.marks -> all.x", "ruler.marks -> ruler.x"]
    assert "same number of axes" in problems(gathering, edges)[0]
    with pytest.raises(
        sf.GraphError, match=r"takes float32\[5\], but ruler.marks is float32\[2, 2"
    ):
        gathering(edges[:1], sizes={"all.n": 5})
