"""The model card: what a model folder says of itself. docs/training.md describes it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

FORMAT = 1
Job = Literal["forecast", "sea-state", "spectrum"]


class Layout(Struct, frozen=True):
    """The sizes of a model, which maps one flat row (the past, the plan and the static values) to [steps, outputs]."""

    window: int
    columns: int
    steps: int
    outputs: int
    planned: int = 0
    static: int = 0
    least_window: Annotated[int, Meta(ge=0)] = 0  # rows that are enough after a start or a gap; 0 needs them all

    @property
    def past(self) -> int:
        return self.window * self.columns

    @property
    def features(self) -> int:
        return self.past + self.steps * self.planned + self.static


class Quantity(Struct, frozen=True):
    """One column or static value, as it was in training. A model is shown (value - mean) / scale."""

    name: str
    unit: str
    mean: float
    scale: float
    lowest: float
    highest: float
    floating: bool = False  # has no usual value, as a heading has none, and is taken about its newest one


class Channels(Struct, frozen=True):
    """What a forecast model reads and gives, and at what step."""

    outputs: tuple[Quantity, ...]
    inputs: tuple[Quantity, ...]
    planned: tuple[str, ...]  # among the inputs
    static: tuple[Quantity, ...]
    absent: tuple[str, ...]  # outputs that the forecast named and no recording had
    step: float  # s
    horizon: float  # s
    averaged: bool  # each row is the mean over its step


class Card(Struct, frozen=True, kw_only=True):
    """The content of card.json."""

    format: int = FORMAT
    job: Job
    kind: str
    layout: Layout
    options: dict[str, Any]
    channels: Channels | None = None
    vessel: dict[str, float | None] | None = None  # the one hull that a sea-state model is for
    training: dict[str, Any] = {}
    scores: dict[str, Any] = {}
    sha256: dict[str, str] = {}  # of each other file, and of this one's sizes and normalisation
