"""The slow level under a wave motion."""

import math

_SMOOTHING, _MEMORY = 15.0, 120.0  # s


class RunningMean:
    """Two lags in series let little of the waves through. While young, it forgets its first wave quickly."""

    def __init__(self) -> None:
        self.mean = self.age = self._smoothed = 0.0
        self._time = math.nan

    def add(self, time: float, value: float) -> float:
        if math.isnan(self._time):
            self.mean = self._smoothed = value
        elif (interval := min(time - self._time, 2.0)) > 0:
            self.age += interval
            self._smoothed += (value - self._smoothed) * interval / (min(self.age, _SMOOTHING) + interval)
            self.mean += (self._smoothed - self.mean) * interval / (min(self.age / 3, _MEMORY) + interval)
        self._time = time
        return self.mean
