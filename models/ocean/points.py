"""The motion of a point aboard, from the hull's. An arm is the point less the sensor's place, in body axes."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.ocean.spectra import GRAVITY


def rise(arm: Sequence[float], roll: float, pitch: float) -> float:
    """Of the point above the sensor, beyond what it is upright."""
    roll, pitch = np.radians([roll, pitch])
    return float(arm[0] * np.sin(pitch) - (arm[1] * np.sin(roll) + arm[2] * np.cos(roll)) * np.cos(pitch) + arm[2])


def point_motion(motions: Floats, arms: Floats, readout: Floats) -> Floats:
    """[point, quantity, ..., place] of heave, heave rate, and specific force along x, y and z. Yaw is taken as small.

    `motions` is [MOTIONS, ..., time], `arms` [point, 3], and `readout` [derivative, time, place].
    """
    x, y, z = arms.T.reshape(3, len(arms), *[1] * (motions.ndim - 1))
    angles, yaw = np.radians(motions[3:5]), np.radians(motions[5])
    (sin_roll, sin_pitch), (cos_roll, cos_pitch) = np.sin(angles), np.cos(angles)
    below = y * sin_roll + z * cos_roll
    up = motions[2] + x * sin_pitch - below * cos_pitch + z
    ahead, across = x * cos_pitch + below * sin_pitch - y * yaw, y * cos_roll - z * sin_roll + x * yaw
    level = np.array([motions[0] + ahead, motions[1] + across, up])
    forward, starboard, upward = level @ readout[2]
    down = -upward - GRAVITY
    sin_roll, sin_pitch, cos_roll, cos_pitch = np.array([sin_roll, sin_pitch, cos_roll, cos_pitch]) @ readout[0]
    keelward = forward * sin_pitch + down * cos_pitch
    quantities = (
        up @ readout[0],
        up @ readout[1],
        forward * cos_pitch - down * sin_pitch,
        starboard * cos_roll + keelward * sin_roll,
        keelward * cos_roll - starboard * sin_roll,
    )
    return np.array(quantities).swapaxes(0, 1)


def inclination(roll: Floats, pitch: Floats) -> Floats:
    return np.asarray(np.degrees(np.arccos(np.cos(np.radians(roll)) * np.cos(np.radians(pitch)))))
