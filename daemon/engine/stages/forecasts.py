"""One entry of `forecasts`, stepped along as its samples arrive."""

from collections.abc import Container, Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keelwatch.daemon.conditioning.plans import Plans
from keelwatch.daemon.conditioning.points import quantities_known
from keelwatch.daemon.config import Config
from keelwatch.daemon.config.models import open_models
from keelwatch.daemon.engine.learned import LearnedRows
from keelwatch.daemon.engine.publishing import DerivedBands, forecast_bands, reckoned_track
from keelwatch.daemon.engine.stage import Context, EventResult, Stage
from keelwatch.daemon.engine.stepping import Stepper
from keelwatch.daemon.events import Reconfigured
from keelwatch.daemon.messages import Band, Forecast, Message
from keelwatch.models.arrays import Floats
from keelwatch.models.forecasting.ensemble.blend import Blend, PointForecast
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.reckoning import RECKONED_FROM
from keelwatch.models.forecasting.uncertainty.predictive import Derived, PredictiveEnsemble
from keelwatch.models.signals.channels import INCLINATION, MOTIONS
from keelwatch.models.signals.grid import Step
from keelwatch.models.signals.samples import Plan, Sample

_SPARE_STEPS = 2  # forecast past the horizon, to be read between steps when the newest sample falls there


class ForecastStep(NamedTuple):
    """One step of a forecast, with what was measured at it. The arrays are by output, in the channels' units."""

    forecast: str
    spec: Spec  # as published
    step: Step
    length: float  # s, of the step
    stamp: float
    blend: Blend
    ensemble: PredictiveEnsemble | None  # None if no forecast was published for this step
    prediction: PointForecast  # less `shift`
    shift: Floats  # the sum of the jumps in each channel's zero
    level: Floats
    present: Floats  # interpolated where there is no sample
    outcome: Floats  # NaN where there is no sample


class ForecastStage(Stage):
    """Publishes a forecast at each step, and only then lets its models learn. Later stages read its `ForecastStep`."""

    reads = frozenset({Sample, Plan, Reconfigured})

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(context)
        config, feeds = context.config, context.feeds
        self.name, self._forecast_name = f"forecast/{name}", name
        self._entry, self._table = config.forecasts[name], config.channel_table()
        self._outputs, self._feeds, self._plans = self._entry.outputs, feeds, Plans(feeds)
        self._makers = open_models(name, config, context.damaged_models)
        self._stepper = Stepper(self._entry, self._table, feeds)
        self._grid = self._stepper.grid
        self._learned = LearnedRows(name, config)
        self._saved: Mapping[str, Floats] = {}
        self._built_for: Spec | None = None
        self._blend: Blend | None = None
        self._configure(config)

    def _configure(self, config: Config) -> None:
        self._derives = (config.forecast_channels(self._forecast_name) & self._feeds.by_name.keys()) - {*self._outputs}
        self._derived_bands = DerivedBands()

    def process(self, result: EventResult) -> Iterable[object]:
        if isinstance(result.event, Reconfigured):
            self._configure(self.context.config)
        if self._entry.planned and isinstance(result.event, Plan):
            self._plans.accept(result.event)
        if not result.update.restarted.isdisjoint(self._outputs):
            self._grid.restart()
        return () if result.update.channels.isdisjoint(self._outputs) else self._advance()

    def _advance(self) -> Iterator[object]:
        stepper = self._stepper
        for step in stepper.advance():
            blend = self._blend if self._blend and stepper.spec is self._built_for else self._build()
            if step.after_gap:
                blend.mark_gap()
            plan = self._plans.ahead(self._entry.planned, step.time, self._leads) if self._entry.planned else None
            shifts = np.array(stepper.shifts()) if blend.needs_shifts else None
            prediction = blend.forecast(stepper.row(step.time), plan, shifts)
            ensemble = None
            if step.newest is not None:
                ensemble = yield from self._publish(blend, prediction, step.time, step.newest)
            yield self._learn(blend, step, prediction, ensemble)

    def state(self) -> dict[str, Floats]:
        if self._blend is None:
            return dict(self._saved)
        spec = self._blend.spec
        return self._learned.arrays(self._blend.state(np.array(self._stepper.shifts())), (spec.step, spec.averaged))

    def restore(self, state: Mapping[str, Floats]) -> bool:
        """The saved rows are kept until the first step, and are used if the sensor's rate proves to be the same."""
        self._saved = self._learned.usable(state, list(self._makers))
        return bool(self._saved)

    def _build(self) -> Blend:
        published = self._built_for = self._stepper.spec
        spec = replace(published, steps=published.steps + _SPARE_STEPS)
        models = {name: make(spec) for name, make in self._makers.items()}
        self._blend = Blend(spec, models, np.array(list(self._entry.static.values())))
        self._derived_bands = DerivedBands()
        self._leads = spec.step * np.arange(1.0, spec.steps + 1)
        saved = {name: rows for name in models if (rows := self._learned.rows(self._saved, name, spec)) is not None}
        self._saved = {}
        if saved:
            self._blend.restore(saved)
        return self._blend

    def _offset(self, channel: str, value: float) -> float:
        """What to add to a forecaster's value: the channel's jumps, and the turns that bring an angle into range."""
        return self._table[channel].wrapped(value + self._feeds.series[channel].shift) - value

    def _publish(
        self, blend: Blend, prediction: PointForecast, time: float, newest: float
    ) -> Generator[Message, None, PredictiveEnsemble | None]:
        pacer, step = self._grid.pacer, self._grid.step
        firsts = enumerate(zip(self._outputs, self._stepper.leading, prediction.mean[0].tolist(), strict=True))
        known = {
            name: (i, self._offset(name, first))
            for i, (name, series, first) in firsts
            if first == first and series.is_live(time)
        }
        if not known:
            return None
        derived = self._derived(known, time) if self._derives else None
        ensemble = PredictiveEnsemble(time, step, prediction, blend.uncertainty, known, self._feeds.series, derived)
        channels = self._bands(ensemble, prediction, known, (newest - time) / step)
        stamp = pacer.stamp if abs(pacer.stamp - newest) < 0.02 * step else newest
        forecast = Forecast(self._feeds.sensor_time(stamp, pacer), step, channels, blend.uncertainty.is_proven)
        yield Message(self.name, forecast)
        if "speed" in channels and "yaw_rate" in channels:
            yield self._track(blend, prediction, forecast, newest)
        return ensemble

    def _bands(
        self,
        ensemble: PredictiveEnsemble,
        prediction: PointForecast,
        known: Mapping[str, tuple[int, float]],
        late: float,
    ) -> dict[str, Band]:
        by_output, scales = prediction.half_width.T, prediction.scale.tolist()
        more = self._derived_bands.of(ensemble, prediction.half_width) if ensemble.derived_channels else {}
        widths = {name: by_output[i] for name, (i, _) in known.items()} | more
        sizes = [scales[i] for i, _ in known.values()] + [width.item(-1) + 1e-9 for width in more.values()]
        return forecast_bands(ensemble.means, widths, sizes, late, self._stepper.spec.steps)

    def _derived(self, known: Container[str], time: float) -> Derived:
        """Those that are being measured, and whose motions are all forecast."""
        points, all_series = self._feeds.points, self._feeds.series
        has = [name in known for name in MOTIONS]
        places = {
            name: (point, quantity)
            for point, names in enumerate(points.names)
            for quantity, (name, follows) in enumerate(
                zip(names, quantities_known(points.arms[point], has), strict=True)
            )
            if follows and name not in known and all_series[name].is_live(time)
        }
        has_inclination = INCLINATION in self._derives and INCLINATION not in known and has[3] and has[4]
        return Derived(places, points.arms, [mean.mean for mean in points.means], has_inclination)

    def _track(self, blend: Blend, prediction: PointForecast, forecast: Forecast, time: float) -> Message:
        names = [name for name in RECKONED_FROM if name in forecast.channels]
        outputs = [self._outputs.index(name) for name in names]
        uncertainty, steps = blend.uncertainty, self._stepper.spec.steps
        if (errors := uncertainty.errors(outputs, prediction.scale, steps)) is None:
            errors = np.array([uncertainty.gaussian_errors(output, prediction.scale, steps) for output in outputs])
        now = {name: self._feeds.series[name].at(time) for name in (*names, "heading")}
        return Message(
            f"track/{self._forecast_name}", reckoned_track(forecast, now, dict(zip(names, errors, strict=True)))
        )

    def _learn(
        self, blend: Blend, step: Step, prediction: PointForecast, ensemble: PredictiveEnsemble | None
    ) -> ForecastStep:
        stepper, stamp = self._stepper, self._feeds.sensor_time(step.time, self._grid.pacer)
        present = np.array([series.at(step.time) for series in stepper.leading])
        shift = np.array([series.shift for series in stepper.leading])
        level, outcome = blend.uncertainty.level + shift, np.array(stepper.outcome(step.time))
        blend.learn(outcome - shift, prediction)
        place = self._forecast_name, stepper.spec, step, self._grid.step, stamp
        return ForecastStep(*place, blend, ensemble, prediction, shift, level, present, outcome)
