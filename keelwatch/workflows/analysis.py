"""The daemon's engine over samples that are already at hand."""

from collections.abc import Iterable, Iterator

from daemon.config import Config
from daemon.engine import Engine
from daemon.messages import Message
from keelwatch.workflows.arrivals import with_arrivals, with_plans, with_ticks
from models.signals.samples import Sample


class Analysis:
    def __init__(self, config: Config) -> None:
        self.engine = Engine(config)
        self.planned = list(dict.fromkeys(name for entry in config.forecasts.values() for name in entry.planned))
        self._horizon = max((entry.horizon for entry in config.forecasts.values() if entry.planned), default=0)
        self.elapsed = 0.0  # s from the first sample to the event behind the latest message

    def messages(self, samples: Iterable[Sample]) -> Iterator[Message]:
        for event in with_plans(with_ticks(with_arrivals(samples)), self.planned, self._horizon):
            self.elapsed = getattr(event, "arrival", self.elapsed)
            yield from self.engine.handle(event)
