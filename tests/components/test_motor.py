import numpy as np

import sapience_flow as sf
from sapience_flow.components.motor.output import MotorOutput


def test_each_group_spans_its_part_of_the_action(device):
    segments = [
        sf.Segment("gear", (2,), "choice"),
        sf.Segment("torque", (2,), "real", (-2, 0), (2, np.inf)),
        sf.Segment("light", (), "integer", (0,), (1,)),
    ]
    graph = sf.Graph(
        inputs={"choice": "float32[k of n]"},
        nodes={"motor": MotorOutput(), "dense": {"type": "Densify"}},
        edges=["choice -> motor.choice", "choice -> dense.sparse"],
        outputs={"action": "motor.action", "dense": "dense.dense"},
    ).sized(outputs={"action": (sf.Size.of(segments),)})
    choices = [np.isin(range(10), picks) for picks in ([0, 2, 5, 8], [1, 4, 6, 9], [0])]
    outputs = sf.Flow(graph, device=device).run(choice=choices)
    assert outputs["action"].tolist() == [[1, 0, -2, 0, 0], [0, 1, 2, 1, 1], [1, 0, 0, 0, 0]]
    np.testing.assert_array_equal(outputs["dense"], choices)
