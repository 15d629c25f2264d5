"""The present and the recent past: `measured`, `statistics` and `sea_state`."""

import math
from collections.abc import Iterator

import numpy as np

from daemon.conditioning.feeds import Feeds
from daemon.config import Config
from daemon.engine.sea import SeaWatch
from daemon.messages import Message, Statistics
from models.scoring.statistics import summarise
from models.signals.channels import MOTIONS
from models.signals.grid import USUAL_STEP, Grid
from models.signals.ring import Ring
from models.signals.track import Track

WINDOW = 1200.0  # s
REPORT_EVERY = 20.0  # s
_LEAST_SUMMARISED = 20  # rows


class Observer:
    def __init__(self, config: Config, feeds: Feeds) -> None:
        self._table, self._feeds = config.channel_table(), feeds
        self._motions = [feeds.tracks[name] for name in MOTIONS]
        self.grid = Grid()
        self._history = Ring(round(1.5 * WINDOW / USUAL_STEP), len(self._table))
        self._sea = SeaWatch(config, feeds)
        self._next_report = -math.inf

    def advance(self) -> Iterator[Message]:
        tracks = self._feeds.tracks
        now = self._feeds.timeline.now
        moving = any(now - self._feeds.by_name[name].heard <= tracks[name].reach for name in MOTIONS)
        for step in self.grid.advance(self._motions if moving else self._quickest()):
            values = {name: track.at(step.time) for name, track in tracks.items() if track.is_live(step.time)}
            if step.after_gap:
                self._history.append([math.nan] * len(tracks))
            self._history.append([values.get(name, math.nan) for name in tracks])
            self._sea.add(step, self.grid.step)
            stamp = self._feeds.sensor_time(step.time, self.grid.pacer)
            live = {name: round(self._table[name].wrapped(v), 6) for name, v in values.items() if not math.isnan(v)}
            if step.newest is not None or self.grid.pacer.observed(step.time):
                yield Message("measured", {"time": stamp, **live})
            if step.time >= self._next_report:
                self._next_report = step.time + REPORT_EVERY - self.grid.step / 2
                yield Message("sea_state", self._sea.report(stamp))
                if statistics := self._statistics(stamp, live):
                    yield Message("statistics", statistics)

    def _quickest(self) -> list[Track]:
        """With no motion sensor, the quickest live channel sets the time."""
        now, feeds = self._feeds.timeline.now, self._feeds.by_name.values()
        live = [feed.track for feed in feeds if now - feed.heard <= feed.track.reach]
        return sorted(live, key=lambda track: round(track.period, 2))[:1]

    def _statistics(self, stamp: float, live: dict[str, float]) -> Statistics | None:
        step = self.grid.step
        rows = self._history.last(min(len(self._history), round(WINDOW / step)))
        channels = {}
        for column, (name, channel) in enumerate(self._table.items()):
            if name in live and (channel.wraps_at is None or name in MOTIONS):
                values = rows[np.isfinite(rows[:, column]), column]
                if len(values) >= _LEAST_SUMMARISED:
                    figures = summarise(values, step)._asdict()
                    channels[name] = {key: figure and float(f"{figure:.5g}") for key, figure in figures.items()}
        return Statistics(stamp, round(len(rows) * step, 1), channels) if channels else None
