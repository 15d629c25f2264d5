"""All that the engine accepts. Its output is a function of the config and these events, in order."""

from msgspec import Struct

from models.signals.samples import Plan, Sample


class Tick(Struct, frozen=True):
    """The receiver's clock has reached `arrival`. A tick can declare silence, and never changes a forecast."""

    arrival: float


class Acknowledgement(Struct, frozen=True):
    alert: str


class Shed(Struct, frozen=True):
    """The receiver fell behind, and dropped its oldest messages."""

    messages: int


Event = Sample | Plan | Tick | Acknowledgement | Shed
