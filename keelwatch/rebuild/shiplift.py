"""The shiplift's forecaster, from synthetic earthquakes alone."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from keelwatch.daemon.config import load_config
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.ocean.synthetic import log_uniform
from keelwatch.models.signals.channels import CHANNELS
from keelwatch.models.store.folder import Stored
from keelwatch.models.training.kinds import Job, defaults_of
from keelwatch.models.training.options import chosen_options
from keelwatch.models.training.session import Session
from keelwatch.models.training.windows import Run, surveyed
from keelwatch.presets import PRESETS
from keelwatch.sim_feed.shiplift.entries import CHAMBERS, Earthquake, Shiplift, Tower
from keelwatch.sim_feed.shiplift.ground import RATE, ground_motion
from keelwatch.sim_feed.shiplift.lift import SENSED, SENSOR_RATE, Lift

HELD_OUT = ("scharnebeck", "krasnoyarsk", "arzviller", "strepy-thieu-variation-deep")
_ENTRY = load_config(PRESETS["shiplift"]).forecasts["capsizing"]
SPEC = Spec(_ENTRY.outputs, _ENTRY.other_inputs, 1 / SENSOR_RATE, SENSOR_RATE, static=tuple(_ENTRY.static))
COLUMNS = [SENSED.index(name) for name in (*SPEC.outputs, *SPEC.inputs)]
_RUNS = 1600
_BEFORE, _AFTER = 16, 6  # s of stillness, which fills a window, and of the water's own motion after the shaking


def rebuild(cache: Path) -> Stored:
    with ProcessPoolExecutor() as pool:
        runs = list(pool.map(synthetic_run, range(_RUNS), chunksize=20))
    options = chosen_options(defaults_of("two-scale"), {"epochs": 36, "plateau": 4, "patience": 12})
    return job("two-scale", runs).fit(options, Session(checkpoints=cache / "shiplift"))


def job(kind: str, runs: Sequence[Run]) -> Job:
    training, validation = runs[len(runs) // 12 :], runs[: len(runs) // 12]
    return Job(kind, SPEC, surveyed(training, SPEC, CHANNELS), training, validation)


def synthetic_run(number: int) -> Run:
    """Each channel is scaled to a standard deviation of 1, so that every run counts alike."""
    rng = np.random.default_rng([number, 15])
    chamber = CHAMBERS[str(rng.choice([name for name in CHAMBERS if name not in HELD_OUT]))]
    most = np.array([chamber.length, chamber.width, chamber.depth])
    ship = chamber.ship if rng.random() < 0.5 else tuple((most * rng.uniform(0.15, 0.98, 3)).tolist())
    chamber = replace(chamber, ship=ship, height=chamber.depth / rng.uniform(0.25, 0.98))
    x, y = (log_uniform(rng, 0.2, 2.5) if rng.random() < 0.9 else log_uniform(rng, 0.06, 0.2) for _ in "xy")
    tower = Tower(periods=(x, y, log_uniform(rng, 0.08, 0.5)), damping=log_uniform(rng, 0.015, 0.2))
    entry = Shiplift(chamber=chamber, empty=rng.random() < 0.25, tower=tower)
    pga, duration, frequency = (log_uniform(rng, *bounds) for bounds in ((0.03, 0.4), (8, 40), (0.6, 6)))
    quake = Earthquake(pga=pga, duration=duration, frequency=frequency)
    ground = np.pad(ground_motion(quake, Path(), rng), ((0, _AFTER * RATE), (0, 0)))
    ground += np.roll(ground, 4, axis=0) * rng.uniform(0, 1)  # some soils pass less of the fastest shaking
    rows = Lift(entry).respond(ground)[:, COLUMNS]
    rows /= np.abs(rows).max(axis=0)
    if rng.random() < 0.4:  # other models weigh the impulsive and the sloshing loads otherwise
        rows[:, :2] += rng.uniform(-0.5, 1.5, 2) * rows[:, 2:4] + rng.uniform(-0.3, 0.5, 2) * rows[:, 4:]
        rows /= np.abs(rows).max(axis=0)
    rows = np.pad(rows, ((_BEFORE * SENSOR_RATE, 0), (0, 0)))
    noise = log_uniform(rng, 0.001, 0.01) if rng.random() < 0.85 else log_uniform(rng, 1e-5, 0.001)
    rows += noise * np.exp(rng.normal(0, 0.3, len(COLUMNS))) * rng.standard_normal(rows.shape)
    rows /= rows.std(axis=0)
    return Run("", rows, rows[:, :2], entry.geometry.ratios())
