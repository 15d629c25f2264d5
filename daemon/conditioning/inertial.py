"""Roll, pitch and heave from a raw IMU, while some of them has no sensor of its own."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping

import numpy as np

from daemon.conditioning.feed import Feed
from daemon.conditioning.sources import DERIVED
from models.arrays import Floats
from models.inertial.attitude import Attitude, Vector, mounting_matrix, nearest_mounting, roll_and_pitch
from models.inertial.heave import Heave
from models.ocean.spectra import GRAVITY
from models.signals.channels import ACCELERATIONS, RATES

INERTIAL = (*ACCELERATIONS, *RATES)
SETTLING = 90.0  # s
_LEVELLED = 30.0  # s after which heave is begun
_SLOWEST_PERIOD, _LONGEST_DROPOUT = 0.55, 1.15  # s
_RADIAN = math.radians(1)


class RawImu:
    def __init__(self, feeds: Mapping[str, Feed], notices: list[str]) -> None:
        self._outputs = [feeds[name] for name in ("heave", "roll", "pitch")]
        self._tracks = [feeds[name].track for name in INERTIAL]
        self._feeds, self._notices = [feeds[name] for name in INERTIAL], notices
        self._attitude: Attitude | None = None
        self._heave: Heave | None = None
        self._mounting: Floats | None = None
        self._mean_force = [0.0, 0.0, 0.0]
        self._time = self._started = self._sources_since = -math.inf
        self.is_settling = False

    def advance(self, now: float) -> Iterator[tuple[float, float, dict[str, float]]]:
        """Each new sample's time, period and channels."""
        if all(feed.source != DERIVED and now - feed.heard <= feed.track.reach for feed in self._outputs):
            self._attitude, self.is_settling = None, False
            return
        pacer, reached = self._tracks[2], min(track.latest for track in self._tracks)
        if reached <= self._time or max(track.period for track in self._tracks) > _SLOWEST_PERIOD:
            return
        first = bisect_right(pacer.times, max(self._time, reached - _LONGEST_DROPOUT))
        for time in pacer.times[first : bisect_right(pacer.times, reached + 1e-4)]:
            x, y, z, p, q, r = readings = [track.at(time) for track in self._tracks]
            if not math.isnan(sum(readings)) and (
                values := self._step(time, (x, y, z), (p * _RADIAN, q * _RADIAN, r * _RADIAN))
            ):
                yield time, pacer.period, values

    def _step(self, time: float, force: Vector, rates: Vector) -> dict[str, float] | None:
        interval, self._time = time - self._time, time
        since = max(feed.since for feed in self._feeds)
        if self._attitude is None or interval > _LONGEST_DROPOUT or since != self._sources_since:
            self._begin(time, force, rates, since)
            return None
        upward = self._attitude.advance(interval, force, rates)
        if time - self._started < _LEVELLED:
            self._mean_force = [
                total + interval / _LEVELLED * part for total, part in zip(self._mean_force, force, strict=True)
            ]
            return None
        if self._heave is None and not self._orient():
            self._attitude = None
            return None
        self._heave = self._heave or Heave(upward)
        heave = self._heave.advance(interval, upward)
        if time - self._started < SETTLING:
            return None
        self.is_settling = False
        down = self._attitude.down
        roll, pitch = roll_and_pitch(down if self._mounting is None else (self._mounting @ down).tolist())
        if not abs(heave) < self._outputs[0].channel.bound:  # only nonsense drives it so far
            self._attitude = None
            return None
        return {"heave": heave, "roll": roll, "pitch": pitch}

    def _begin(self, time: float, force: Vector, rates: Vector, since: float) -> None:
        self._attitude, self._started, self._sources_since = Attitude(force, rates), time, since
        self._heave, self._mean_force, self.is_settling = None, [0.0, 0.0, 0.0], True

    def _orient(self) -> bool:
        """Gravity shows how the sensor stands, and whether these are accelerometers at all."""
        if abs((gravity := math.hypot(*self._mean_force)) / GRAVITY - 1) > 0.15:
            self._notices.append(f"no motion is derived, as the accelerometers read {gravity:.2f} m/s² for gravity")
            self.is_settling = False
            return False
        mounting = nearest_mounting(np.negative(self._mean_force).tolist())
        self._mounting = mounting_matrix(*mounting) if any(mounting) else None
        if any(mounting):
            self._notices.append(f"the IMU is not upright, so mounting: {list(mounting)} is assumed; give its own")
        return True
