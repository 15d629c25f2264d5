"""What all decoders share: their interface, their refusals, and the check that a value is possible."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, Protocol

from daemon.config.schema import Field
from models.signals.channels import ChannelTable, unit_factor
from models.signals.samples import Plan, Sample

LARGEST_PAYLOAD = 1 << 20

Reason = Literal[
    "too_large", "malformed", "checksum", "bad_time", "bad_value", "impossible", "no_channels", "flagged", "retained"
]


class Rejection(NamedTuple):
    """A payload, or a part of one, that was not used."""

    reason: Reason
    detail: str


Decoded = Sample | Plan | Rejection


class Decoder(Protocol):
    unused: Counter[str]  # well-formed things that mean nothing here, by name

    def decode(self, payload: bytes, source: str, now: float, arrival: float) -> Iterator[Decoded]:
        """Never raises, and never yields a value that is not finite. `now` stamps what has no time of its own."""
        ...


class Reading(NamedTuple):
    channel: str  # or "time"
    name: str  # in the foreign payload or file
    factor: float


def native_unit(channel: str, table: ChannelTable) -> str:
    return "s" if channel == "time" else table[channel].unit


def mapped_readings(fields: Mapping[str, Field], table: ChannelTable) -> list[Reading]:
    """The mapped fields, and every other channel under its own name unless a mapping has taken that name."""
    readings = [
        Reading(name, field.name, field.sign * (unit_factor(field.unit, native_unit(name, table)) if field.unit else 1))
        for name, field in fields.items()
    ]
    taken = {*fields, *(field.name.lower() for field in fields.values())}
    return readings + [Reading(name, name, 1.0) for name in ("time", *table) if name not in taken]


def checked_sample(
    source: str, time: float, values: dict[str, float], arrival: float, table: ChannelTable
) -> Iterator[Sample | Rejection]:
    """The sample without its impossible values, each of which is refused by itself."""
    for name in [name for name, value in values.items() if not abs(value) <= table[name].bound]:
        channel = table[name]
        yield Rejection("impossible", f"{name} {values.pop(name):g} is past ±{channel.bound:g} {channel.unit}")
    if values:
        yield Sample(source, time, values, arrival)


def note_unused(unused: Counter[str], name: str) -> None:
    name = name[:32]
    unused[name if name in unused or len(unused) < 64 else "others"] += 1
