"""Whole error trajectories: how each recent forecast went wrong, at all its leads and outputs together."""

import numpy as np

from models.arrays import Floats, Singles

KEPT = 300
LEAST = 30
_APART = 1.0  # s between those kept, once there are plenty; closer ones are much alike
_MOST_MISSING = 0.35  # of a trajectory's leads


class Trajectories:
    def __init__(self, steps: int, outputs: int, pace: float) -> None:
        self._forming = np.full((steps, steps, outputs), np.nan)  # [step when made, lead, output]
        self._whole = np.zeros((outputs, KEPT, steps), np.float32)
        self._known = np.zeros((outputs, KEPT), bool)
        self._leads, self._every = np.arange(steps), max(round(_APART / pace), 1)
        self._now = self._count = 0

    def add(self, errors: Floats) -> None:
        """Those [lead, output] of the forecasts that were due at this step."""
        steps = len(self._leads)
        self._now += 1
        self._forming[(self._now - self._leads) % steps, self._leads] = errors
        if self._count < KEPT // 2 or self._now % self._every == 0:
            self._keep(self._forming[(self._now + 1) % steps].T)

    def _keep(self, errors: Floats) -> None:
        missing = (errors != errors).mean(axis=1)
        known = missing <= _MOST_MISSING
        if known.any():
            place, self._count = self._count % KEPT, self._count + 1
            self._whole[:, place], self._known[:, place] = errors, known
            for output in np.flatnonzero(known & (missing > 0)):
                seen = np.flatnonzero(errors[output] == errors[output])
                self._whole[output, place] = np.interp(self._leads, seen, errors[output, seen])

    def of(self, outputs: list[int], leads: int, every: int = 1) -> Singles | None:
        """[output, trajectory, lead], or None while there are too few."""
        known = self._known[outputs].all(axis=0)
        if (count := int(np.count_nonzero(known))) < LEAST:
            return None
        every = min(every, count // LEAST)
        return (
            self._whole[outputs, ::every, :leads]
            if count == KEPT
            else self._whole[outputs][:, known][:, ::every, :leads]
        )
