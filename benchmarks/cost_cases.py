"""The configs of benchmarks/cost.py. The estimate's prices were set with all but the last two in view."""

from itertools import cycle, islice
from pathlib import Path

import yaml

from keelwatch.models.signals.channels import AT_A_POINT, MOTIONS
from keelwatch.presets import PRESETS

VESSEL = {"vessel": {"length": 82.8, "beam": 19.2, "draught": 6, "roll_period": 9.5}}
LONG = {"forecasts": {"motion": {"horizon": 150}}}


def points(count):
    return {"points": {f"p{i}": [4 * i - 30, 8, -10] for i in range(count)}}


def channels_from(first, count, point_count):
    names = [*MOTIONS[2:5], *(f"p{i}.{name}" for i in range(point_count) for name in AT_A_POINT)]
    return list(islice(cycle(names), first, first + count))


def limits(count, point_count=0, statistics=("value",)):
    pairs = enumerate(zip(channels_from(0, count, point_count), cycle(statistics)))
    entries = [
        {"channel": name, "above": 1 + i / 100, "statistic": kind, "window": 1200 - i} for i, (name, kind) in pairs
    ]
    return {"limits": {f"l{i}": entry for i, entry in enumerate(entries)}}


def operations(count, size, point_count=0, duration=30):
    """Their limits are often passed, as an operation costs most while it looks for its next window."""
    bounds = [dict.fromkeys(channels_from(i * size, size, point_count), 1 + i / 50) for i in range(count)]
    return {"operations": {f"o{i}": {"limits": each, "duration": duration + i} for i, each in enumerate(bounds)}}


def buoys(count):
    places = {f"b{i}": {"east": -500 - 70 * (i % 3), "north": 40 * i - 20 * count} for i in range(count)}
    return VESSEL | {"wave_sensors": places, "forecasts": {"motion": {"horizon": 60}}}


def forecasts(count, outputs, inputs, horizon):
    """The motions, and more forecasts of declared channels."""
    names = [f"c{i}" for i in range(min(200, (count - 1) * outputs + inputs))]
    entries = {
        f"f{i}": {"outputs": names[i * outputs :][:outputs], "inputs": names[-inputs:], "horizon": horizon}
        for i in range(count - 1)
    }
    declared = {name: {"behaviour": "smooth"} for name in names}
    return {"channels": declared, "forecasts": {"motion": {"horizon": horizon}} | entries}


MIXED = ("value", "value", "significant", "maximum")
CASES = {
    "default": {},
    "150 s horizon": LONG,
    "16 points": points(16),
    "200 limits on values": limits(200),
    "200 limits on statistics": limits(200, statistics=("rms", "significant", "maximum")),
    "32 operations of 1 limit": operations(32, 1),
    "8 operations of 20 limits, 16 points": points(16) | operations(8, 20, 16),
    "the same, 150 s horizon": LONG | points(16) | operations(8, 20, 16),
    "3 forecasts of 12 from 20 inputs": forecasts(3, 12, 20, 20),
    "3 wave sensors": buoys(3),
    "16 wave sensors": buoys(16),
    "helideck preset": yaml.safe_load(PRESETS["helideck"].read_text(encoding="utf-8")),
    "everything on": yaml.safe_load(Path(__file__).with_name("everything.yaml").read_text()),
    "large": VESSEL | forecasts(5, 6, 4, 60) | points(6) | limits(40, 6, MIXED) | operations(10, 4, 6, 120),
    "most memory": VESSEL | forecasts(4, 10, 12, 70) | points(4) | limits(100, 4, MIXED) | operations(16, 6, 4),
    "most load": VESSEL | forecasts(5, 8, 8, 30) | points(16) | limits(200, 16, MIXED) | operations(32, 20, 16),
}
