"""The default forecaster of wave motion: several linear predictors that learn aboard, mixed by their live skill."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from keelwatch.models.arrays import Flags, Floats, Indices
from keelwatch.models.forecasting.ensemble.cusum import Cusum
from keelwatch.models.forecasting.ensemble.members import Member
from keelwatch.models.forecasting.ensemble.mixture import Mixture
from keelwatch.models.forecasting.ensemble.parameters import AdaptiveParameters
from keelwatch.models.forecasting.ensemble.stacking import Stack
from keelwatch.models.forecasting.linear.autoregression import CALL, Record, Work, finished
from keelwatch.models.forecasting.linear.yule_walker import TRAINED_STEPS
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.uncertainty.level import Level
from keelwatch.models.signals.channels import MOTIONS
from keelwatch.models.signals.ring import Ring
from keelwatch.models.store.runtime import Function

_LATEST_FIRST_FIT = 60  # rows
_ROWS_TO_SHOW_LIVE = 6  # after a restart; a member reads only channels whose newest few rows are known
_COLUMNS_AT_ONCE = 6  # that are weighed together; all of them at once would set the daemon's peak memory
_QUICK_SPAN = 12.0  # s: an AR or VAR with a longer span gains less from each refit, and waits longer in proportion
_LEAST_MEMORY = 150.0  # s that a member's memory counts for in the time between its refits


class AdaptiveLinear:
    """Keeps the recent rows, refits one member at a time to them, and forgets the older ones when the sea changes.

    It is near the best possible for a Gaussian process whose spectrum changes over minutes or more slowly.
    """

    def __init__(self, spec: Spec, network: Function, parameters: AdaptiveParameters) -> None:
        self._parameters, outputs = parameters, len(spec.outputs)
        in_waves = set(spec.outputs) <= set(MOTIONS) and TRAINED_STEPS[0] <= spec.step <= TRAINED_STEPS[1]
        chosen = parameters.wave_members if in_waves else parameters.general_members
        self._members = [Member(member, spec, network) for member in chosen]
        self._cusum = Cusum(spec.steps, outputs, spec.step, parameters.cusum) if in_waves else None
        lags = [member.lags for member in self._members]
        self.spec = replace(spec, window=max(lags), least_window=min(lags))
        self._step = float(np.clip(spec.step, *parameters.counted_step))
        self._history = Ring(self._rows_in(parameters.history), 2, spec.columns)  # each row, and the level then
        self._first_row = 0  # the oldest that is still used
        self._levels = [Level(self._step, parameters.level) for _ in range(spec.columns)]
        self._level = np.zeros(spec.columns)
        prior = np.array([member.prior_weight for member in chosen])
        self._stack = Stack(spec.steps, outputs, spec.step, prior, parameters.stack)
        self._mixture = Mixture(self._members, spec, self._stack)
        self._refit: Iterator[float] = iter(())
        self._next_refit = [round(min(parameters.first_fit / spec.step, _LATEST_FIRST_FIT))] * len(chosen)
        self._work_allowed = 0.0  # multiplications
        self._unscored: list[tuple[Floats, Floats, Floats]] = []  # each step's window, level and outcome

    def predict(
        self, past: Floats, valid: Flags, planned: Floats | None = None, static: Floats | None = None
    ) -> Floats:
        return self._mixture.forecast(past, valid)

    def learn(self, past: Floats, valid: Flags, outcome: Floats, planned: Floats | None = None) -> None:
        was_live, is_live = map(any, valid[-2:, : len(outcome)].tolist())
        if not was_live:
            self._review()
            self._stack.mark_gap()
        self._unscored.append((np.where(valid, past, np.nan), self._level, outcome.copy()))
        if len(self._unscored) * self._step >= self._parameters.review_every:
            self._review()
        if is_live:
            if not was_live:
                self._remember(np.full(self.spec.columns, np.nan))  # a gap of any length is kept as one row
            self._remember(np.where(valid[-1], past[-1], np.nan))
        self._work()
        self._mixture.prepare(past, valid, self._level)

    def state(self) -> Floats:
        return self._history.last(min(len(self._history), self._history.count - self._first_row))[:, 0].copy()

    def restore(self, rows: Floats) -> None:
        """The ARs are fitted at once. The other members need to know which channels are live, and so follow."""
        for row in (*rows, np.full(self.spec.columns, np.nan)):
            self._remember(row)
        for index in range(len(self._members)):
            finished(self._fit(index))
        self._next_refit = [self._history.count + _ROWS_TO_SHOW_LIVE] * len(self._members)
        nothing = np.full((self.spec.window, self.spec.columns), np.nan)
        self._mixture.prepare(nothing, nothing == nothing, self._level)

    def _rows_in(self, seconds: float) -> int:
        return round(seconds / self._step)

    def _review(self) -> None:
        """Score the members on the steps since the last review, all at once, and look for a change in the sea."""
        if self._unscored:
            windows, levels, outcomes = map(np.array, zip(*self._unscored, strict=True))
            self._unscored.clear()
            errors = self._stack.learn(outcomes, self._mixture.by_member(windows, windows == windows, levels))
            if self._cusum and self._cusum.update(errors[:, :3]):
                self._forget()

    def _forget(self) -> None:
        self._first_row = max(self._first_row, self._history.count - self._rows_in(self._parameters.kept_after_change))
        self._next_refit = [self._history.count] * len(self._members)
        self._stack.reset()

    def _remember(self, row: Floats) -> None:
        self._level = np.array([level.add(value) for level, value in zip(self._levels, row.tolist(), strict=True)])
        self._history.append(np.array([row, self._level]))

    def _work(self) -> None:
        """Give the refits one step's share of work. Work is counted, not timed, so results never depend on speed."""
        self._work_allowed += self._parameters.work_rate * self.spec.step
        while self._work_allowed > 0:
            if (cost := next(self._refit, None)) is not None:
                self._work_allowed -= cost
            elif self._history.count >= min(self._next_refit):
                self._review()  # no member may be scored on rows that it was fitted to
                self._refit = self._fit(self._next_refit.index(min(self._next_refit)))
            else:
                self._work_allowed = 0

    def _fit(self, index: int) -> Work[None]:
        member, parameters = self._members[index], self._parameters
        memory, count = member.parameters.memory, self._history.count - self._first_row
        slowness = 1.0 if member.parameters.triples else member.parameters.span / _QUICK_SPAN
        wait = member.parameters.refit_share * min(count * self._step * slowness, max(memory, _LEAST_MEMORY))
        self._next_refit[index] = self._history.count + self._rows_in(np.clip(wait, *parameters.refit_every))

        history = self._history.last(min(len(self._history), count, self._rows_in(3 * memory)))
        columns = self.spec.columns if member.parameters.input_span else len(self.spec.outputs)
        rows, weights, levels = np.empty((3, len(history), columns))
        runs = np.empty(rows.shape, np.intp)
        for first in range(0, columns, _COLUMNS_AT_ONCE):
            part = slice(first, min(first + _COLUMNS_AT_ONCE, columns))
            rows[:, part], weights[:, part], runs[:, part], levels[:, part] = self._weighed(history, part, memory)
        yield 20 * CALL + 600 * len(rows) * self.spec.columns
        yield from member.fit(
            Record(rows, weights, runs, levels, self.spec.step, member.parameters.level_sd, parameters.fit)
        )
        self._mixture.mark_refit()

    def _weighed(self, history: Floats, columns: slice, memory: float) -> tuple[Floats, Floats, Indices, Floats]:
        """Return the rows, weights, runs and levels of a `Record`, for some columns of the history."""
        parameters = self._parameters
        rows, levels = (history[..., columns] - self._level[columns]).swapaxes(0, 1)
        tolerance = parameters.same_level**2 * np.array([level.variance for level in self._levels[columns]])
        levels = shrunk_levels(levels, tolerance, self._rows_in(parameters.level_settles))
        runs = run_lengths(np.isfinite(rows))
        rows = np.where(runs, rows, levels)
        age = np.arange(len(rows))[::-1, None] * self._step
        half_width = self._rows_in(parameters.local_window)
        weights = variance_weights(rows, runs, half_width, parameters.variance_cap) * np.exp(-age / memory)
        weights *= level_change_weights(levels, half_width, tolerance, parameters.unusual_change)
        return rows, weights, runs, levels


def run_lengths(known: Flags) -> Indices:
    """Return, for each [row, column], how many known rows in succession end there."""
    count = np.arange(1, len(known) + 1)[:, None]
    return np.asarray(count - np.maximum.accumulate(np.where(known, 0, count), axis=0))


def variance_weights(rows: Floats, runs: Indices, half_width: int, cap: float) -> Floats:
    """Return weighted-least-squares weights [row, column] that stop a past storm from outweighing the present sea.

    w = min(1, cap * v[now] / v[row]), where v is the mean squared first difference within `half_width` rows.
    """
    index, joined = np.arange(len(rows)), runs > 1
    start, end = np.maximum(index - half_width, 0), np.minimum(index + half_width, len(rows) - 1)
    energy, count = np.cumsum((np.diff(rows, axis=0, prepend=0) * joined) ** 2, axis=0), np.cumsum(joined, axis=0)
    variance = (energy[end] - energy[start]) / np.maximum(count[end] - count[start], 1)
    present = np.where(variance[-1] > 0, variance[-1], variance.max(axis=0))
    return np.asarray(np.minimum(1, (cap * present + 1e-30) / (variance + 1e-30)))


def level_change_weights(levels: Floats, half_width: int, tolerance: Floats, unusual: float) -> Floats:
    """Return weights [row, column] that keep a change of list, in which the level was poorly known, out of the fit.

    w = 1 / (1 + (d / c)⁴), where d is the level's change across `half_width` rows each way, and c² = tolerance +
    (unusual * median |d|)². The median spares a boat whose heel is always changing.
    """
    index = np.arange(len(levels))
    changes = (levels.take(index + half_width, 0, mode="clip") - levels.take(index - half_width, 0, mode="clip")) ** 2
    bound = tolerance + unusual**2 * np.median(changes[::8], axis=0) + 1e-30
    return np.asarray(np.maximum(1 / (1 + (changes / bound) ** 2), 1e-6))


def shrunk_levels(levels: Floats, tolerance: Floats, settled: int) -> Floats:
    """Soft-threshold the past estimates [row, column] of the level, which are given about the present one.

    d becomes d * (1 - exp(-d² / tolerance)), which removes the waves that leak into a running mean and keeps a change
    of list. The first `settled` rows, in which the estimate was still poor, take the level that followed them.
    """
    levels = levels[np.maximum(np.arange(len(levels)), min(settled, len(levels) - 1))]
    return np.asarray(levels * -np.expm1(-(levels**2) / (tolerance + 1e-30)))
