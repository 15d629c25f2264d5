"""The step loop."""

import math
from collections.abc import Iterator, Mapping

from daemon.conditioning.feeds import Feeds
from daemon.conditioning.plans import Plans
from daemon.config import Config
from daemon.decisions.alerts import AlertBoard
from daemon.decisions.limits import LimitWatch
from daemon.decisions.models import ModelWatch
from daemon.engine.forecasting import ForecastRun
from daemon.engine.health import InputHealth
from daemon.engine.observing import Observer
from daemon.events import Acknowledgement, Event, Shed, Tick
from daemon.messages import Message
from models.arrays import Floats
from models.signals.samples import Plan, Sample

_HEALTH_EVERY = 0.5  # s on the time line


class Engine:
    def __init__(self, config: Config) -> None:
        table = config.channel_table()
        self.feeds = Feeds(table)
        self.board = AlertBoard()
        self._plans = Plans(self.feeds)
        self._runs = [ForecastRun(name, config, self.feeds, self._plans) for name in config.forecasts]
        self._models = ModelWatch(self.board)
        self._observer = Observer(config, self.feeds)
        self._health = InputHealth(config, self.feeds, self.board)
        self._watches = [
            LimitWatch(name, limit, table[limit.channel].unit, self.board) for name, limit in config.limits.items()
        ]
        self._next_health = -math.inf

    def handle(self, event: Event) -> Iterator[Message]:
        """Work is done as the messages are drawn, so a forecast can be sent before any scoring. Draw them all."""
        match event:
            case Sample():
                return self._sample(event)
            case Plan():
                self._plans.accept(event)
                return iter(())
            case Tick():
                return self._tick(event)
            case Acknowledgement():
                return self.board.acknowledge(event.alert)
            case Shed():
                return self._health.degraded("the daemon fell behind, and dropped its oldest messages", self._time())

    def state(self) -> dict[str, Floats]:
        return {key: array for run in self._runs for key, array in run.state().items()}

    def restore(self, state: Mapping[str, Floats]) -> list[str]:
        """Before the first event. Gives the forecasts whose state it was."""
        return [run.name for run in self._runs if run.restore(state)]

    def _sample(self, sample: Sample) -> Iterator[Message]:
        feeds = self.feeds
        updated = set(feeds.accept(sample))
        if not updated:
            return
        if feeds.restarted:
            self._restart_grids()
        for run in self._runs:
            run.outlook = None
            if not updated.isdisjoint(run.outputs):
                yield from run.advance()
        for watch in self._watches:
            if self._judge(watch, updated):
                yield from watch.announce(self._time())
        yield from self._observer.advance()
        for notice in feeds.notices:
            yield from self._health.degraded(notice, self._time())
        if feeds.timeline.now >= self._next_health or not updated.isdisjoint(self._health.silent):
            self._next_health = feeds.timeline.now + _HEALTH_EVERY
            yield from self._health.check(sample.arrival, self._time())
            if blends := {run.name: run.blend for run in self._runs if run.blend}:
                yield from self._models.check(blends, feeds.timeline.now, self._time())

    def _restart_grids(self) -> None:
        restarted = [self.feeds.tracks[name] for name in self.feeds.restarted]
        for run in self._runs:
            if not self.feeds.restarted.isdisjoint(run.outputs):
                run.grid.restart()
        if self._observer.grid.pacer in restarted:
            self._observer.grid.restart()

    def _judge(self, watch: LimitWatch, updated: set[str]) -> bool:
        """Show a limit what is new, and say whether it has something to announce."""
        channel, lookahead = watch.limit.channel, watch.limit.lookahead
        feed, changed = self.feeds.by_name[channel], False
        if channel in updated and not math.isnan(feed.extreme):
            changed = watch.measured(self.feeds.timeline.now, feed.extreme, feed.track.period)
        run = next((run for run in self._runs if channel in run.outputs), None)
        if run and lookahead and (futures := run.futures(channel, lookahead)) is not None:
            changed = watch.forecast(futures, run.grid.step)
        return changed

    def _tick(self, tick: Tick) -> Iterator[Message]:
        yield from self._health.check(tick.arrival, self._time())
        for watch in self._watches:
            feed = self.feeds.by_name[watch.limit.channel]
            # A sensor's last word is believed: no later sample will show it to have been a spike.
            if watch.limit.channel in self._health.silent and feed.guard.suspect:
                size = feed.size(feed.guard.suspect[1])
                if size > watch.limit.above and watch.measured(self.feeds.timeline.now, size, 0.0):
                    yield from watch.announce(self._time())

    def _time(self) -> float | None:
        """The present on the motion sensor's own clock."""
        now = self.feeds.timeline.now
        return self.feeds.sensor_time(now, self._observer.grid.pacer) if math.isfinite(now) else None
