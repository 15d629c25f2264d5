"""Corrections to a hull's RAOs of heave, roll and pitch, in few enough parameters to learn from her own motion.

Each motion is an excitation over an oscillator's impedance:

    RAO = exp(g) (N + Σ cᵢ Bᵢ) / (1 - exp(2p) X + i exp(p + d + e Fn) Y)

With every parameter zero this is the uncorrected RAO, which fixes N. The logarithms p and d change the natural period
and the share of critical damping, e the damping's growth with the Froude number, and g the gain. The complex cᵢ
redistribute the wave's force along the length: a Legendre polynomial of order n there gives the spherical Bessel
function jₙ(kL cos(direction) / 2) in Bᵢ. Roll's Bᵢ grow as the period squared, since a tender ship is heeled further
by the same moment. docs/sea-state.md lists them.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from keelwatch.models.arrays import Complexes, Floats
from keelwatch.models.ocean.encounter import encounter_frequency
from keelwatch.models.ocean.hull import ClosedFormHull, Hull
from keelwatch.models.ocean.spectra import GRAVITY

HEAVE, ROLL, PITCH = range(3)
PERIOD, DAMPING, LIFT, GAIN = range(4)
_TERMS = 10
_REAL, _IMAGINARY = slice(4, 4 + _TERMS), slice(4 + _TERMS, None)
SHAPE = (3, 4 + 2 * _TERMS)  # of the parameters: by motion, then p, d, e, g and the parts of each cᵢ
_EFFECTIVE_LENGTH = 0.9  # of the length, as the ends are fine
_GROWS_WITH_PERIOD = np.array([0.0, 2, 0], np.float32)[:, None]


@dataclass(frozen=True)
class CorrectedHull:
    """A hull whose heave, roll and pitch are corrected. Surge, sway and yaw are the `base`'s own."""

    base: Hull
    form: ClosedFormHull  # her dimensions, with the roll period and damping that the base has
    parameters: Floats  # [..., motion, parameter]; leading axes make an ensemble of hulls
    offset: Floats = field(default_factory=lambda: np.zeros(2))  # [..., (x, y)] m from its stated place to the sensor
    hours: float = 0.0  # of her own motion behind the parameters

    @classmethod
    def of(cls, base: Hull, form: ClosedFormHull) -> "CorrectedHull":
        """Return `base` with no correction. A table's roll resonance is read from its response to beam seas at rest."""
        if not isinstance(base, ClosedFormHull):
            frequency = np.geomspace(0.15, 3, 400)
            roll = np.abs(base.rao(frequency, np.full_like(frequency, 90), 0.0)[:, 3])
            resonant = frequency[roll >= roll.max() / math.sqrt(2)]
            damping = float(np.clip((resonant[-1] - resonant[0]) / (resonant[-1] + resonant[0]), 0.02, 0.5))
            form = replace(form, roll_period=math.tau / float(frequency[roll.argmax()]), roll_damping=damping)
        return cls(base, form, np.zeros(SHAPE))

    @cached_property
    def roll_period(self) -> float:
        return math.tau / self.form.roll_frequency * math.exp(self.parameters[ROLL, PERIOD])

    @cached_property
    def roll_damping(self) -> float:
        """The share of critical damping, at rest."""
        return self.form.roll_damping * math.exp(self.parameters[ROLL, DAMPING])

    def rao(self, frequency: Floats, direction: Floats, speed: float) -> Complexes:
        frequency, direction = np.broadcast_arrays(frequency, direction)
        motions = self.motions(Terms(self, frequency.ravel(), direction.ravel(), speed))
        return np.stack(motions, axis=-1).reshape(*frequency.shape, 6)

    def motions(self, terms: "Terms") -> list[Complexes]:
        """Return the six motions' RAOs [..., wave]. Heave is that which her sensor reports for midships."""
        heave, roll, pitch = np.moveaxis(terms.rao(self.parameters), -2, 0)
        x, y = np.moveaxis(np.radians(self.offset, dtype=np.float32), -1, 0)[..., None]
        surge, sway, *_, yaw = terms.uncorrected
        return [surge, sway, heave + x * pitch - y * roll, roll, pitch, yaw]


class Terms:
    """N, Bᵢ, X and Y for a set of waves at one speed, in single precision. They do not depend on the parameters."""

    def __init__(self, hull: CorrectedHull, frequency: Floats, direction: Floats, speed: float) -> None:
        form, k, angle = hull.form, frequency**2 / GRAVITY, np.radians(direction)
        self.encounter = encounter_frequency(frequency, direction, speed)
        self.uncorrected = hull.base.rao(frequency, direction, speed).T.astype(np.complex64)  # [six motions, wave]
        self._froude = speed / math.sqrt(GRAVITY * form.length)
        ratio, tuning = self.encounter / frequency, self.encounter / form.roll_frequency
        depth, added, damping = form.section(k, ratio)
        inertia = (depth + added) * ratio**2
        self._x = np.array([inertia, tuning**2, inertia], np.float32)
        self._y = np.array([damping * ratio, 2 * form.roll_damping * tuning, damping * ratio], np.float32)
        self._n = (self.uncorrected[2:5] * (1 - self._x + 1j * self._y)).astype(np.complex64)

        half_phase, width = _EFFECTIVE_LENGTH * k * form.length * np.cos(angle) / 2, k * form.beam
        j0, j1, j2, j3 = _spherical_bessel(half_phase)
        ends = half_phase * j1 / 3  # of a force that is moved to the bow and stern
        short, shorter = width / (1 + width), width**2 / (4 + width**2)  # 0 in long waves, where the base is exact
        lift = 4 * self._froude * np.sqrt(short)
        shapes = np.array(
            [j0 * short, j0 * shorter, j1, j1 * shorter, j2, j3, ends, ends * shorter, j0 * lift, j1 * lift]
        )
        tenderness = 0.3 * GRAVITY / (form.roll_frequency**2 * form.beam)  # about 0.05 beam / GM
        slope = np.degrees(k) * np.sin(angle) / np.hypot(1, width * np.sin(angle) / 2) / np.hypot(1, depth)
        scales = np.array([np.exp(-depth), tenderness * slope, np.exp(-depth) * math.degrees(6 / form.length)])
        self._b = (scales[:, None] * shapes).astype(np.float32)

    def rao(self, parameters: Floats) -> Complexes:
        """Return [..., motion, wave]."""
        gain, extra, inertia, damping = self._parts(parameters)
        impedance = np.empty_like(extra)  # in place, as an ensemble's arrays would set the daemon's peak memory
        np.subtract(1, inertia, out=impedance.real)
        impedance.imag = damping
        extra += self._n
        extra /= impedance
        extra *= gain
        return extra

    def derivatives(self, parameters: Floats) -> tuple[Complexes, Complexes]:
        """Return the RAOs [motion, wave], and their derivatives [motion, parameter, wave] by p, d, e, g and each cᵢ."""
        gain, extra, inertia, damping = self._parts(parameters)
        admittance = 1 / (1 - inertia + 1j * damping)
        rao = gain * (self._n + extra) * admittance
        by_damping = -1j * damping * rao * admittance
        by_period = (2 * inertia * rao + _GROWS_WITH_PERIOD * gain * extra) * admittance + by_damping
        growth = np.exp(_GROWS_WITH_PERIOD * parameters[:, PERIOD, None].astype(np.float32))
        logarithmic = np.stack([by_period, by_damping, self._froude * by_damping, rao], axis=1)
        return rao, np.concatenate([logarithmic, (gain * growth * admittance)[:, None] * self._b], axis=1)

    def _parts(self, parameters: Floats) -> tuple[Floats, Complexes, Floats, Floats]:
        single = parameters.astype("f4")
        period, damping, lift, gain = (single[..., i, None] for i in (PERIOD, DAMPING, LIFT, GAIN))
        parts = np.stack([single[..., _REAL], single[..., _IMAGINARY]], axis=-1)
        parts *= np.exp(_GROWS_WITH_PERIOD * period)[..., None]
        extra = (self._b.swapaxes(1, 2) @ parts).view(np.complex64)[..., 0]
        damped = np.exp(period + damping + self._froude * lift) * self._y
        return np.exp(gain), extra, np.exp(2 * period) * self._x, damped


def by_every_parameter(derivatives: Complexes, axis: int) -> Complexes:
    """Extend `Terms.derivatives`, or anything linear in them, to the imaginary parts of the cᵢ, as in SHAPE."""
    return np.concatenate([derivatives, 1j * derivatives.take(range(4, 4 + _TERMS), axis)], axis)


def _spherical_bessel(x: Floats) -> list[Floats]:
    """Return j₀ to j₃ by upward recurrence, which in double precision holds down to an argument of 0.01."""
    x = np.copysign(np.maximum(np.abs(x), 0.01), x)
    j = [np.sin(x) / x, (np.sin(x) / x - np.cos(x)) / x]
    for n in (1, 2):
        j.append((2 * n + 1) / x * j[n] - j[n - 1])
    return j
