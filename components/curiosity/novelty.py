import math

import sapience_flow as sf

from .prediction_error import PredictionError


class Novelty(PredictionError):
    """Curiosity for what is new but can be predicted, which noise cannot trap.

    interest = exp(-error / tolerance) / sqrt(1 + visits)
    """

    tolerance: sf.Positive = 0.25

    def interest(self, measure: float, familiarity: float) -> float:
        return math.exp(-min(measure / self.tolerance + 0.5 * familiarity, 50.0))
