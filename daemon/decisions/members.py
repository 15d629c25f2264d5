"""The equally likely futures of one forecast, read between its steps."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from keelwatch.models.arrays import Singles
from keelwatch.models.forecasting.uncertainty.predictive import PredictiveEnsemble
from keelwatch.models.signals.channels import INCLINATION
from keelwatch.models.signals.stencils import REACH, lagrange_weights

_READ_EVERY = 0.25  # s, so that no crest hides between steps
_SIZE_SPREAD = 0.2  # standard deviation of ln(size of the errors): the next minute is never quite like the last few
_SIZE = 0.97  # RMS of that size; at 1, GO is wrong less often than it states and comes a twentieth less often
_ALWAYS_SKILLED = 20.0  # s for which the members are used, whatever the forecast's error
_NO_SKILL = 0.8  # of the motion's standard deviation: the error past which they are not
_DEVIATES = np.array([NormalDist().inv_cdf((i + 0.5) / 1000) for i in range(1000)])


class Members:
    """The members of a predictive ensemble, which all operations share.

    A member is the forecast plus a recent error trajectory of all its channels together. Each trajectory is taken as it
    came and reversed, at log-normal sizes. Members are read between steps by six-point Lagrange interpolation.
    """

    def __init__(self, ensemble: PredictiveEnsemble) -> None:
        self.ensemble, self._weights = ensemble, _between_steps(math.ceil(ensemble.step / _READ_EVERY - 0.1))
        self.interval = ensemble.step / len(self._weights)  # s between instants, and to the first
        self.horizon = (ensemble.leads - REACH + 1) * ensemble.step  # s
        self._sizes: dict[tuple[str, ...], Singles] = {}

    def reach(self, name: str) -> float:
        """Return the seconds for which a channel's members are to be used, which is as long as its forecast has skill.

        Beyond that they only repeat the last few minutes' waves, which are too few to show a rare high one.
        """
        if self.horizon <= _ALWAYS_SKILLED:
            return self.horizon
        first = round(_ALWAYS_SKILLED / self.ensemble.step)
        is_lost = np.append(self.ensemble.relative_error(name)[first:] > _NO_SKILL, True)
        return min((first + int(is_lost.argmax())) * self.ensemble.step, self.horizon)

    def sizes(self, names: tuple[str, ...], seconds: float) -> Singles:
        """Return the absolute values [channel, instant, member] for `seconds`, or as far as the horizon.

        There is no member while too few errors are known.
        """
        steps = max(math.ceil(min(seconds, self.horizon) / self.ensemble.step - 1e-6), 1)
        if names not in self._sizes or self._sizes[names].shape[1] < steps * len(self._weights):
            self._sizes[names] = self._read(names, steps)
        return self._sizes[names][:, : steps * len(self._weights)]

    def _read(self, names: tuple[str, ...], steps: int) -> Singles:
        # The errors of a magnitude cannot be reversed or scaled, so an inclination is made from its angles' members.
        ensemble, leads = self.ensemble, steps + REACH - 1
        is_derived = INCLINATION in names and INCLINATION not in ensemble.outputs
        sources = (*("roll" if name == INCLINATION else name for name in names), "pitch") if is_derived else names
        if (errors := ensemble.errors(sources, leads)) is None:
            return np.empty((len(names), 0, 0), np.float32)
        factors = _error_factors(errors[0].shape[1])
        rows = np.zeros((len(sources), REACH + leads, factors.size), np.float32)
        means = np.empty((len(sources), REACH + leads, 1), np.float32)
        for i, name in enumerate(sources):
            means[i, :REACH, 0], means[i, REACH:, 0] = ensemble.past(name)[-REACH:], ensemble.means[name][:leads]
            np.multiply(errors[i][:, None], factors, out=rows[i, REACH:].reshape(leads, 2, -1))
        rows += means
        shape, strides = (len(sources), steps, 2 * REACH, factors.size), (*rows.strides[:2], *rows.strides[1:])
        about_each_step = np.ndarray(shape, np.float32, rows, 0, strides)
        paths: Singles = (self._weights @ about_each_step).reshape(len(sources), -1, factors.size)
        if is_derived:
            roll = paths[names.index(INCLINATION)]
            np.sqrt(roll * roll + paths[-1] * paths[-1], out=roll)
        return np.abs(paths, out=paths)[: len(names)]


@lru_cache(maxsize=16)
def _between_steps(instants: int) -> Singles:
    """[instant, row]: the weights of the rows about one step, for so many even instants, of which the last ends it."""
    knots = range(1 - REACH, REACH + 1)
    return np.array([lagrange_weights(knots, (i + 1) / instants) for i in range(instants)], np.float32)


@lru_cache(maxsize=4)
def _error_factors(count: int) -> Singles:
    """[sign, trajectory]: what each is multiplied by."""
    spread_evenly = (np.arange(2 * count) * 0.618034 % 1 * len(_DEVIATES)).astype(int)  # by the golden ratio
    sizes = _SIZE * np.exp(_SIZE_SPREAD * (_DEVIATES[spread_evenly] - _SIZE_SPREAD)).reshape(2, count)
    return np.asarray(sizes * [[1], [-1]], np.float32)
