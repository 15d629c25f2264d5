"""The engine: it conditions each sample, and passes each event through the stages."""

import math
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from keelwatch.daemon.conditioning.feeds import Feeds, Update
from keelwatch.daemon.config import Config
from keelwatch.daemon.config.hull import open_hull
from keelwatch.daemon.config.schema import BuiltInAlert
from keelwatch.daemon.decisions.alerts import AlertBoard
from keelwatch.daemon.engine.stage import Context, EventResult, Stage
from keelwatch.daemon.engine.stages import build_stages
from keelwatch.daemon.events import Acknowledgement, Event, Moment, Recalled, Reconfigured, Tick
from keelwatch.daemon.isolation import Isolation
from keelwatch.daemon.messages import Message
from keelwatch.models.arrays import Floats
from keelwatch.models.signals.grid import Grid
from keelwatch.models.signals.history import History
from keelwatch.models.signals.samples import EARLIEST_DATE, Sample

FAULT_HOLD = 60.0  # s without a failure before a stage is taken to be working again
_NO_UPDATE = Update()


class Engine:
    def __init__(
        self,
        config: Config,
        rig: bool = False,
        skip_damaged_models: bool = False,
        timer: Callable[[], float] | None = None,
    ) -> None:
        """On a `rig`, data may come at any speed. A damaged model is an error, unless it is to be skipped.

        The `timer` measures each stage for the metrics, and has no effect on any message.
        """
        self.isolation = Isolation(timer)
        self.feeds, self.board = Feeds(config, self.isolation), AlertBoard()
        history, damaged = History(list(config.channel_table())), list[str]() if skip_damaged_models else None
        self.context = Context(
            config, self.feeds, Grid(), history, self.board, open_hull(config, damaged), rig, damaged
        )
        self._stages = [(stage, self.isolation[stage.name]) for stage in build_stages(self.context)]
        self._wave_channels = set(config.wave_channels())
        self._failed_at: dict[str, float] = {}  # on the receiver's clock
        self._arrival, self._last_tick = -math.inf, Tick(-math.inf)

    @property
    def alert_names(self) -> set[str]:
        return {*self.context.config.limits, *BuiltInAlert}

    def attach(self, stage: Stage) -> None:
        """Run one more stage, after all the others, for a caller that alone needs it."""
        self._stages.append((stage, self.isolation[stage.name]))

    def handle(self, event: Event) -> Iterator[Message]:
        """Yield the event's messages. Work is done as they are drawn, so the caller must draw them all."""
        update = _NO_UPDATE
        match event:
            case Sample():
                self._arrival = event.arrival
                with self.isolation["conditioning"]:
                    if aboard := self._measured_aboard(event):
                        update = self.feeds.accept(aboard)
            case Tick():
                self._arrival, self._last_tick = event.arrival, event
            case Acknowledgement():
                yield from self.board.acknowledge(event.alert)
            case Reconfigured():
                config = self.context.config = event.applied_to(self.context.config)
                moved = self.feeds.configure(config)
                self.context.history.configure(list(self.feeds.by_name), moved)
            case Recalled():
                if event.name not in self.alert_names or event.name in self.board.alerts:
                    return
                yield from self.board.recall(event.name, event.alert)
        moment = self.moment()
        yield from self._run_stages(EventResult(event, moment, update))
        if self.isolation.failed or self._failed_at or (update.channels and self.board.is_active(BuiltInAlert.FAULT)):
            yield from self._report_failures(moment)

    def moment(self) -> Moment:
        now = self.feeds.timeline.now
        stamp = self.feeds.sensor_time(now, self.context.grid.pacer) if math.isfinite(now) else None
        if (tick := self._last_tick).utc is not None:
            return Moment(now, stamp, self._arrival, tick.utc + self._arrival - tick.arrival, tick.is_synchronised)
        return Moment(now, stamp, self._arrival, stamp if stamp is not None and stamp > EARLIEST_DATE else None)

    def state(self) -> dict[str, Floats]:
        return {key: array for stage, _ in self._stages for key, array in stage.state().items()}

    def restore(self, state: Mapping[str, Floats]) -> list[str]:
        """Take up a saved state before the first event, and return the names of the stages that had a part in it."""
        return [stage.name for stage, _ in self._stages if stage.restore(state)]

    def _measured_aboard(self, sample: Sample) -> Sample | None:
        """A wave sensor's samples may come a minute late, so they stay off the time line. Their stage takes them."""
        if not self._wave_channels or self._wave_channels.isdisjoint(sample.values):
            return sample
        values = {name: value for name, value in sample.values.items() if name not in self._wave_channels}
        return replace(sample, values=values) if values else None

    def _run_stages(self, result: EventResult) -> Iterator[Message]:
        kinds: set[type] = {type(result.event)}
        for stage, compartment in self._stages:
            if stage.reads.isdisjoint(kinds):
                continue
            items = []
            for output in compartment.run(stage.process, result):
                items.append(output)
                if type(output) is Message:
                    yield output
                    items.append(output.payload)
            if items:
                kinds.update(map(type, items))
                result = EventResult(result.event, result.moment, result.update, (*result.items, *items))

    def _report_failures(self, moment: Moment) -> Iterator[Message]:
        self._failed_at |= dict.fromkeys(sorted(self.isolation.failed), moment.arrival)
        self.isolation.failed.clear()
        self._failed_at = {name: at for name, at in self._failed_at.items() if not moment.arrival - at > FAULT_HOLD}
        if self._failed_at:
            causes = "; ".join(f"{name} ({self.isolation[name].error})" for name in self._failed_at)
            text = f"a part of Keelwatch has failed, and the rest goes on: {causes}"
            yield from self.board.activate(BuiltInAlert.FAULT, moment, "warning", text)
        else:
            yield from self.board.clear(BuiltInAlert.FAULT, moment, "every part is working")
