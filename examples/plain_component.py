"""A plain component: written, checked, and run."""

import numpy as np

import sapience_flow as sf
from sapience_flow.testing import check_component


class Habituation(sf.Component):
    """Responds to a change in its input, and less and less as the input stays."""

    rate: sf.Fraction = 0.2
    stimulus = sf.Input("float32[n]", within=(0, 1))
    response = sf.Output("float32[n]", within=(0, 1))
    expected = sf.State("float32[n]", within=(0, 1))

    def step(self) -> None:
        self.response = abs(self.stimulus - self.expected)
        self.expected += self.rate * (self.stimulus - self.expected)


if __name__ == "__main__":
    check_component(Habituation)
    graph = sf.Graph(
        inputs={"light": "float32[1]"},
        nodes={"eye": Habituation()},
        edges=["light -> eye.stimulus"],
        outputs={"startle": "eye.response"},
    )
    startle = sf.Flow(graph).run(light=np.ones((20, 1)))["startle"]
    print(f"The response falls from {startle[0, 0]:.2f} to {startle[-1, 0]:.2f}.")
