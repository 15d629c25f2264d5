"""What `train --set` can change. Each kind of model names those that it uses, with its own defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from keelwatch.models.errors import InputError
from keelwatch.models.signals.yaml_file import not_one_of

LONGEST_WINDOW = 1000  # rows
Settings = Mapping[str, Any]
Screen = Literal["none", "three-sigma", "isolation-forest", "local-outlier", "multi-window"]


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """Every option of every kind of model. docs/training.md describes each."""

    window: Annotated[int, Meta(ge=2, le=LONGEST_WINDOW)] = 2  # rows of the past
    least_window: Annotated[int, Meta(ge=0, le=LONGEST_WINDOW)] = 0  # enough to forecast from; 0 takes them all
    downsample: Annotated[int, Meta(ge=0, le=1000)] = 0  # every nth sample; 0 takes the daemon's own steps
    keep_peaks: bool = False
    relative: bool = False  # every channel is taken about its newest value

    ridge: Annotated[float, Meta(ge=0, le=1e6)] = 0  # 0 takes the best by leaving runs out
    iterated: bool = False
    own_past: bool = True
    order: Annotated[int, Meta(ge=0, le=100)] = 0  # states; 0 takes twice the outputs

    width: Annotated[int, Meta(ge=1, le=1024)] = 64
    depth: Annotated[int, Meta(ge=1, le=20)] = 2
    dropout: Annotated[float, Meta(ge=0, le=0.9)] = 0
    noise: Annotated[float, Meta(ge=0, le=10)] = 0  # the most that is added to the outputs' past, over their spread

    seas: Annotated[int, Meta(ge=20, le=100_000)] = 4000  # simulated for a sea-state model
    normalise: bool = True

    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.01
    batch: Annotated[int, Meta(ge=1, le=65536)] = 64
    screen: Screen = "none"
    epochs: Annotated[int, Meta(ge=1, le=100_000)] = 60
    epoch_size: Annotated[int, Meta(ge=1)] = 8000  # examples drawn, as neighbouring windows differ little
    plateau: Annotated[int, Meta(ge=1)] = 2  # epochs without gain after which the rate is halved
    patience: Annotated[int, Meta(ge=1)] = 8  # and after which training stops


def chosen_options(defaults: Settings, given: Settings) -> Options:
    """Return a kind's defaults with the user's settings applied, or raise InputError for one that it does not use."""
    for name in given.keys() - defaults.keys():
        raise InputError(f"--set: for this kind of model, {not_one_of(name, defaults)}")
    try:
        options = msgspec.convert({**defaults, **given}, Options, strict=False)
        second_order = options.iterated and not defaults.get("iterated") and "window" not in given  # as in the paper
        return msgspec.structs.replace(options, window=2) if second_order else options
    except msgspec.ValidationError as error:
        raise InputError(f"--set: {error}".replace("`$.", "`")) from None


def usual(*names: str, **changed: Any) -> Settings:
    """Return the named options at their general defaults, together with the changed ones."""
    return {name: getattr(Options(), name) for name in names} | changed


SCHEDULE = ("learning_rate", "batch", "epochs", "epoch_size", "plateau", "patience", "screen")
SAMPLING = ("downsample", "keep_peaks")
