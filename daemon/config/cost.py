"""What a config will cost to run, so that `check` can refuse one that cannot keep up.

The estimate is linear in the config's parts. docs/results/cost.md compares it with what is measured.
"""

import math
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from keelwatch.daemon.config.bridge import Operation
from keelwatch.daemon.config.schema import Config, ForecastEntry
from keelwatch.models.forecasting.catalogue import is_wave_motion
from keelwatch.models.signals.grid import USUAL_STEP

MOST_MEGABYTES = 400  # systemd stops the service at 537 MB, and the estimate may be a quarter too low
MOST_CORES = 0.5  # the engine has one thread, and needs the rest for fast sensors, bursts and the estimate's error


class Cost(NamedTuple):
    megabytes: float  # resident, at the peak
    cores: float  # the mean share of one core


class _Prices(NamedTuple):
    """A cell is one output at one lead, and a column is one output or input."""

    kept_a_cell: float  # MB
    kept_a_cell_a_column: float  # MB, which every forecast may hold at once while it is refitted
    refit_a_cell: float  # MB, which is freed before the next forecast is refitted
    step: float  # s
    step_a_cell: float  # s


_WAVE_MOTION, _OTHER = _Prices(0.02, 2.5e-4, 0.017, 4e-4, 1.8e-6), _Prices(0.012, 1.2e-3, 0.013, 1.3e-3, 1.3e-6)
_KEPT_A_COLUMN, _STEP_A_COLUMN = 0.3, 8e-5  # MB and s
_DAEMON = Cost(135, 0.0015)  # with no forecast, its broker and black box, and a motion sensor at 10 Hz
_CHANNEL, _KEPT_A_POINT = Cost(0.3, 5e-5), 1.8  # the second in MB
_WAVE_PREDICTOR, _WAVE_SENSOR = Cost(40, 0.01), Cost(9.2, 7e-4)
_STEP_A_POINT, _STEP_A_LIMIT, _STEP_AN_OPERATION = 2.6e-4, 1.1e-4, 1.9e-4  # s
_STEP_A_BOUND, _STEP_A_BOUND_A_LEAD = 2.2e-4, 7e-7  # s, for each of an operation's limits
_KEPT_A_BOUND_A_LEAD = 0.004  # MB, for each channel that any operation limits
_TRIAL_TIME = 2.05e-3  # s that the trial in `slowness` takes on the computer where these prices were measured


def slowness() -> float:
    """Return how many times longer this computer takes than the prices say, by a short trial of small array sums."""
    matrix, times = np.full((64, 64), 1 / 64), []
    for _ in range(5):
        row, began = np.arange(64.0), time.thread_time()
        for _ in range(500):
            row = np.sqrt(matrix @ row**2)
            sum(row.tolist())
        times.append(time.thread_time() - began)
    return min(times) / _TRIAL_TIME


def estimate_parts(config: Config, slowness: float = 1.0) -> dict[str, Cost]:
    """Return the cost of each section of the config, with every channel live and 40 minutes of history.

    Each model that a forecast names is priced as `adaptive` is, and a forecast with no `rate` takes the usual one.
    Faster sensors than 10 Hz are not counted, since the config does not say how fast samples come.
    """
    forecasts = {name: config.forecast_channels(name) for name in config.forecasts}

    def forecasts_of(*channels: str) -> list[ForecastEntry]:
        return [config.forecasts[name] for name, forecast in forecasts.items() if not forecast.isdisjoint(channels)]

    def rate_of(*channels: str) -> float:
        """A limit or an operation is judged at each step of its forecasts, and otherwise at the usual rate."""
        return max(map(_rate, forecasts_of(*channels)), default=1 / USUAL_STEP)

    def leads_of(*channels: str) -> int:
        return sum(_leads(entry) for channel in channels for entry in forecasts_of(channel)[:1])

    def operations_cost(operations: Mapping[str, Operation]) -> Cost:
        bounds = [operation.limits for operation in operations.values()]
        cores = sum(
            rate_of(*each) * (_STEP_AN_OPERATION + _STEP_A_BOUND * len(each) + _STEP_A_BOUND_A_LEAD * leads_of(*each))
            for each in bounds
        )
        return Cost(_KEPT_A_BOUND_A_LEAD * leads_of(*set().union(*bounds)), cores)

    in_force = [config.operations, *(config.operations | each.operations for each in config.sets.values())]
    points, sensors = len(config.points), len(config.wave_sensors)
    parts = {
        "the daemon itself": _DAEMON,
        "forecasts": _forecasts_cost(config),
        "channels": _times(len(config.channels), _CHANNEL),
        "points": Cost(points * _KEPT_A_POINT, points * _STEP_A_POINT * sum(map(_rate, forecasts_of("heave")))),
        "limits": Cost(0, _STEP_A_LIMIT * sum(rate_of(limit.channel) for limit in config.limits.values())),
        "operations": max(map(operations_cost, in_force), key=lambda cost: cost.cores),
        "wave_sensors": _sum(_times(min(sensors, 1), _WAVE_PREDICTOR), _times(sensors, _WAVE_SENSOR)),
    }
    return {name: Cost(cost.megabytes, cost.cores * slowness) for name, cost in parts.items()}


def estimate_cost(config: Config, slowness: float = 1.0) -> Cost:
    """Return the cost of the whole daemon."""
    return _sum(*estimate_parts(config, slowness).values())


def refusals(config: Config, slowness: float) -> Iterator[str]:
    """Yield each reason why the config cannot be relied on to run, with the sections that cost most."""
    parts = estimate_parts(config, slowness)
    whole = _sum(*parts.values())
    if whole.megabytes > MOST_MEGABYTES:
        most = _largest({name: cost.megabytes for name, cost in parts.items()}, "{:.0f} MB")
        yield f"it would need about {whole.megabytes:.0f} MB of memory, and at most {MOST_MEGABYTES} is allowed; {most}"
    if whole.cores > MOST_CORES:
        most = _largest({name: cost.cores for name, cost in parts.items()}, "{:.0%}")
        yield (
            f"it may not keep up, as it would need about {whole.cores:.0%} of one of this computer's cores, "
            f"and at most {MOST_CORES:.0%} is allowed; {most}"
        )


def _largest(parts: dict[str, float], form: str) -> str:
    names = [name for name in sorted(parts, key=parts.__getitem__, reverse=True) if parts[name]][:3]
    listed = ", ".join(f"{name} {form.format(parts[name])}" for name in names)
    return f"the largest parts are {listed}. Remove some, or lower a forecast's horizon or rate"


def _forecasts_cost(config: Config) -> Cost:
    kept = refit = cores = 0.0
    for entry in config.forecasts.values():
        prices = _WAVE_MOTION if is_wave_motion(entry.outputs, entry.other_inputs, entry.planned) else _OTHER
        models, columns = len(entry.models or ()) or 1, len(entry.outputs) + len(entry.other_inputs)
        cells = _leads(entry) * len(entry.outputs)
        kept_a_cell = prices.kept_a_cell + prices.kept_a_cell_a_column * columns
        kept += models * (kept_a_cell * cells + _KEPT_A_COLUMN * columns)
        refit = max(refit, prices.refit_a_cell * cells)
        cores += _rate(entry) * models * (prices.step + prices.step_a_cell * cells + _STEP_A_COLUMN * columns)
    return Cost(kept + refit, cores)


def _rate(entry: ForecastEntry) -> float:
    return entry.rate or 1 / USUAL_STEP


def _leads(entry: ForecastEntry) -> int:
    return math.ceil(entry.horizon * _rate(entry))


def _times(count: int, cost: Cost) -> Cost:
    return Cost(count * cost.megabytes, count * cost.cores)


def _sum(*costs: Cost) -> Cost:
    return Cost(sum(cost.megabytes for cost in costs), sum(cost.cores for cost in costs))
