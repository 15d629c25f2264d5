"""Runs of rows as examples for a model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from keelwatch.models.arrays import Floats, Indices, Singles
from keelwatch.models.errors import InputError
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.scaling import Scaling
from keelwatch.models.ocean.synthetic import log_uniform
from keelwatch.models.signals.channels import MOTIONS, ChannelTable
from keelwatch.models.store.card import Channels, Layout, Quantity

_CHUNK = 4096
_FOLDS = 6
_SHORT_SHARE = 0.1  # of the examples, that begin as a record does, where a short past is allowed


class Run(NamedTuple):
    """One recording, with a row for each step. A gap is a row of NaN."""

    name: str
    rows: Floats  # [N, C]: as a forecaster is shown them
    outcomes: Floats  # [N, O]: the outputs as measured at the end of each step, NaN if they were not
    static: Mapping[str, float] = {}
    fingerprint: str = ""  # of the recording's content, which tells it again under another name

    def part(self, start: int, end: int | None) -> "Run":
        return self._replace(rows=self.rows[start:end], outcomes=self.outcomes[start:end])


def surveyed(runs: Sequence[Run], spec: Spec, table: ChannelTable, absent: tuple[str, ...] = ()) -> Channels:
    """Return each channel's normalisation and range over the training runs."""
    rows = np.concatenate([run.rows for run in runs])
    columns: list[Quantity] = []
    for name, values in zip((*spec.outputs, *spec.inputs), rows.T, strict=True):
        channel = table.get(name)
        if channel and channel.wraps_at is not None and name not in MOTIONS:
            changes = np.concatenate([_changes(run.rows[:, len(columns)], spec.steps) for run in runs])
            columns.append(_quantity(name, channel.unit, changes, floating=True))
        else:
            columns.append(_quantity(name, channel.unit if channel else "", values))
    static = tuple(_quantity(name, "", np.array([run.static[name] for run in runs])) for name in spec.static)
    outputs, inputs = tuple(columns[: len(spec.outputs)]), tuple(columns[len(spec.outputs) :])
    horizon = round(spec.steps * spec.step, 6)
    return Channels(outputs, inputs, spec.planned, static, absent, spec.step, horizon, spec.averaged)


def about_the_newest(channels: Channels) -> Channels:
    """Return the channels with each taken about its newest value, instead of its mean in training."""
    outputs, inputs = (tuple(replace(q, floating=True) for q in part) for part in (channels.outputs, channels.inputs))
    return replace(channels, outputs=outputs, inputs=inputs)


def _changes(values: Floats, steps: int) -> Floats:
    return values[steps:] - values[:-steps]


def _quantity(name: str, unit: str, values: Floats, floating: bool = False) -> Quantity:
    values = values[np.isfinite(values)]
    mean, spread = float(values.mean()), float(values.std())
    scale = spread if spread > 1e-9 * abs(mean) else abs(mean) or 1.0  # a constant has no spread to divide by
    return Quantity(name, unit, mean, scale, float(values.min()), float(values.max()), floating)


class Windows:
    """The sliding windows over some runs that have a whole past and a whole future, as training examples."""

    def __init__(self, runs: Sequence[Run], channels: Channels, layout: Layout, noise: float = 0.0) -> None:
        self.layout, self.scaling, self._noise = layout, Scaling(channels), noise
        self.rows, self.outcomes = (
            np.concatenate([np.pad(part, ((0, 1), (0, 0)), constant_values=np.nan) for part in parts])
            for parts in ([run.rows for run in runs], [run.outcomes for run in runs])
        )
        self._static = np.array([[run.static[value.name] for value in channels.static] for run in runs])
        self._run = np.repeat(range(len(runs)), [len(run.rows) + 1 for run in runs])
        # A step between two samples has no outcome of its own, and its row is then the best there is.
        self.outcomes = np.where(np.isnan(self.outcomes), self.rows[:, : layout.outputs], self.outcomes)
        self.ends = whole_stretches(self.rows, layout.window + layout.steps) - layout.steps

    def __len__(self) -> int:
        return len(self.ends)

    def raw(self, places: Indices) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the past, the plan, the static values and the outcomes, in the channels' own units."""
        ends = self.ends[places, None]
        past, ahead = self.rows[ends + np.arange(1 - self.layout.window, 1)], ends + np.arange(self.layout.steps) + 1
        planned = self.rows[ahead[..., None], self.scaling.planned]
        return past, planned, self._static[self._run[ends[:, 0]]], self.outcomes[ahead]

    def present(self, places: Indices) -> Floats:
        """Return the outputs as measured at the end of each window, which is the forecast of persistence."""
        return self.outcomes[self.ends[places]]

    def take(self, places: Indices, rng: np.random.Generator | None = None) -> tuple[Singles, Singles]:
        past, planned, static, future = self.raw(places)
        if rng and self._noise:
            outputs = past[..., : self.layout.outputs]
            level = self._noise * np.maximum(rng.uniform(-1, 1, (len(past), 1, 1)), 0)  # half are left clean
            level = level * rng.random((len(past), 1, outputs.shape[2])) * self.scaling.scale[: outputs.shape[2]]
            outputs += level * rng.standard_normal(outputs.shape, np.float32)
        if rng and 0 < self.layout.least_window < self.layout.window:
            for window in past[: round(_SHORT_SHARE * len(past))]:
                first = self.layout.window - round(log_uniform(rng, self.layout.least_window, self.layout.window))
                window[:first] = window[first]
        return self.scaling.features(past, planned, static), self.scaling.targets(past, future)

    def chunks(self, most: int | None = None) -> list[Indices]:
        """Return all the places, or `most` of them evenly spread, a few thousand at a time."""
        return _chunked(np.linspace(0, len(self) - 1, min(len(self), most or len(self))).round().astype(np.intp))

    def folds(self, most: int | None = None) -> list[list[Indices]]:
        """Return the chunks in cross-validation folds: of whole runs or, with under three runs, of stretches of
        time.
        """
        places = np.concatenate(self.chunks(most))
        runs = np.unique(self._run[self.ends[places]], return_inverse=True)[1]
        groups = runs % _FOLDS if runs[-1] >= 2 else np.arange(len(places)) * _FOLDS // len(places)
        return [_chunked(places[groups == group]) for group in np.unique(groups)]

    def normalised_rows(self) -> Floats:
        """Return all the rows, normalised about one level, for the models that are fitted to one long record."""
        scaling = self.scaling
        if scaling.floating.any():
            raise InputError(f"this model cannot forecast {scaling.names[scaling.floating.argmax()]}, which wraps")
        return np.asarray((self.rows - scaling.origin(self.rows[None])[0]) / scaling.scale)


def _chunked(places: Indices) -> list[Indices]:
    return np.array_split(places, -(-len(places) // _CHUNK))


def whole_stretches(rows: Floats, length: int) -> Indices:
    """Return the index of the last row of each stretch of `length` rows that has no NaN."""
    place, known = np.arange(len(rows)), np.isfinite(rows).all(axis=1)
    return np.flatnonzero(place - np.maximum.accumulate(np.where(known, -1, place)) >= length)


def downsampled(run: Run, every: int, keep_peaks: bool) -> Run:
    """Keep every nth row. With `keep_peaks`, a crest or trough between two of them gives its value to the nearer.

    That is the peak-preserving downsampling of the paper in `papers.rnn_comparison`. It looks up to half a step ahead,
    so it is for training runs only.
    """
    rows, outputs = run.rows[::every].copy(), run.outcomes.shape[1]
    if keep_peaks:
        slope = np.sign(np.diff(run.rows, axis=0))
        for column, (values, signs) in enumerate(zip(run.rows.T, slope.T, strict=True)):
            peaks = np.flatnonzero((signs[:-1] != 0) & (signs[:-1] * signs[1:] <= 0)) + 1
            peaks = peaks[np.argsort(np.abs(values[peaks] - np.nanmean(values)))]  # of two, the larger is written last
            rows[np.minimum((peaks + every // 2) // every, len(rows) - 1), column] = values[peaks]
    gaps = np.flatnonzero(np.isnan(run.rows).all(axis=1))
    rows[np.minimum(-(-gaps // every), len(rows) - 1)] = np.nan
    return run._replace(rows=rows, outcomes=rows[:, :outputs])
