"""The channel table: every quantity's name, unit, sensor and possible range. docs/conventions.md has the signs."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

# How a channel may change between two samples. A lone outlier in a `smooth` one is a fault; in an
# `impulsive` one it may be a real slam; and a `stepwise` one, such as an order, may jump at any time.
Behaviour = Literal["smooth", "impulsive", "stepwise"]


class Channel(NamedTuple):
    unit: str
    sensor: str = "other"
    bound: float = 1e15  # no real value is larger in size
    behaviour: Behaviour = "smooth"
    wraps_at: float | None = None  # an angle runs from here through 360°

    def wrapped(self, value: float) -> float:
        return value if self.wraps_at is None else (value - self.wraps_at) % 360 + self.wraps_at


ChannelTable = Mapping[str, Channel]

MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
RATES = ("roll_rate", "pitch_rate", "yaw_rate")
ACCELERATIONS = ("accel_x", "accel_y", "accel_z")
WIND = ("wind_speed", "wind_angle")

CHANNELS: ChannelTable = {
    "surge": Channel("m", "imu", 1000),
    "sway": Channel("m", "imu", 1000),
    "heave": Channel("m", "imu", 50),
    "roll": Channel("deg", "imu", 180),
    "pitch": Channel("deg", "imu", 90),
    "yaw": Channel("deg", "imu", 360, wraps_at=-180),
    **dict.fromkeys(RATES, Channel("deg/s", "imu", 2000)),
    **dict.fromkeys(ACCELERATIONS, Channel("m/s²", "accelerometer", 500, "impulsive")),
    "heading": Channel("deg", "navigation", 720, wraps_at=0),
    "speed": Channel("m/s", "navigation", 100),
    "sway_speed": Channel("m/s", "navigation", 100),
    "wind_speed": Channel("m/s", "wind", 150, "impulsive"),
    "wind_angle": Channel("deg", "wind", 720, "impulsive", wraps_at=-180),
    "rudder": Channel("deg", "helm", 360, "stepwise"),
    "shaft_speed": Channel("rpm", "helm", 1e5, "stepwise"),
    **dict.fromkeys(("force_x", "force_y"), Channel("N", "loads", behaviour="impulsive")),
    **dict.fromkeys(("moment_x", "moment_y"), Channel("N·m", "loads", behaviour="impulsive")),
}

INCLINATION = "inclination"
AT_A_POINT: ChannelTable = {
    "heave": Channel("m", bound=500),
    "heave_rate": Channel("m/s", bound=500),
    **dict.fromkeys(ACCELERATIONS, Channel("m/s²", bound=500, behaviour="impulsive")),
}

_DEGREES = 180 / math.pi
_KNOT = 1852 / 3600
_UNITS: Mapping[str, Mapping[str, float]] = {
    "s": {"sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "days": 86_400, "utc": 1},
    "m": {"cm": 0.01, "mm": 0.001, "ft": 0.3048},
    "deg": {"°": 1, "degrees": 1, "rad": _DEGREES},
    "deg/s": {"°/s": 1, "rad/s": _DEGREES, "deg/min": 1 / 60},
    "m/s": {"kn": _KNOT, "kt": _KNOT, "knots": _KNOT, "km/h": 1 / 3.6},
    "m/s²": {"m/s2": 1, "m/s^2": 1, "g": 9.80665},
    "rpm": {"hz": 60, "rad/s": 30 / math.pi},
    "N": {"kn": 1e3},
    "N·m": {"nm": 1, "knm": 1e3, "kn·m": 1e3},
}


def unit_factor(unit: str, native: str) -> float:
    """What a value in `unit` is multiplied by to be in the `native` one."""
    known = {native.lower(): 1.0, **_UNITS.get(native, {})}
    try:
        return known[unit.strip().lower()]
    except KeyError:
        raise ValueError(f"unit {unit!r} is not one of: {', '.join(known)}") from None
