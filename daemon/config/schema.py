"""The config's sections. docs/configuration.md describes each key."""

from typing import Annotated, Literal

from msgspec import Meta, field

from models.sea_state.protocol import Particulars
from models.signals.channels import ACCELERATIONS, CHANNELS, MOTIONS, RATES, WIND, Behaviour, Channel, ChannelTable
from models.signals.yaml_file import Section

Positive = Annotated[float, Meta(gt=0, le=1e15)]
Metres = Annotated[float, Meta(gt=0, le=1000)]
Offset = Annotated[float, Meta(ge=-500, le=500)]
Port = Annotated[int, Meta(ge=1, le=65535)]


class Vessel(Section, frozen=True):
    name: str = "vessel"
    length: Metres | None = None
    beam: Metres | None = None
    draught: Metres | None = None
    block_coefficient: Annotated[float, Meta(ge=0.2, le=1)] | None = None
    roll_period: Annotated[float, Meta(ge=1, le=120)] | None = None
    transfer_functions: str | None = None  # for training and evaluating the sea state

    @property
    def particulars(self) -> Particulars | None:
        if self.length and self.beam and self.draught:
            return Particulars(self.length, self.beam, self.draught, self.block_coefficient, self.roll_period)
        return None


class SeaStateEntry(Section, frozen=True):
    model: str | None = None


class Tls(Section, frozen=True):
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None


class Mqtt(Section, frozen=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Port = 1883
    username: str | None = None
    password_file: str | None = None
    tls: Tls | bool = False
    keepalive: Annotated[int, Meta(ge=1, le=3600)] = 5


class Http(Section, frozen=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 9477  # 0 takes any free port


class Field(Section, frozen=True):
    """Where a channel, or the time, is found in a foreign payload or file."""

    name: str = field(name="from")
    unit: str | None = None
    sign: Literal[1, -1] = 1


class Input(Section, frozen=True):
    topic: Annotated[str, Meta(min_length=1)]
    format: Literal["json", "nmea"] = "json"
    fields: dict[str, Field] = {}
    at: tuple[Offset, Offset, Offset] | None = None


class DeclaredChannel(Section, frozen=True):
    unit: str = ""
    behaviour: Behaviour = "impulsive"
    wraps: bool = False


class ForecastEntry(Section, frozen=True):
    outputs: Annotated[tuple[str, ...], Meta(min_length=1, max_length=12)] = MOTIONS
    inputs: Annotated[tuple[str, ...], Meta(max_length=20)] | None = None
    planned: Annotated[tuple[str, ...], Meta(max_length=20)] = ()
    static: dict[str, float] = {}
    horizon: Annotated[float, Meta(gt=0, le=600)] = 20
    rate: Annotated[float, Meta(ge=0.05, le=200)] | None = None
    models: Annotated[tuple[str, ...], Meta(min_length=1, max_length=8)] | None = None

    @property
    def other_inputs(self) -> tuple[str, ...]:
        usual = (*RATES, *ACCELERATIONS, *WIND) if self.outputs == MOTIONS else ()
        named = (*(usual if self.inputs is None else self.inputs), *self.planned)
        return tuple(name for name in dict.fromkeys(named) if name not in self.outputs)


class Limit(Section, frozen=True):
    channel: str
    above: Positive
    lookahead: Annotated[float, Meta(ge=0, le=600)] = 10
    probability: Annotated[float, Meta(gt=0, lt=1)] = 0.35


class Config(Section, frozen=True):
    vessel: Vessel = Vessel()
    mqtt: Mqtt = Mqtt()
    http: Http = Http()
    state_dir: str = "/var/lib/keelwatch"
    device: Literal["cpu", "cuda"] = "cpu"
    channels: Annotated[dict[str, DeclaredChannel], Meta(max_length=200)] = {}
    inputs: Annotated[tuple[Input, ...], Meta(min_length=1, max_length=200)] = (Input(topic="sensors/#"),)
    columns: dict[str, Field] = {}
    forecasts: Annotated[dict[str, ForecastEntry], Meta(max_length=16)] = field(
        default_factory=lambda: {"motion": ForecastEntry()}
    )
    sea_state: SeaStateEntry = SeaStateEntry()
    limits: Annotated[dict[str, Limit], Meta(max_length=200)] = {}
    silence: Annotated[float, Meta(ge=0.5, le=600)] = 3

    def channel_table(self) -> ChannelTable:
        declared = {
            name: Channel(entry.unit, behaviour=entry.behaviour, wraps_at=-180 if entry.wraps else None)
            for name, entry in self.channels.items()
        }
        return {**CHANNELS, **declared}
