"""Publishes `sea_state`. It cuts the motion into legs for the tracker, and reports the newest fit that it has made."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from keelwatch.daemon.config.models import open_sea_model
from keelwatch.daemon.engine.course import Course, CourseLog, true_wind
from keelwatch.daemon.engine.hull_state import fresh_memory, key_prefix, restore_memory
from keelwatch.daemon.engine.stage import Context, EventResult, Stage
from keelwatch.daemon.engine.stages.measured import ReportDue, Row
from keelwatch.daemon.messages import Message
from keelwatch.daemon.messages.sea import SeaState, sea_state
from keelwatch.models.arrays import Floats
from keelwatch.models.sea_state.cues import Figure, Reading
from keelwatch.models.sea_state.estimator import TOO_CALM
from keelwatch.models.sea_state.legs import RECENT, Leg
from keelwatch.models.sea_state.protocol import SEA_MOTIONS, MotionSpectra, Observation, SeaEstimate
from keelwatch.models.sea_state.spectra import SEGMENT, heave_at, motion_spectra
from keelwatch.models.sea_state.summary import summarise, wave_systems, with_model_error
from keelwatch.models.sea_state.tracker import Estimate, Tracker

LONGEST_LEG = 900.0  # s
HELD_FOR = 600.0  # s for which an estimate stands with no steady motion behind it
_REPORTED_FOR = 2400.0  # s for which a radar's or buoy's figure stands; many send one every half hour
_GROWTH = 1.45  # of a leg's length, after which it is fitted again
_SHORTEST_SEQUEL = 400.0  # s of a leg that only carries on the course of the one before
_SLACK = 45.0  # s by which the start of a steady course is uncertain
_SLOWEST_STEP = 1.3  # s


class KnownSea(NamedTuple):
    """For later stages, at each report."""

    state: SeaState
    estimate: Estimate | None  # None while there is no fit that still holds
    tracker: Tracker | None


class SeaStateStage(Stage):
    name, reads = "sea_state", frozenset({Row, Reading})

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._network, self._feeds = open_sea_model(context.config, context.damaged_models), context.feeds
        memory = fresh_memory(context.config, context.hull)
        self._why_off = (
            "its model is damaged" if memory else "vessel.length, beam and draught are not all in the config"
        )
        self._tracker = Tracker(memory) if memory and self._network else None
        self._prefix = key_prefix(context.config, memory) if memory else ""
        self._log, self._clock, self._stamp = CourseLog(), 0.0, math.nan
        self._heave_source: str | None = None
        self._withheld: set[str] = set()
        self._leg: Leg | None = None  # the newest, as far as it has grown
        self._leg_start = self._fitted_seconds = 0.0
        self._reported: dict[Figure, tuple[Reading, float]] = {}

    def process(self, result: EventResult) -> Iterator[object]:
        self._reported |= {reading.name: (reading, self._clock) for reading in result.of(Reading)}
        for row in result.of(Row) if self._tracker else ():
            self._add(row)
        for due in result.of(ReportDue):
            state, estimate = self._report(due.row)
            yield Message("sea_state", state)
            yield KnownSea(state, estimate, self._tracker)

    def state(self) -> dict[str, Floats]:
        if not self._tracker or not (memory := self._tracker.remembered()).hours:
            return {}
        return {self._prefix + key: array for key, array in memory.state().items()}

    def restore(self, state: Mapping[str, Floats]) -> bool:
        return self._tracker is not None and restore_memory(self._tracker.memory, self._prefix, state)

    def _add(self, row: Row) -> None:
        feeds, gap = self._feeds, abs(row.stamp - self._stamp) if row.step.after_gap else 0.0
        self._clock, self._stamp = self._clock + (gap if gap > row.length else row.length), row.stamp
        withheld = {name for name in (*SEA_MOTIONS, "heading") if feeds.by_name[name].withheld}
        is_spoilt, source = bool(withheld - self._withheld), feeds.by_name["heave"].source
        if is_spoilt:  # a fault begins before it is found
            self._forget(is_learned=False)
        if (
            is_spoilt
            or row.step.after_gap
            or abs(row.length / self._log.step - 1) > 0.1
            or source != self._heave_source
        ):
            self._log = CourseLog()
        self._withheld, self._heave_source = withheld, source
        self._log.add(feeds.series, row.step.time, row.length)

    def _forget(self, is_learned: bool = True) -> None:
        if self._tracker and self._tracker.legs:
            self._tracker.restart(is_learned)
        self._leg, self._leg_start, self._fitted_seconds = None, self._clock, 0.0

    def _report(self, row: Row) -> tuple[SeaState, Estimate | None]:
        if not (self._tracker and self._network):
            return sea_state(row.stamp, SeaEstimate(reason=self._why_off), math.nan), None
        if self._leg and self._clock - self._leg.end > HELD_FOR:
            self._forget()
        reported = {name: each for name, (each, at) in self._reported.items() if self._clock - at < _REPORTED_FOR}
        self._tracker.readings = list(reported.values())
        steady = self._log.steady_for()
        if self._leg and self._leg.has_jumped(self._log.last(steady).motions, self._log.step):
            self._forget()
            self._log.keep_only(steady := RECENT)
            self._leg_start -= RECENT
        course = self._log.last(steady)
        if (spectra := self._spectra(course)) is None:
            is_slow = self._log.step > _SLOWEST_STEP
            why = (
                "the motion sensor is slower than 1 Hz"
                if is_slow
                else f"less than {SEGMENT:.0f} s of motion on a steady course"
            )
            network = SeaEstimate(reason=why)
        else:
            speed = None if math.isnan(course.speed) else course.speed
            network = self._network.estimate(Observation(spectra, speed, self._feeds.heave_place.at is not None))
        if spectra and (network.reason == TOO_CALM or not spectra.present[1:].all() or math.isnan(course.heading)):
            self._forget()
        else:
            self._follow_legs(steady, network)

        heading = row.values.get("heading", math.nan) if spectra is None else course.heading
        is_live = self._leg and math.isfinite(heading) and {"roll", "pitch"} <= row.values.keys()
        estimate = self._tracker.estimate if is_live else None
        if estimate and self._leg and (spectra is None or not math.isnan(course.speed)):
            found, reasons = summarise(estimate, reported, heading), []
            if spectra is None:
                reasons.append(f"held from {self._clock - self._leg.end:.0f} s ago, before the course or speed changed")
            elif not spectra.present[0]:
                reasons.append("no heave is arriving")
            found = found._replace(reason="; ".join(filter(None, [*reasons, found.reason])) or None)
            return sea_state(row.stamp, found, heading, wave_systems(estimate.fit.systems, self._leg.wind)), estimate
        if reported and network.direction is None and math.isfinite(heading):
            found = summarise(None, reported, heading)._replace(reason=f"from the wave sensors alone: {network.reason}")
            return sea_state(row.stamp, found, heading), None
        return sea_state(row.stamp, with_model_error(network), heading), estimate

    def _spectra(self, course: Course) -> MotionSpectra | None:
        if self._log.step > _SLOWEST_STEP:
            return None
        at = self._feeds.heave_place.at
        return motion_spectra(
            course.motions if at is None else heave_at(course.motions, -at[0], -at[1]), self._log.step
        )

    def _follow_legs(self, steady: float, network: SeaEstimate) -> None:
        """Extend the newest leg or begin another, and have it fitted when it has grown enough. Legs do not overlap."""
        assert self._tracker
        last, start = self._leg, self._clock - steady
        is_growing = last is not None and last.start == self._leg_start
        if last and is_growing and (start > last.start + _SLACK or last.end - last.start >= LONGEST_LEG - 15):
            if last.end - last.start > self._fitted_seconds:
                self._tracker.observe(last)
            self._leg_start, is_growing = last.end, False
            self._fitted_seconds = 0.0 if start > last.start + _SLACK else _SHORTEST_SEQUEL / _GROWTH
        if not is_growing and start > self._leg_start + _SLACK:
            self._leg_start, self._fitted_seconds = start, 0.0
        seconds = min(self._clock - self._leg_start, steady)
        course = self._log.last(seconds)
        if (spectra := self._spectra(course)) is None:
            return
        history, speed = self.context.history, max(course.speed, 0) if math.isfinite(course.speed) else 0.0
        rms = {}
        for name in (*SEA_MOTIONS, *self.context.config.limited_channels()):
            values = history.last(name, seconds)
            if np.isfinite(values).mean() > 0.8 and name != "inclination":
                rms[name] = float(np.nanstd(values))
        wind = true_wind(history, seconds, course.heading, speed)
        has_speed = math.isfinite(course.speed)
        self._leg = Leg(self._leg_start, self._clock, course.heading, speed, spectra, network, rms, wind, has_speed)
        if (
            seconds >= min(_GROWTH * self._fitted_seconds, LONGEST_LEG - 35) > self._fitted_seconds
            or not self._fitted_seconds
        ):
            self._fitted_seconds = self._clock - self._leg_start
            self._tracker.observe(self._leg)
