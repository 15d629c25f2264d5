"""The interface of an engine stage: what it is given once, what it reads for each event, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeVar

from keelwatch.daemon.conditioning.feeds import Feeds, Update
from keelwatch.daemon.config import Config
from keelwatch.daemon.decisions.alerts import AlertBoard
from keelwatch.daemon.events import Event, Moment
from keelwatch.models.arrays import Floats
from keelwatch.models.ocean.hull import Hull
from keelwatch.models.signals.grid import Grid
from keelwatch.models.signals.history import History

Kind = TypeVar("Kind")


@dataclass
class Context:
    """The state that stages share. Any stage may read it, and each part has one writer."""

    config: Config  # written by the engine
    feeds: Feeds  # written by the engine
    grid: Grid  # the steps of `measured`; written by that stage
    history: History  # written by the same
    board: AlertBoard  # each alert is written by one stage
    hull: Hull | None  # as the config gives it, before anything is learned
    rig: bool  # whether data may come at any speed
    damaged_models: list[str] | None  # None if a damaged model is an error


class EventResult(NamedTuple):
    """What the engine has worked out so far from one event."""

    event: Event
    moment: Moment
    update: Update  # empty unless the event is a sample
    items: tuple[object, ...] = ()  # the outputs of earlier stages; and the payload of each message

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [item for item in self.items if type(item) is kind]


class Stage(ABC):
    """One job of the engine. An exception in a stage is contained, and the others go on."""

    name: str  # its label in the metrics and in the `internal_fault` alert
    reads: ClassVar[frozenset[type]]  # it runs only if the event or an earlier output is of one of these types

    def __init__(self, context: Context) -> None:
        self.context = context

    @classmethod
    def is_wanted(cls, context: Context) -> bool:
        """Return whether the config gives this stage anything to do."""
        return True

    @abstractmethod
    def process(self, result: EventResult) -> Iterable[object]:
        """Return the outputs. A `Message` is published; any other object is only for later stages to read."""

    def state(self) -> dict[str, Floats]:
        """Return what should outlast a restart, under keys that no other stage uses."""
        return {}

    def restore(self, state: Mapping[str, Floats]) -> bool:
        """Take up this stage's part of a saved state, and return whether there was one."""
        return False
