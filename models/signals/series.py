"""One channel's latest samples, and its value at any time among them."""

import math
from bisect import bisect_left

LONGEST_BRIDGE = 2.0  # s of missing samples; across more, a wave could hide
_KEPT = 1024  # samples: a few seconds at the highest rate
_SAME_INSTANT = 1e-4  # s


class TimeSeries:
    """Angles are kept unwrapped, so nothing here goes the long way round."""

    def __init__(self, wraps: bool = False, held: bool = False) -> None:
        self.wraps = wraps
        self.held = held  # whether the newest value stands until the next, rather than carrying on its slope
        self.times: list[float] = []
        self.values: list[float] = []
        self.latest = -math.inf
        self.stamp = -math.inf  # the newest sample's own stamp, jitter and all
        self.set_period(math.inf)  # until the rate is known
        self.regular = True
        self.longest_step: float | None = None  # s that still resolves its motion; None if that is not known
        self.shift = 0.0  # the sum of its jumps, which forecasters are not shown

    def unwrapped(self, value: float) -> float:
        if self.wraps and self.values:
            return value + 360 * round((self.values[-1] - value) / 360)
        return value

    def add(self, time: float, value: float) -> None:
        if time > self.latest:
            self.times.append(time)
            self.values.append(value)
            self.latest = time
        elif self.times[place := bisect_left(self.times, time)] - time > _SAME_INSTANT:
            self.times.insert(place, time)
            self.values.insert(place, value)
        if len(self.times) > 2 * _KEPT:
            del self.times[:_KEPT], self.values[:_KEPT]

    def shift_past(self, jump: float) -> None:
        """The channel's zero has moved, so move its past with it."""
        self.values[:] = [value + jump for value in self.values]
        self.shift += jump

    def clear(self) -> None:
        self.times, self.values, self.latest = [], [], -math.inf

    def set_period(self, period: float) -> None:
        self.period = period
        self.reach = LONGEST_BRIDGE + 1.1 * min(period, 10)  # the longest interval that is still bridged
        self._live_for = self.reach if self.held else min(self.reach, 1.5 * period + 0.25)

    def nearest(self, time: float) -> float:
        if time == self.latest:
            return time
        place = bisect_left(self.times, time)
        return min(self.times[max(place - 1, 0) : place + 1], key=lambda near: abs(near - time))

    def observed(self, time: float) -> bool:
        """Whether a real sample stands close enough that the value at `time` is a measurement."""
        return time == self.latest or (bool(self.times) and abs(self.nearest(time) - time) <= 0.75 * self.period)

    def is_live(self, time: float) -> bool:
        """Whether the newest sample is recent enough to speak for `time`."""
        return time - self.latest <= self._live_for

    def at(self, time: float) -> float:
        """The value at `time`, or NaN in a long gap and beyond the samples."""
        times, values = self.times, self.values
        if time == self.latest and values:
            return values[-1]
        if time >= self.latest - _SAME_INSTANT:
            return self._beyond(time - self.latest)
        if back := self._periods_back(time):
            return values[-1 - back]
        place = bisect_left(times, time - _SAME_INSTANT)
        if times[place] <= time + _SAME_INSTANT:
            return values[place]
        if place == 0 or times[place] - times[place - 1] > self.reach:
            return math.nan
        return self._between(place, time)

    def steps_to(self, time: float, step: float, count: int) -> list[float]:
        """The values at `count` steps that end at `time`, with the oldest that is known standing in for any before."""
        back = self._periods_back(time - (count - 1) * step) if self.regular and time == self.latest else 0
        if back and back % (count - 1) == 0:
            return self.values[-1 - back :: back // (count - 1)]
        values = [self.at(time)]
        for steps in range(1, count):
            value = self.at(time - steps * step)
            values.append(value if value == value else values[-1])
        return values[::-1]

    def _periods_back(self, time: float) -> int:
        """How many samples ago one was taken at `time`, if they have kept their beat since. Otherwise it is 0."""
        back = round((self.latest - time) / self.period)
        return back if 0 < back < len(self.times) and abs(self.times[-1 - back] - time) <= _SAME_INSTANT else 0

    def _beyond(self, ahead: float) -> float:
        if ahead > self.reach:
            return math.nan
        if ahead <= _SAME_INSTANT or self.held or len(self.times) < 2:
            return self.values[-1]
        interval = max(self.times[-1] - self.times[-2], self.period / 2)
        return self.values[-1] + (self.values[-1] - self.values[-2]) * min(ahead / interval, 1)

    def _between(self, place: int, time: float) -> float:
        """A cubic through four neighbours, as a straight line would cut the crest off a wave."""
        end = min(place + 2, len(self.times))
        knots = range(max(end - 4, 0), end)
        spacing = [self.times[i] - self.times[i - 1] for i in knots[1:]]
        if self.held or max(spacing) > min(self.reach, 3.5 * min(spacing)):  # a cubic would amplify noise
            knots = range(place - 1, place + 1)
        times = self.times
        return sum(
            self.values[i] * math.prod((time - times[j]) / (times[i] - times[j]) for j in knots if j != i)
            for i in knots
        )

    def mean(self, start: float, end: float) -> float:
        """The mean over an interval, which removes the vibration that one sample a step would alias."""
        times, values = self.times, self.values
        if self.regular and end == self.latest and (back := self._periods_back(start)):
            return (sum(values[-back:]) + (values[-1 - back] - values[-1]) / 2) / back
        before, last = self.at(start), self.at(end)
        area, time = 0.0, start
        for i in range(bisect_left(times, start + _SAME_INSTANT), bisect_left(times, end - _SAME_INSTANT)):
            area += (times[i] - time) * (values[i] + before)
            time, before = times[i], values[i]
        return (area + (end - time) * (last + before)) / (2 * (end - start))
