"""Each channel's RMS on every heading and speed, with its uncertainty.

Seas and hulls are drawn from the posterior, and each pair gives a polar diagram of ln RMS. Their mean and covariance,
with a Gaussian process for what the model cannot express, are then conditioned on the RMS that each leg measured. So
the diagram passes through what she really did, and widens away from there.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from keelwatch.models.arrays import Floats
from keelwatch.models.ocean.corrections import CorrectedHull, Terms
from keelwatch.models.ocean.directional import DIRECTIONS, FREQUENCIES
from keelwatch.models.ocean.response import HEADINGS, Points, channel_gain, follows_from_motion
from keelwatch.models.sea_state import systems
from keelwatch.models.sea_state.legs import Leg
from keelwatch.models.sea_state.likelihood import SYSTEMS, VESSEL
from keelwatch.models.sea_state.memory import HullMemory
from keelwatch.models.sea_state.tracker import Estimate

MEMBERS = 24
_STRUCTURAL = {"heave": 0.055, "pitch": 0.055, "roll": 0.1}  # standard deviation of ln RMS that no member shows
_STRUCTURAL_OTHERS = 0.1
_USUAL_MISFIT = 0.3  # on computed hulls, for which those hold; they grow with the misfit, which on a real ship is more
_UNSTEADINESS = 0.04  # standard deviation of ln RMS from the sea's own change within a quarter of an hour
_HEADING_SCALE, _FROUDE_SCALE = 0.9, 0.15  # over which that error changes: a chord of the unit circle, and Fn
_CHANNELS_A_PIECE = 3
_WAVES = [axis.ravel() for axis in np.meshgrid(FREQUENCIES, DIRECTIONS, indexing="ij")]
_TRUE_DIRECTION = (np.arange(len(DIRECTIONS))[:, None] + np.arange(len(HEADINGS))) % len(DIRECTIONS)  # [ray, heading]


class Polar(NamedTuple):
    speeds: Floats  # m/s, rising
    channels: Sequence[str]
    figures: Floats  # [(ln RMS, its standard deviation, period, bandwidth), channel, speed, heading]

    def at(self, speed: float, heading: float | None = None) -> Floats:
        """Return the figures at one speed, and at one heading if it is given, by linear interpolation."""
        weights = [np.interp(speed, self.speeds, unit) for unit in np.eye(len(self.speeds))]
        figures = self.figures.swapaxes(2, 3) @ weights
        return np.asarray(figures if heading is None else figures @ heading_weights(heading))


class PolarMaker:
    def __init__(self, channels: Iterable[str], points: Points) -> None:
        self.channels = [name for name in dict.fromkeys(channels) if follows_from_motion(name, points)]
        self._places = dict(points)

    def make(
        self, estimate: Estimate, memory: HullMemory, speeds: Iterable[float], sensor: Sequence[float] | None
    ) -> Generator[None, None, Polar]:
        """Yield between pieces of work. The legs' own speeds are added, unless they are near one of `speeds`."""
        fit, legs, chosen = estimate.fit, estimate.legs, list(speeds)
        for leg in legs:
            if min(abs(leg.speed - speed) for speed in chosen) > 0.5:
                chosen.append(round(leg.speed, 1))
        chosen.sort()
        self._places[""] = sensor or (0.0, 0.0, 0.0)
        root = np.linalg.cholesky(estimate.covariance)
        members = fit.unknowns + _deviates(len(root)) @ root.T
        seas = systems.spectrum(members[:, SYSTEMS].reshape(MEMBERS, -1, systems.SIZE))
        hulls = memory.corrected(members[:, VESSEL])
        logs, moments = np.zeros((2, len(self.channels), MEMBERS, len(chosen), len(HEADINGS)))
        for i, speed in enumerate(chosen):
            yield from self._at_speed(hulls, seas, speed, logs[:, :, i], moments[:, :3, i])
        yield
        m0, m1, m2 = moments[:, :3].swapaxes(0, 1) + 1e-30
        shape = math.tau * np.sqrt(m0 / m2), np.sqrt(np.maximum(1 - m1**2 / (m0 * m2), 1e-3))
        at_legs = np.array([_weights(chosen, leg.speed, leg.heading) for leg in legs])
        scale = _FROUDE_SCALE * math.sqrt(9.81 * hulls.form.length)
        kernel = np.asarray(np.kron(_correlation(np.array(chosen)[:, None] / scale), _HEADING_CORRELATION), float)
        kernel *= max(fit.misfit / _USUAL_MISFIT, 1) ** 2
        rms = [
            _conditioned(each.reshape(MEMBERS, -1), kernel, at_legs, legs, name)
            for name, each in zip(self.channels, logs, strict=True)
        ]
        return Polar(
            np.array(chosen), self.channels, np.array([*np.reshape(rms, (-1, 2, *m0.shape[1:])).swapaxes(0, 1), *shape])
        )

    def _at_speed(
        self, hulls: CorrectedHull, seas: Floats, speed: float, logs: Floats, moments: Floats
    ) -> Generator[None, None, None]:
        """Fill in `logs` [channel, member, heading], and the mean spectral `moments` [channel, moment, heading]."""
        yield
        terms = Terms(hulls, _WAVES[0], _WAVES[1], speed)
        yield
        motions, met = hulls.motions(terms), np.abs(terms.encounter, dtype=seas.dtype)
        powers = np.array([np.ones_like(met), met, met**2]).reshape(3, *seas.shape[1:])
        for i, name in enumerate(self.channels):
            if i % _CHANNELS_A_PIECE == 0:
                yield
            gain = channel_gain(name, motions, met, self._places).reshape(-1, *seas.shape[1:])
            logs[i] = np.log(_by_heading(gain, seas) + 1e-12) / 2
            moments[i] = _by_heading(powers * gain.mean(axis=0), seas.mean(axis=0))


def _by_heading(gains: Floats, seas: Floats) -> Floats:
    """Return Σ gain(ω, θ - heading) sea(ω, θ) as [member, heading]."""
    by_ray = gains.swapaxes(1, 2) @ seas
    return np.asarray(by_ray[:, np.arange(len(DIRECTIONS))[:, None], _TRUE_DIRECTION].sum(axis=1))


def _conditioned(
    logs: Floats, kernel: Floats, at_legs: Floats, legs: Sequence[Leg], name: str
) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of ln RMS, from `logs` [member, cell] and the legs' measurements."""
    mean, structural = logs.mean(axis=0), _STRUCTURAL.get(name, _STRUCTURAL_OTHERS) ** 2
    anomalies, seen = (logs - mean) / math.sqrt(len(logs)), [leg for leg in legs if leg.rms.get(name)]
    weights = at_legs[[leg in seen for leg in legs]]
    coupling = anomalies.T @ (anomalies @ weights.T) + structural * kernel @ weights.T
    ages = np.array([legs[-1].end - leg.end for leg in seen]) / 3600
    noise = np.diag([leg.sampling_variance(name) for leg in seen]) + 2 * systems.DRIFT[0] ** 2 * np.minimum.outer(
        ages, ages
    )
    gain = coupling @ np.linalg.inv(weights @ coupling + noise)
    measured = np.log([leg.rms[name] for leg in seen])
    variance = (anomalies**2).sum(axis=0) + structural * kernel.diagonal() - (gain * coupling).sum(axis=1)
    return mean + gain @ (measured - weights @ mean), np.sqrt(np.maximum(variance, 0) + _UNSTEADINESS**2)


def _correlation(places: Floats) -> Floats:
    return np.asarray(np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / 2))


_HEADING_CORRELATION = _correlation(
    np.column_stack([np.cos(np.radians(HEADINGS)), np.sin(np.radians(HEADINGS))]) / _HEADING_SCALE
)


def heading_weights(heading: float) -> Floats:
    """Return the weights over HEADINGS that interpolate linearly to this one."""
    return np.asarray(np.maximum(1 - np.abs((HEADINGS - heading + 180) % 360 - 180) / HEADINGS[1], 0))


def _weights(speeds: Sequence[float], speed: float, heading: float) -> Floats:
    """Return the weights over the cells [speed, heading], flattened, that interpolate to one course."""
    return np.asarray(
        np.kron([np.interp(speed, speeds, unit) for unit in np.eye(len(speeds))], heading_weights(heading))
    )


@lru_cache(maxsize=2)
def _deviates(size: int) -> Floats:
    """Return the same normal deviates [member, unknown] every time, in opposite pairs, so the diagram is steady."""
    half = np.random.default_rng(0).standard_normal((MEMBERS // 2, size))
    return np.asarray(np.concatenate([half, -half]) / np.sqrt(np.mean(half**2, axis=0)))
