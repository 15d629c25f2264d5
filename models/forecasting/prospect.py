"""What one step's forecast says of each channel: a mean, and errors that are equally likely and go together.

Named points and the inclination follow from the motions' forecasts, so they need no model of their own.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Singles
from models.forecasting.blend import Outlook
from models.forecasting.uncertainty import GAUSSIAN_WIDTH, Uncertainty
from models.ocean.points import inclination, point_motion
from models.signals.channels import INCLINATION, MOTIONS
from models.signals.stencils import REACH, readout
from models.signals.track import Track

PAST = REACH + 1  # rows up to the present, that a path is read with
_FOR_BANDS = 3  # every so many trajectories are enough for a band


class Derived(NamedTuple):
    """The channels that are to follow from the motions."""

    places: Mapping[str, tuple[int, int]]  # each one's point, and its quantity there
    arms: Floats
    levels: Sequence[float]  # of each point's heave
    has_inclination: bool


class Prospect:
    def __init__(
        self,
        time: float,
        step: float,
        outlook: Outlook,
        uncertainty: Uncertainty,
        known: Mapping[str, tuple[int, float]],
        tracks: Mapping[str, Track],
        derived: Derived | None = None,
    ) -> None:
        """`known` has each forecast channel's place among the outputs, and what to add to it."""
        self.time, self.step, self.is_proven = time, step, uncertainty.is_proven
        self._outlook, self._uncertainty, self._known, self._tracks = outlook, uncertainty, known, tracks
        self.leads = len(outlook.mean)
        self._motions = [i for i, name in enumerate(MOTIONS) if name in known]
        self._motion_outputs = [known[MOTIONS[i]][0] for i in self._motions]
        self._derived = derived
        self.derived_channels = [*derived.places, *[INCLINATION] * derived.has_inclination] if derived else []

    def __contains__(self, name: str) -> bool:
        return name in self._known or name in self.derived_channels

    def doubt(self, name: str) -> float:
        """How many times its usual variance a channel's error is taken to have."""
        outputs = [self._known[name][0]] if name in self._known else self._motion_outputs
        return float(self._uncertainty.doubt[outputs].max())

    def past(self, name: str) -> list[float]:
        """The channel as measured at the last PAST steps, with the oldest known value standing in for any before."""
        values = [self._tracks[name].at(self.time - back * self.step) for back in range(PAST)]
        for back in range(1, PAST):
            values[back] = values[back - 1] if math.isnan(values[back]) else values[back]
        return values[::-1]

    def futures(self, names: Sequence[str], leads: int, every: int = 1) -> list[tuple[Floats, Singles]] | None:
        """Each channel's mean [lead] and errors [future, lead], or None while too few errors are known."""
        direct = [name for name in names if name in self._known]
        outputs = [self._known[name][0] for name in direct] + self._motion_outputs * (len(direct) < len(names))
        reach = min(leads + REACH, self.leads)
        if (errors := self._uncertainty.errors(outputs, self._outlook.scale, reach, every)) is None:
            return None
        found = {name: (self.mean(name)[:leads], errors[i, :, :leads]) for i, name in enumerate(direct)}
        motions = errors[len(direct) :]
        return [found.get(name) or self._derived_future(name, motions, leads) for name in names]

    def guessed_errors(self, name: str, leads: int) -> Singles | None:
        """From the band alone, for one channel before its errors are known."""
        return (
            self._uncertainty.guessed(self._known[name][0], self._outlook.scale, leads) if name in self._known else None
        )

    def mean(self, name: str) -> Floats:
        place, offset = self._known[name]
        return np.asarray(self._outlook.mean[:, place] + offset)

    def derived_bands(self) -> dict[str, tuple[Floats, Floats]]:
        """Each derived channel's mean and half width."""
        futures = self.futures(self.derived_channels, self.leads, _FOR_BANDS) if self.derived_channels else None
        return {
            name: (mean, GAUSSIAN_WIDTH * np.sqrt(np.einsum("nl,nl->l", errors, errors) / len(errors)))
            for name, (mean, errors) in zip(self.derived_channels, futures or (), strict=False)
        }

    @cached_property
    def _paths(self) -> Floats:
        paths = np.zeros((len(MOTIONS), PAST + self.leads))
        for i in self._motions:
            paths[i, :PAST], paths[i, PAST:] = self.past(MOTIONS[i]), self.mean(MOTIONS[i])
        return paths

    @cached_property
    def _point_means(self) -> Floats:
        assert self._derived
        means = point_motion(self._paths, self._derived.arms, _at_each_lead(self.leads, self.step))
        means[:, 0] -= np.array(self._derived.levels)[:, None]
        return means

    def _derived_future(self, name: str, motions: Singles, leads: int) -> tuple[Floats, Singles]:
        assert self._derived
        if name == INCLINATION:
            angles = self._paths[3:5, None, PAST : PAST + leads]
            mean = inclination(*angles)[0]
            return mean, (np.hypot(*(angles + motions[self._motions.index(3) :][:2, :, :leads])) - mean).astype(
                np.float32
            )
        point, quantity = self._derived.places[name]
        gains = _gains(tuple(self._derived.arms[point].tolist()), self.leads, self.step)[quantity]
        errors = sum(
            error @ gain[: error.shape[1], :leads]
            for error, motion in zip(motions, self._motions, strict=True)
            if (gain := gains[motion]) is not None
        )
        return self._point_means[point, quantity, :leads], np.asarray(errors, np.float32)


@lru_cache(maxsize=16)
def _at_each_lead(leads: int, step: float) -> Floats:
    return readout(PAST + leads, step, tuple(range(PAST, PAST + leads)))


@lru_cache(maxsize=32)
def _gains(arm: tuple[float, ...], leads: int, step: float) -> list[list[Singles | None]]:
    """By quantity and motion, how a small error at each lead moves a point at each lead. None where it does not."""
    small, nudges = 1e-4, np.zeros((len(MOTIONS), len(MOTIONS), leads, PAST + leads))
    nudges[range(len(MOTIONS)), range(len(MOTIONS)), :, PAST:] = small * np.eye(leads)
    up, down = (point_motion(sign * nudges, np.array([arm]), _at_each_lead(leads, step))[0] for sign in (1, -1))
    gains = ((up - down) / (2 * small)).astype(np.float32)
    return [[gain if np.abs(gain).max() > 1e-5 else None for gain in quantity] for quantity in gains]
