"""What one step's forecast says of each channel: a mean, and errors that are equally likely and go together.

Named points and the inclination follow from the motions' forecasts, so they need no model of their own.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from keelwatch.models.arrays import Floats, Singles
from keelwatch.models.forecasting.ensemble.blend import PointForecast
from keelwatch.models.forecasting.uncertainty.bands import GAUSSIAN_WIDTH, Uncertainty
from keelwatch.models.ocean.points import inclination, point_motion
from keelwatch.models.signals.channels import INCLINATION, MOTIONS
from keelwatch.models.signals.series import TimeSeries
from keelwatch.models.signals.stencils import REACH, readout

PAST = REACH + 1  # rows up to the present, that a path is read with
_ANGLES = (MOTIONS.index("roll"), MOTIONS.index("pitch"))


class Derived(NamedTuple):
    """The channels that are to follow from the motions."""

    places: Mapping[str, tuple[int, int]]  # each one's point, and its quantity there
    arms: Sequence[tuple[float, ...]]
    levels: Sequence[float]  # of each point's heave
    has_inclination: bool


class PredictiveEnsemble:
    def __init__(
        self,
        time: float,
        step: float,
        prediction: PointForecast,
        uncertainty: Uncertainty,
        known: Mapping[str, tuple[int, float]],
        all_series: Mapping[str, TimeSeries],
        derived: Derived | None = None,
    ) -> None:
        """`known` has each forecast channel's place among the outputs, and what to add to it."""
        self.time, self.step, self.leads, self.is_proven = time, step, len(prediction.mean), uncertainty.is_proven
        self._prediction, self._uncertainty, self._known, self._series = prediction, uncertainty, known, all_series
        self.outputs, self._derived = tuple(known), derived
        by_output = prediction.mean.T
        self.means = {name: by_output[i] + offset if offset else by_output[i] for name, (i, offset) in known.items()}
        derived_means = self._follow(derived) if derived else {}
        self.derived_channels = list(derived_means)
        self.means |= derived_means

    def __contains__(self, name: str) -> bool:
        return name in self.means

    def past(self, name: str) -> list[float]:
        """Return the channel at the last PAST steps."""
        return self._series[name].steps_to(self.time, self.step, PAST)

    def variance_inflation(self, name: str) -> float:
        """Return how many times its usual variance a channel's error is taken to have, after a change."""
        inflation = self._uncertainty.variance_inflation
        return max([float(inflation[self._known[source][0]]) for source in self._sources(name)])

    def relative_error(self, name: str) -> Floats:
        """Return the error's standard deviation over the motion's, by lead. A point has its worst motion's."""
        places, prediction = [self._known[source][0] for source in self._sources(name)], self._prediction
        return np.asarray((prediction.half_width[:, places] / prediction.scale[places]).max(axis=1) / GAUSSIAN_WIDTH)

    def errors(self, names: Sequence[str], leads: int) -> list[Singles] | None:
        """Return each channel's error trajectories [lead, trajectory], or None while too few are known."""
        sources = list(dict.fromkeys(source for name in names for source in self._sources(name)))
        outputs, reach = [self._known[source][0] for source in sources], min(leads + REACH, self.leads)
        if (errors := self._uncertainty.errors(outputs, self._prediction.scale, reach)) is None:
            return None
        by_source = dict(zip(sources, errors, strict=True))
        return [
            by_source[name][:leads] if name in self._known else self._derived_errors(name, by_source, leads)
            for name in names
        ]

    def guessed_errors(self, name: str, leads: int) -> Singles | None:
        """Return errors [lead, n] from one channel's band alone, for use until its trajectories are known."""
        if name not in self._known:
            return None
        return self._uncertainty.gaussian_errors(self._known[name][0], self._prediction.scale, leads)

    def derived_widths(self) -> dict[str, Floats]:
        """Return the half width [lead] of each derived channel's band, or nothing while too few errors are known."""
        if (errors := self.errors(self.derived_channels, self.leads)) is None:
            return {}
        variances = [np.einsum("ln,ln->l", each, each) / each.shape[1] for each in errors]
        return dict(zip(self.derived_channels, GAUSSIAN_WIDTH * np.sqrt(variances, dtype=float), strict=True))

    def _follow(self, derived: Derived) -> dict[str, Floats]:
        paths, means = np.zeros((len(MOTIONS), PAST + self.leads)), {}
        for i, name in enumerate(MOTIONS):
            if name in self._known:
                paths[i, :PAST], paths[i, PAST:] = self.past(name), self.means[name]
        points = [point_motion(paths, arm, _at_each_lead(self.leads, self.step)) for arm in derived.arms]
        for name, (point, quantity) in derived.places.items():
            means[name] = points[point][quantity] if quantity else points[point][0] - derived.levels[point]
        if derived.has_inclination:
            means[INCLINATION] = inclination(*paths[_ANGLES, PAST:])
        return means

    def _sources(self, name: str) -> list[str]:
        if name in self._known:
            return [name]
        if name == INCLINATION:
            return ["roll", "pitch"]
        moving = {motion for gains in self._gains(name) for motion in gains}
        return [motion for motion in MOTIONS if motion in moving and motion in self._known]

    def _gains(self, name: str) -> list[dict[str, float]]:
        assert self._derived
        point, quantity = self._derived.places[name]
        return _gains(self._derived.arms[point])[quantity]

    def _derived_errors(self, name: str, errors: Mapping[str, Singles], leads: int) -> Singles:
        if name == INCLINATION:
            roll, pitch = (self.means[angle][:leads, None] + errors[angle][:leads] for angle in ("roll", "pitch"))
            return np.asarray(np.hypot(roll, pitch) - self.means[name][:leads, None], np.float32)
        terms = []
        for order, gains in enumerate(self._gains(name)):
            if parts := [gain * errors[motion] for motion, gain in gains.items() if motion in errors]:
                error = sum(parts[1:], parts[0])
                if order:
                    weights = _at_each_lead(self.leads, self.step)[order, PAST : PAST + len(error), :leads]
                    error = weights.T.astype(np.float32) @ error
                terms.append(error[:leads])
        return sum(terms[1:], terms[0])


@lru_cache(maxsize=16)
def _at_each_lead(leads: int, step: float) -> Floats:
    return readout(PAST + leads, step, range(PAST, PAST + leads))


@lru_cache(maxsize=32)
def _gains(arm: tuple[float, ...]) -> list[list[dict[str, float]]]:
    """Return [quantity][derivative][motion]: how a point moves for a small error in a motion, its rate or its rate's.

    This is `point_motion` linearised about the upright hull, by central differences. Gains of 0 are left out.
    """
    small, at_rest = 1e-4, np.array([0.0, -1.0, -1.0])
    nudges = small * np.einsum("mn,dt->mdnt", np.eye(len(MOTIONS)), np.eye(3, 4))  # at one of three instants, of four
    weights = np.column_stack([np.eye(3), at_rest])[..., None]  # each derivative is read from one, less the fourth
    up, down = (point_motion(sign * nudges, arm, weights)[..., 0] for sign in (1, -1))
    gains = ((up - down) / (2 * small)).round(7).tolist()
    return [[{m: gain for m, gain in zip(MOTIONS, row, strict=True) if gain} for row in rows] for rows in gains]
