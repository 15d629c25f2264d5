"""Passes the wave sensors' samples to their predictor, and its forecast to the motion's."""

import math
from collections.abc import Iterator

import numpy as np

from keelwatch.daemon.config.schema import BuiltInAlert
from keelwatch.daemon.engine.stage import Context, EventResult, Stage
from keelwatch.daemon.engine.stages.forecasts import ForecastStep
from keelwatch.daemon.events import Moment
from keelwatch.daemon.messages import Message
from keelwatch.daemon.messages.wave_sensors import WaveSensor, WaveSensors
from keelwatch.models.forecasting.ensemble.fusion import Fusion
from keelwatch.models.signals.samples import Sample
from keelwatch.models.wave_sensors.predictor import SILENT_AFTER, WavePredictor
from keelwatch.models.wave_sensors.record import NAVIGATION, NEAR_ENOUGH
from keelwatch.models.wave_sensors.standing import Standing

_REPORT_EVERY = 2.0  # s
_SPARE = 4.0  # s past the horizon, so that one forecast of the waves serves several steps
_FIGURES, _FIGURES_LAST = ("hs", "tp", "direction"), 3600.0  # s for which a report of them stands
_LEAST_SKILL, _USEFUL_SKILL = 0.1, 0.25  # shares of the error variance that the sensors remove
_REASONS = {
    Standing.HELPING: "is helping",
    Standing.LEARNING: "has not yet shown that it helps",
    Standing.FIGURES_ONLY: "gives the sea state, but not each wave",
    Standing.SILENT: "is silent",
    Standing.UNPLACED: "has no known position within 5 km of the vessel's",
    Standing.FAULTY: "does not read like waves",
    Standing.DOWN_WAVE: "is down-wave, so it sees the waves too late",
    Standing.MISMATCHED: "does not match her motion: check that it is up-wave, and its position and clock",
}


class WaveSensorStage(Stage):
    """Works after a forecast has been published, for the next one. Samples that come meanwhile wait for it."""

    name, reads = "wave_sensors", frozenset({Sample})

    @classmethod
    def is_wanted(cls, context: Context) -> bool:
        return bool(context.config.wave_sensors and context.config.forecast_with_wave_sensors)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        config = context.config
        self._forecast = config.forecast_with_wave_sensors
        offsets = {name: sensor.offset for name, sensor in config.wave_sensors.items()}
        outputs, depth = config.forecasts[self._forecast or ""].outputs, config.water_depth or math.inf
        self._predictor = WavePredictor(offsets, outputs, context.hull, depth)
        self._outputs, self._channels = outputs, config.wave_channels()
        self._heard: dict[str, tuple[float, float]] = {}  # each channel's last stamp, and the vessel's when it came
        self._first = self._reported = self._now = math.nan

    def process(self, result: EventResult) -> Iterator[Message]:
        sample = result.event
        assert isinstance(sample, Sample)
        if values := {name: value for name, value in sample.values.items() if name in self._channels}:
            if abs(sample.time - self._now) <= NEAR_ENOUGH:
                self._predictor.record.add(sample.time, values)
            self._heard |= dict.fromkeys(values, (sample.time, self._now))
        for step in result.of(ForecastStep):
            if step.forecast == self._forecast:
                fusion = self._advance(step)
                if not 0 <= step.stamp - self._reported < _REPORT_EVERY:
                    yield from self._report(step, fusion, result.moment)

    def _advance(self, step: ForecastStep) -> Fusion:
        predictor, spec, series = self._predictor, step.blend.spec, self.context.feeds.series
        if step.blend.fusion is None:
            step.blend.fusion = Fusion(spec.steps, len(spec.outputs), spec.step)
            predictor.restart(step.stamp)
        fusion, self._now = step.blend.fusion, step.stamp
        self._first = self._first if self._first <= self._now else self._now
        aboard = {
            name: series[name].at(min(step.step.time, series[name].latest))
            for name in NAVIGATION
            if series[name].is_live(step.step.time)
        }
        predictor.record.add(
            step.stamp, aboard | dict(zip(self._outputs, (step.outcome - step.shift).tolist(), strict=True))
        )
        leads = spec.step * np.arange(1.0, spec.steps + 2 + math.ceil(_SPARE / spec.step), dtype=float)
        predictor.advance(step.stamp, leads)
        if (forecast := predictor.forecast) is None:
            fusion.withdraw()
        elif forecast.time == step.stamp:
            fusion.offer(forecast.mean, forecast.explained, predictor.prior_weight(leads[: spec.steps])[:, None])
        return fusion

    def _report(self, step: ForecastStep, fusion: Fusion, moment: Moment) -> Iterator[Message]:
        predictor, self._reported = self._predictor, step.stamp
        figures = np.column_stack([predictor.places(), predictor.travel_times()]).round().tolist()
        sensors = {
            name: WaveSensor(standing, self._reason(name, standing), *(None if math.isnan(x) else x for x in row))
            for name, standing, row in zip(predictor.record.names, self._standings(fusion), figures, strict=True)
        }
        useful = np.flatnonzero((fusion.removed > _USEFUL_SKILL).any(axis=1))
        ahead = min(int(useful.max(initial=-1)) + 1, step.spec.steps) * step.spec.step
        is_helped = any(sensor.standing in (Standing.HELPING, Standing.DOWN_WAVE) for sensor in sensors.values())
        direction = round(predictor.fit.spectrum.direction) % 360 if predictor.fit and is_helped else None
        yield Message(self.name, WaveSensors(step.stamp, sensors, direction, round(ahead, 1)))
        if self._now - self._first < SILENT_AFTER:
            return
        board, is_fine = self.context.board, (Standing.HELPING, Standing.LEARNING, Standing.FIGURES_ONLY)
        if useless := [f"{name} {sensor.reason}" for name, sensor in sensors.items() if sensor.standing not in is_fine]:
            text = f"a wave sensor is not being used: {'; '.join(useless)}"
            yield from board.activate(BuiltInAlert.WAVE_SENSOR, moment, "caution", text)
        else:
            yield from board.clear(BuiltInAlert.WAVE_SENSOR, moment, "every wave sensor is in use")

    def _standings(self, fusion: Fusion) -> Iterator[Standing]:
        """A sensor that fits her past motion is not called helping until the forecast is the better for it."""
        for name, standing in zip(self._predictor.record.names, self._predictor.standings(), strict=True):
            if standing == Standing.HELPING and fusion.removed.max() < _LEAST_SKILL:
                yield Standing.LEARNING
                continue
            heard = [
                self._heard[channel][1] for channel in (f"{name}.{each}" for each in _FIGURES) if channel in self._heard
            ]
            has_figures = any(not self._now - time > _FIGURES_LAST for time in heard)
            yield Standing.FIGURES_ONLY if has_figures and f"{name}.elevation" not in self._heard else standing

    def _reason(self, name: str, standing: Standing) -> str:
        stamp, heard = self._heard.get(f"{name}.elevation", (math.nan, math.nan))
        if standing == Standing.SILENT and self._now - heard < SILENT_AFTER and abs(stamp - heard) > SILENT_AFTER / 2:
            return f"is stamped {'ahead of' if stamp > heard else 'far behind'} the motion sensor: check both clocks"
        return _REASONS[standing]
