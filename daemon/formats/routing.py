"""From a raw message to the engine's events, by the input whose topic it came on."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from msgspec import Struct

from daemon.config import Config
from daemon.config.schema import Input
from daemon.events import Event, Notice, Signal
from daemon.formats.decoding import LARGEST_PAYLOAD, Decoded, Decoder, Rejection
from daemon.formats.json_payload import JsonDecoder
from daemon.formats.nmea import NmeaDecoder
from daemon.formats.signalk import SignalKDecoder
from models.signals.channels import ChannelTable

DECODERS: Mapping[str, Callable[[ChannelTable, Input], Decoder]] = {
    "json": lambda table, entry: JsonDecoder(table, entry.fields),
    "nmea": NmeaDecoder,
    "signalk": SignalKDecoder,
    "tss1": NmeaDecoder,  # a multiplexer may mix the two on one wire
}
_ANNOUNCED = ("impossible", "ambiguous", "flagged")


class Received(Struct, frozen=True):
    topic: str
    payload: bytes
    arrival: float  # on the steady clock
    now: float  # Unix time


Record = Received | Signal  # what the daemon takes in, and a capture holds


class Router:
    def __init__(self, config: Config) -> None:
        table = config.channel_table()
        self.decoders = [(entry, DECODERS[entry.format](table, entry)) for entry in config.inputs]
        self.decoder_for = lru_cache(maxsize=1024)(self._find)

    def decode(self, message: Received) -> Iterable[Decoded]:
        if len(message.payload) > LARGEST_PAYLOAD:
            return [Rejection("too_large", f"over {LARGEST_PAYLOAD} bytes")]
        decoder = self.decoder_for(message.topic)
        return decoder.decode(message.payload, message.topic, message.now, message.arrival) if decoder else ()

    def _find(self, topic: str) -> Decoder | None:
        return next((decoder for entry, decoder in self.decoders if re.fullmatch(entry.pattern, topic, re.S)), None)


def as_event(item: Decoded) -> Event | None:
    """Garbage is only counted. A sensor that says what cannot be so, or calls itself invalid, concerns the crew."""
    if not isinstance(item, Rejection):
        return item
    return Notice(item.detail) if item.reason in _ANNOUNCED else None
