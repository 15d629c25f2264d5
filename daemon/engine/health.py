"""Alerts about the inputs themselves: a warning when they stop, and a caution when they misbehave."""

import math
from collections.abc import Iterator

from daemon.conditioning.feeds import Feed, Feeds
from daemon.config import Config
from daemon.config.loading import DEGRADED_ALERT, SILENCE_ALERT
from daemon.decisions.alerts import AlertBoard
from daemon.messages import Message
from models.forecasting.catalogue import built_in
from models.signals.channels import MOTIONS

STARTUP_GRACE = 10.0  # s
CAUTION_HOLD = 60.0  # s
_CAUTION_EVERY = 5.0  # s between changes of its text, so that a run of faults does not chatter


class InputHealth:
    def __init__(self, config: Config, feeds: Feeds, board: AlertBoard) -> None:
        self._silence, self._feeds, self._board = config.silence, feeds, board
        self._needed = {limit.channel for limit in config.limits.values()}
        for entry in config.forecasts.values():
            if entry.models and not built_in().keys() & entry.models:  # a trained model stops with any of its inputs
                self._needed.update(entry.inputs or (), entry.planned)
        self._forecasts = [entry.outputs for entry in config.forecasts.values()]
        outputs = [name for names in self._forecasts for name in names]
        self._watched = list(dict.fromkeys([*MOTIONS, *outputs, *sorted(self._needed)]))
        self._started: float | None = None
        self._caution_until = self._next_caution = -math.inf
        self.silent: list[str] = []

    def check(self, arrival: float, time: float | None) -> Iterator[Message]:
        """A channel is silent by the receiver's clock, or by how far the other sensors have gone on without it."""
        if self._started is None:
            self._started = arrival
        feeds, now = self._feeds.by_name, self._feeds.timeline.now
        heard = [name for name in self._watched if feeds[name].source is not None]
        stopped = [name for name in heard if self._has_stopped(feeds[name], arrival)]
        awaited = self._needed.union(*(names for names in self._forecasts if not set(names) & set(heard)))
        never = [name for name in self._watched if name in awaited and name not in heard]
        self.silent = stopped + (never if arrival - self._started > max(STARTUP_GRACE, self._silence) else [])
        if self.silent:
            text = f"no data for {', '.join(self.silent)}: not forecast, and not checked against limits"
            yield from self._board.activate(SILENCE_ALERT, time, "warning", text)
        elif heard and not never:
            yield from self._board.clear(SILENCE_ALERT, time, "the sensors are being heard")
        if now >= self._caution_until and heard:
            yield from self._board.clear(DEGRADED_ALERT, time, "the inputs are behaving")

    def _has_stopped(self, feed: Feed, arrival: float) -> bool:
        missed_samples = 3.5 * feed.track.period if math.isfinite(feed.track.period) else 0
        return max(arrival - feed.arrival, self._feeds.timeline.now - feed.heard) > max(self._silence, missed_samples)

    def degraded(self, text: str, time: float | None) -> Iterator[Message]:
        now = self._feeds.timeline.now
        self._caution_until = now + CAUTION_HOLD
        if now >= self._next_caution:
            self._next_caution = now + _CAUTION_EVERY
            yield from self._board.activate(DEGRADED_ALERT, time, "caution", text)
