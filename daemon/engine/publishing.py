"""A forecast's arrays as the payloads that are published."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from keelwatch.daemon.messages import Band, Forecast, Track
from keelwatch.models.arrays import Floats, Singles
from keelwatch.models.forecasting.reckoning import RECKONED_FROM, reckoned
from keelwatch.models.forecasting.uncertainty.bands import COVERAGE
from keelwatch.models.forecasting.uncertainty.predictive import PredictiveEnsemble
from keelwatch.models.signals.stencils import lagrange_weights

_WIDTHS_LAST, _SAME_SIZE = 10.0, 0.1  # s, and a share
_BAND_SIDES = np.array([0.0, -1.0, 1.0])[:, None]
_BAND = np.column_stack([np.ones(3), _BAND_SIDES])  # from the mean and the half width


class DerivedBands:
    """Their widths change slowly, and so are worked out again only when old, or when the motion's size changes."""

    def __init__(self) -> None:
        self._widths: dict[str, Floats] = {}
        self._made_for: tuple[list[str], float, list[float]] = [], -math.inf, []

    def of(self, ensemble: PredictiveEnsemble, half_widths: Floats) -> dict[str, Floats]:
        """Return each derived channel's half width, if that is known, given the outputs' [lead, output]."""
        sizes = half_widths[len(half_widths) // 4].tolist() + half_widths[-1].tolist()
        names, time, old_sizes = self._made_for
        is_fresh = names == ensemble.derived_channels and 0 <= ensemble.time - time < _WIDTHS_LAST
        if not is_fresh or any(abs(new / old - 1) > _SAME_SIZE for new, old in zip(sizes, old_sizes, strict=True)):
            self._made_for, self._widths = (ensemble.derived_channels, ensemble.time, sizes), ensemble.derived_widths()
        return self._widths


def forecast_bands(
    means: Mapping[str, Floats], widths: Mapping[str, Floats], sizes: Sequence[float], late: float, steps: int
) -> dict[str, Band]:
    """Return the band of each channel that has a half width, rounded to five digits of its size.

    The newest sample is `late` steps after the forecast's present.
    """
    both = np.concatenate([*map(means.__getitem__, widths), *widths.values()]).reshape(2, len(widths), -1)
    if late > 0.02:
        first, second, third = lagrange_weights((0, 1, 2), late)
        both = first * both[..., :steps] + second * both[..., 1 : steps + 1] + third * both[..., 2 : steps + 2]
        np.abs(both[1], out=both[1])
    digits = np.array([10.0 ** (4 - math.floor(math.log10(size))) for size in sizes]).repeat(both.shape[2])
    bands = np.rint(_BAND @ both.reshape(2, -1) * digits) / digits
    return dict(zip(widths, map(Band, *bands.reshape(3, len(widths), -1)[..., :steps].tolist()), strict=True))


def reckoned_track(forecast: Forecast, now: Mapping[str, float], errors: Mapping[str, Singles]) -> Track:
    """The bands come from sailing each recent error trajectory [lead, future]. Sway that is not forecast is 0."""
    leads, futures = errors["speed"].shape
    motion = np.zeros((1 + futures, 3, 1 + leads))
    for name, error in errors.items():
        path = motion[:, RECKONED_FROM.index(name)]
        path[:] = [now[name], *forecast.channels[name].mean]
        path[1:, 1:] += error.T
    paths = reckoned(motion, forecast.step)
    reach = np.sort(np.abs(paths[1:] - paths[0]), axis=0)[min(int(COVERAGE * futures), futures - 1)]
    bands = paths[0][:, None] + _BAND_SIDES * reach[:, None]
    ahead, starboard, turn = (Band(*band) for band in bands.round(3).tolist())
    heading = Band(*(bands[2] + now["heading"] % 360).round(3).tolist()) if math.isfinite(now["heading"]) else None
    return Track(forecast.time, forecast.step, ahead, starboard, turn, heading)
