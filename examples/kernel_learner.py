"""A learner written as a kernel: Oja's rule finds the direction in which its input varies most."""

import math

import numpy as np

import sapience_flow as sf
from sapience_flow.testing import check_component


class Oja(sf.Component):
    """weights += rate response (x - response weights), then scaled to unit length."""

    rate: sf.Fraction = 0.01
    x = sf.Input("float32[n]")
    response = sf.Output("float32[]")
    weights = sf.State("float32[n]", learned=True)

    def setup(self) -> None:
        self.weights = self.rng.normal(size=self.sizes["n"])

    @sf.kernel
    def step(self) -> None:
        response, length = 0.0, 0.0
        for i in sf.lanes(len(self.x)):
            response += self.weights[i] * self.x[i]
        self.response = sf.total(response)
        for i in sf.lanes(len(self.x)):
            self.weights[i] += (
                self.rate * self.response * (self.x[i] - self.response * self.weights[i])
            )
            length += self.weights[i] ** 2
        length = math.sqrt(sf.total(length))
        for i in sf.lanes(len(self.x)):
            self.weights[i] /= max(length, 1e-6)


if __name__ == "__main__":
    check_component(Oja, lambda oja: np.linalg.norm(oja.weights) < 1.001)
    flow = sf.Flow(sf.Graph(inputs={"x": "float32[3]"}, nodes={"oja": Oja()}, edges=["x -> oja.x"]))
    flow.run(x=np.random.default_rng(0).normal(size=(5000, 3)) * [0.2, 1, 0.2])
    print(f"The widest axis is number {abs(flow['oja.weights']).argmax()}.")
