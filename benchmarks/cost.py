"""The memory and processor load that `check` estimates, beside those measured, up to the largest that it accepts.

Each config runs in a process of its own, through the daemon's service with its logbook, metrics and live view, and
every message is encoded. No transport is used. The forecasts and the history start full, as after 40 minutes at sea.
"""

import argparse
import asyncio
import functools
import math
import pickle
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.cost_cases import CASES
from keelwatch.daemon.config.cost import estimate_cost, refusals, slowness
from keelwatch.daemon.config.loading import config_from
from keelwatch.daemon.engine.learned import LearnedRows
from keelwatch.daemon.events import Tick
from keelwatch.daemon.messages import encode
from keelwatch.daemon.service.service import TICK, Service
from keelwatch.models.signals.grid import USUAL_STEP
from keelwatch.models.signals.history import WINDOW
from keelwatch.models.signals.samples import Sample
from keelwatch.models.signals.windows import input_columns
from keelwatch.reports.page import Table, as_text

PAST = 2400  # s that the forecasts are given as already learned
SETTLING, TIMED = 70, 60  # s; calls begin once a forecast is proven, within SETTLING and 1.5 horizons
WAVES_SETTLING, WAVES_TIMED = 1700, 180  # s; the wave sensors' record cannot be restored, and is refitted every 90 s


def spans(config):
    horizon = max(entry.horizon for entry in config.forecasts.values())
    return (WAVES_SETTLING, WAVES_TIMED) if config.wave_sensors else (SETTLING + 1.5 * horizon, TIMED)


@functools.lru_cache(1)
def simulated(buoys, duration):
    from keelwatch.sim_feed.simulation import Simulation  # here, since the measured process must not load it

    scenario = Simulation.named("buoys-up-wave").scenario
    buoys = {name: replace(scenario.wave_sensors["middle"], east=at.east, north=at.north) for name, at in buoys}
    return list(Simulation(replace(scenario, wave_sensors=buoys), seed=3).samples(duration))


def write_input(config, path):
    """Pickle each channel's past at 2 Hz, and then the samples. Each declared channel is heave, differently delayed."""
    samples = simulated(tuple(config.wave_sensors.items()), PAST + sum(spans(config)))
    series = {}
    for sample in samples:
        for name, value in sample.values.items():
            series.setdefault(name, []).append((sample.time, value))
    series = {name: np.transpose(rows) for name, rows in series.items()}
    times, heave = series["heave"]
    series |= {name: (times, np.roll(heave, 113 * i)) for i, name in enumerate(config.channels, 1)}
    with path.open("wb") as file:
        pickle.dump({name: np.interp(np.arange(0, PAST, USUAL_STEP), *rows) for name, rows in series.items()}, file)
        for sample in (sample for sample in samples if sample.time >= PAST):
            row = np.searchsorted(times, sample.time)
            declared = {name: float(series[name][1][row]) for name in config.channels if "heave" in sample.values}
            pickle.dump(replace(sample, values=sample.values | declared), file)


def fill(engine, config, past):
    """A channel that was not simulated, such as a point's, is given heave's past."""
    table, state = config.channel_table(), {}
    for name, entry in config.forecasts.items():
        step, columns = 1 / entry.rate if entry.rate else USUAL_STEP, input_columns(entry.other_inputs, table)
        rows = np.column_stack([past.get(column, past["heave"]) for column in (*entry.outputs, *columns)])
        state |= LearnedRows(name, config).arrays({"adaptive": rows[:: round(step / USUAL_STEP)]}, (step, True))
    engine.restore(state)
    names = {*past, *config.forecast_channels()} & table.keys() - config.wave_channels().keys()
    for row in range(-round(WINDOW / USUAL_STEP), 0):
        engine.context.history.add({name: past.get(name, past["heave"])[row] for name in names}, USUAL_STEP)


async def measure(config, file):
    """Return the peak resident memory in MB, and the processor seconds for each second of data."""
    newest = {}
    service = Service(config, watcher=lambda message: newest.update({message.topic: encode(message.payload)}))
    fill(service.engine, config, pickle.load(file))
    keeping = asyncio.create_task(service.host.run())
    (settling, timed), began, tick = spans(config), math.nan, PAST
    with suppress(EOFError):
        while True:
            sample: Sample = pickle.load(file)
            if math.isnan(began) and sample.arrival >= PAST + settling:
                idle = [name for name in config.operations if b'"probability":null' in newest[f"operation/{name}"]]
                assert not idle, f"these operations are not being judged: {idle}"
                began = time.process_time()
            await service.handle(sample)
            if sample.arrival >= tick:
                tick += TICK
                await service.handle(Tick(sample.arrival))
                await asyncio.sleep(0)
    cores = (time.process_time() - began) / timed
    failures = {name: part.error for name, part in service.engine.isolation.items() if part.trace}
    assert not failures, failures
    keeping.cancel()
    return peak_megabytes(), cores


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def compared(name):
    config = config_from(CASES[name])
    with tempfile.TemporaryDirectory() as folder:
        write_input(config, path := Path(folder, "input"))
        command = [sys.executable, "-m", "benchmarks.cost", name, "--input", path]
        megabytes, cores = map(float, subprocess.check_output(command).split())
    return row(name, megabytes, cores)


def row(name, megabytes, cores):
    config, slow = config_from(CASES[name]), slowness()
    cost = estimate_cost(config, slow)
    memory = round(megabytes), round(cost.megabytes), cost.megabytes / megabytes
    verdict = "refuses" if any(refusals(config, slow)) else "accepts"
    return [name, *memory, f"{cores:.2%}", f"{cost.cores:.2%}", cost.cores / cores, verdict]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default, all of: {'; '.join(CASES)}")
    parser.add_argument("--input", type=Path, help="measure one case in this process, on this file")
    options = parser.parse_args()
    if options.input:
        config = config_from(CASES[options.cases[0]] | {"mqtt": None, "state_dir": str(options.input.parent)})
        with options.input.open("rb") as file:
            print(*asyncio.run(measure(config, file)))
        return
    header = ["config", "MB", "estimated", "ratio", "of a core", "estimated", "ratio", "`check`"]
    print(as_text([Table("Cost", "", header, [compared(name) for name in options.cases or CASES])]))


if __name__ == "__main__":
    main()
