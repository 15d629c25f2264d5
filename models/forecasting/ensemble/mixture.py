"""The adaptive forecaster's members as one forecast, with most of the next one worked out before it is asked for.

Members are linear, so their weighted sum is one matrix, which is made again only when a weight or a member changes.
The older rows are multiplied by it while the next sample is awaited, which leaves only the newest row for later.
"""

from collections.abc import Sequence

import numpy as np

from keelwatch.models.arrays import Flags, Floats, Indices
from keelwatch.models.forecasting.ensemble.members import Member
from keelwatch.models.forecasting.ensemble.stacking import Stack
from keelwatch.models.forecasting.protocol import Spec


class Mixture:
    def __init__(self, members: Sequence[Member], spec: Spec, stack: Stack) -> None:
        self._members, self._stack, self._columns = members, stack, spec.columns
        self._shape = (len(members), len(spec.outputs), spec.steps)
        self._level = np.zeros(spec.columns)
        self._expected = self._valid = self._present = b""
        self._weights: Floats | None = None  # those that the matrix was made with

    def forecast(self, past: Floats, valid: Flags) -> Floats:
        """Return the mixed forecast [batch, lead, output] from windows [batch, row, column]."""
        if past[:, :-1].tobytes() + valid.tobytes() != self._expected:
            return self._stack.mix(self.by_member(past, valid, self._level[None]))
        newest = (past[0, -1] - self._level).take(self._newest) @ self._newest_gains
        return np.asarray((self._older + newest.reshape(self._older.shape)).T[None])

    def by_member(self, past: Floats, valid: Flags, levels: Floats) -> Floats:
        """Return each member's forecast [batch, member, lead, output], about the levels [batch, column]."""
        centred, runs = (past - levels[:, None]).reshape(len(past), -1).astype(np.float32), _last_runs(valid)
        forecasts = np.full((len(past), *self._shape), np.nan)
        for i, member in enumerate(self._members):
            for outputs, needs, picked, gains in member.predictors.values():
                forecast = centred.take(picked, axis=1) @ gains.reshape(len(gains), -1)
                forecast[(runs < needs).any(axis=1)] = np.nan
                forecasts[:, i, outputs] = forecast.reshape(len(past), len(outputs), -1)
        return np.asarray((forecasts + levels[:, None, : self._shape[1], None]).swapaxes(2, 3))

    def prepare(self, past: Floats, valid: Flags, level: Floats) -> None:
        """Work out all that can be known of the forecast one step after this window, if the same channels are live."""
        next_valid = valid[1:].tobytes() + valid[-1].tobytes()
        if next_valid != self._valid or self._weights is not self._stack.weights:
            self._valid = next_valid
            self._mix(_last_runs(np.concatenate([valid[1:], valid[-1:]])[None])[0])
        self._level, self._expected = level, past[1:].tobytes() + next_valid
        older = (past - level).take(self._picked).astype(np.float32) @ self._older_gains
        self._older = older.reshape(self._shape[1:]) + (level[: self._shape[1]] + self._unknown)[:, None]

    def mark_refit(self) -> None:
        self._weights = None

    def _mix(self, runs: Indices) -> None:
        """Sum the matrices of the members that have enough valid rows."""
        members = enumerate(self._members)
        able = [(i, each) for i, member in members for each in member.predictors.values() if (runs >= each.needs).all()]
        present = np.full((self._shape[0], 1, self._shape[1]), np.nan)
        for i, predictor in able:
            present[i, 0, predictor.outputs] = 0
        if present.tobytes() == self._present and self._weights is self._stack.weights:
            return
        self._present, self._weights, self._unknown = present.tobytes(), self._stack.weights, np.fmin.reduce(present)[0]
        weights = self._stack.shares(present).swapaxes(1, 2).astype(np.float32)
        picked = np.unique(np.concatenate([np.arange(0), *(predictor.picked for _, predictor in able)]))
        gains = np.zeros((len(picked), *self._shape[1:]), np.float32)
        for i, (outputs, _, own_picked, own_gains) in able:
            gains[np.searchsorted(picked, own_picked)[:, None], outputs] += own_gains * weights[i, outputs]
        flat = gains.reshape(len(picked), self._shape[1] * self._shape[2])
        older = np.searchsorted(picked, -self._columns)
        self._picked, self._older_gains = picked[:older] + self._columns, flat[:older]
        self._newest, self._newest_gains = picked[older:], flat[older:].astype(float)


def _last_runs(valid: Flags) -> Indices:
    """Return [batch, column]: how many valid rows in succession end each window."""
    return np.asarray(np.where(valid.all(axis=1), valid.shape[1], valid[:, ::-1].argmin(axis=1)))
