import math

import sapience_flow as sf

from .curiosity import Curiosity
from .prediction_error import mean_squared_error


class Novelty(Curiosity):
    """Curiosity for what is new but can be predicted, which noise cannot trap.

    interest = exp(-error / tolerance) / sqrt(1 + visits)
    """

    tolerance: sf.Positive = 0.25

    def gauge(self) -> float:
        return mean_squared_error(self.reading, self.forecast)

    def interest(self, measure: float, familiarity: float) -> float:
        return math.exp(-min(measure / self.tolerance + 0.5 * familiarity, 50.0))
