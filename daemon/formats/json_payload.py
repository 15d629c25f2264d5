"""A JSON object of channels, or a list of them, under native or mapped names."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec

from daemon.config.schema import Field
from daemon.formats.decoding import Decoded, Reading, Rejection, checked_sample, mapped_readings, note_unused
from models.signals.channels import ChannelTable
from models.signals.samples import MOST_PLANNED, Plan, parse_time

_Step = Annotated[float, msgspec.Meta(gt=0, le=600)]
_Orders = Annotated[list[float], msgspec.Meta(min_length=1, max_length=MOST_PLANNED)]


class JsonDecoder:
    def __init__(self, table: ChannelTable, fields: Mapping[str, Field]) -> None:
        self._table = table
        self._readings: dict[str, list[Reading]] = {}
        for reading in mapped_readings(fields, table):
            self._readings.setdefault(reading.name.lower(), []).append(reading)
        self._nested = any("." in name for name in self._readings)
        self.unused: Counter[str] = Counter()

    def decode(self, payload: bytes, source: str, now: float, arrival: float) -> Iterator[Decoded]:
        try:
            document = msgspec.json.decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            yield Rejection("malformed", f"not JSON: {error}")
            return
        for entry in document if isinstance(document, list) else [document]:
            if isinstance(entry, dict):
                yield from self._sample(_flattened(entry) if self._nested else entry, source, now, arrival)
            else:
                yield Rejection("malformed", f"expected an object of channels, got {type(entry).__name__}")

    def _sample(self, entry: dict[str, Any], source: str, time: float, arrival: float) -> Iterator[Decoded]:
        values: dict[str, float] = {}
        named, plan = False, None
        for key, value in entry.items():
            readings = self._readings.get(key.lower(), ())
            if key == "plan" and not readings:
                named, plan = True, value
            elif key == "source" and not readings:
                source = f"{source}/{value!s:.64}" if isinstance(value, str | int) else source
            elif not readings:
                note_unused(self.unused, key)
            for channel, _, factor in readings:
                named = named or channel != "time"
                try:
                    if value is None:
                        continue
                    if channel == "time":
                        time = parse_time(value, factor)
                    else:
                        values[channel] = (value if type(value) is float else _number(value)) * factor
                except (ValueError, OverflowError) as error:
                    if channel == "time":
                        yield Rejection("bad_time", str(error))
                        return
                    yield Rejection("bad_value", f"{key} is not a number")
        if not named:
            yield Rejection("no_channels", f"no known channel among {list(entry)[:8]!s:.200}")
        yield from checked_sample(source, time, values, arrival, self._table)
        if plan is not None:
            yield self._plan(plan, time)

    def _plan(self, plan: object, time: float) -> Plan | Rejection:
        try:
            orders = msgspec.convert(plan, dict[str, _Step | _Orders])
        except msgspec.ValidationError as error:
            return Rejection("malformed", f"plan: {error}")
        step, values = orders.pop("step", None), {}
        for key, series in orders.items():
            for channel, _, factor in self._readings.get(key.lower(), ()):
                if channel != "time" and isinstance(series, list):
                    values[channel] = [order * factor for order in series]
        if not isinstance(step, float) or len(lengths := {len(series) for series in values.values()}) != 1:
            return Rejection("malformed", "plan: needs a step in seconds, and lists of one length under known channels")
        if impossible := [name for name in values if max(map(abs, values[name])) > self._table[name].bound]:
            return Rejection("impossible", f"plan: an order for {impossible[0]} is past its range")
        return Plan(time, [step * lead for lead in range(1, lengths.pop() + 1)], values)


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError
    return float(value)


def _flattened(entry: dict[str, Any], depth: int = 8) -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    flat: dict[str, Any] = {}
    for key, value in entry.items():
        if isinstance(value, dict) and depth and key != "plan":
            flat |= {f"{key}.{inner}": leaf for inner, leaf in _flattened(value, depth - 1).items()}
        else:
            flat[key] = value
    return flat
