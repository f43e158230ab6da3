import math

import sapience_flow as sf

from .curiosity import Curiosity


class PredictionError(Curiosity):
    """Curiosity as the mean squared error of the sensory forecast (section 4.7.1).

    Noise cannot be forecast, so it earns this for ever.
    """

    def gauge(self) -> float:
        return mean_squared_error(self.reading, self.forecast)


def mean_squared_error(reading: sf.Array, forecast: sf.Array) -> float:
    """Over the readings that are not missing."""
    error, present = 0.0, 0.0
    for i in sf.lanes(len(reading)):
        gap = reading[i] - forecast[i]
        error += 0.0 if math.isnan(gap) else gap * gap
        present += 0.0 if math.isnan(gap) else 1.0
    return sf.total(error) / max(sf.total(present), 1.0)
