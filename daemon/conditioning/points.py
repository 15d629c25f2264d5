"""The measured channels of named points, and the deck's inclination."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from daemon.config import Config
from daemon.config.schema import Position
from models.arrays import Floats
from models.ocean.points import inclination, point_motion
from models.signals.channels import AT_A_POINT, INCLINATION, MOTIONS
from models.signals.ring import Ring
from models.signals.running_mean import RunningMean
from models.signals.stencils import newest_readout
from models.signals.track import Track

_SHORTEST_STEP = 0.19  # s
_WINDOW = 24  # steps
_SETTLED = 20.0  # s behind a running mean
_TUNING_MEMORY = 120.0  # s


class Points:
    """A channel is left out unless every motion that it depends on is live."""

    def __init__(self, config: Config, tracks: Mapping[str, Track]) -> None:
        self._places = np.array(list(config.points.values()), float).reshape(-1, 3)
        self.names = [[f"{point}.{name}" for name in AT_A_POINT] for point in config.points]
        self.has_inclination = INCLINATION in tracks and INCLINATION not in config.channels
        self.is_wanted = bool(config.points) or self.has_inclination
        self._tracks = [tracks[name] for name in MOTIONS]
        self._rows, self._runs = Ring(_WINDOW, len(MOTIONS)), [0] * len(MOTIONS)
        self._time, self._shifts = -math.inf, [0.0] * len(MOTIONS)
        self._powers = [0.0, 0.0]  # of heave about its mean, and of its rate
        self.means = [RunningMean() for _ in config.points]
        self.arms = self._places

    def restart(self, name: str) -> None:
        """That channel's past no longer joins its present."""
        if name in MOTIONS:
            self._runs[MOTIONS.index(name)] = 0

    def advance(self, sensor: Position | None) -> Iterator[tuple[float, float, dict[str, float]]]:
        """Each new step's time, length and channels."""
        newest = max(track.latest for track in self._tracks)
        live = [track for track in self._tracks if track.period < math.inf and track.is_live(newest)]
        if not live:
            return
        period = max(track.period for track in live)
        step, reached = period * math.ceil(_SHORTEST_STEP / period), min(track.latest for track in live)
        if not 0 <= reached - self._time < live[0].reach + step:
            self._time, self._runs = reached - step, [0] * len(MOTIONS)
        while reached >= (time := self._time + step) - period / 2:
            self._time = time = reached if abs(reached - time) < period / 2 else time
            row = [track.at(time) if track.is_live(time) else math.nan for track in self._tracks]
            if (shifts := [track.shift for track in self._tracks]) != self._shifts:  # a new zero is no motion
                self._shifts, self._runs = shifts, [0] * len(MOTIONS)
            self._runs = [run + 1 if value == value else 0 for run, value in zip(self._runs, row, strict=True)]
            self._rows.append([value if value == value else 0.0 for value in row])
            self.arms = self._places - (sensor or 0)
            values = self._channels(time, step) if self.names else {}
            if self.has_inclination and min(self._runs[3:5]):
                values[INCLINATION] = float(inclination(*self._rows.last(1)[0, 3:5, None])[0])
            yield time, step, values

    def known(self, arm: Floats, runs: Sequence[int]) -> list[int]:
        """For each quantity, the shortest of the `runs` [MOTIONS] that it depends on."""
        surge, sway, heave, roll, pitch, _ = runs
        vertical = min(heave, pitch if arm[0] else heave, roll if arm[1] else heave)
        return [vertical, vertical, min(vertical, surge, pitch), min(vertical, sway, roll), vertical]

    def _channels(self, time: float, step: float) -> dict[str, float]:
        rows = self._rows.last(_WINDOW)
        if min(self._runs) < _WINDOW:  # a motion that comes or goes is no jump
            rows = np.where(np.array(self._runs) < _WINDOW, rows[-1], rows)
        frequency = self._frequency(rows, step)
        motion = point_motion(rows.T, self.arms, newest_readout(_WINDOW, float(f"{step:.3g}"), frequency))
        values = {}
        for names, mean, arm, figures in zip(self.names, self.means, self.arms, motion[..., 0].tolist(), strict=True):
            runs = self.known(arm, self._runs)
            level = mean.add(time, figures[0]) if runs[0] else math.nan
            if runs[0] and mean.age >= _SETTLED:
                values[names[0]] = figures[0] - level
            values |= {names[i]: figures[i] for i in range(1, len(names)) if runs[i] >= _WINDOW}
        return values

    def _frequency(self, rows: Floats, step: float) -> float:
        """A little above the heave's own, in steps so that the filters are reused."""
        if self._runs[2] >= _WINDOW:
            first, middle, last = rows[-5::2, 2].tolist() if step < 0.4 else rows[-3:, 2].tolist()
            apart, kept = step * (2 if step < 0.4 else 1), 1 - step / _TUNING_MEMORY
            powers = ((last - first) / (2 * apart)) ** 2, ((last - 2 * middle + first) / apart**2) ** 2
            self._powers = [kept * total + power for total, power in zip(self._powers, powers, strict=True)]
        own = math.sqrt((self._powers[1] + 1e-9) / (self._powers[0] + 1e-9))
        return float(1.3 ** round(math.log(min(max(1.1 * own, 0.6), 4, 1.3 / step), 1.3)))
