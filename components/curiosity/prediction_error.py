import math

import sapience_flow as sf

from .curiosity import Curiosity


class PredictionError(Curiosity):
    """Curiosity as the mean squared error of the sensory forecast (section 4.7.1).

    Noise cannot be forecast, so it earns this for ever.
    """

    def gauge(self) -> float:
        error, present = 0.0, 0.0
        for i in sf.lanes(len(self.reading)):
            gap = self.reading[i] - self.forecast[i]
            error += 0.0 if math.isnan(gap) else gap * gap
            present += 0.0 if math.isnan(gap) else 1.0
        return sf.total(error) / max(sf.total(present), 1.0)
