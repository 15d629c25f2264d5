"""Stacking: weights for several forecasts of the same thing, from the covariance of their errors."""

from typing import NamedTuple

import numpy as np

from keelwatch.models.arrays import Floats
from keelwatch.models.forecasting.ledger import Ledger
from keelwatch.models.signals.stencils import interpolation_matrix

_DIAGONAL = "homm->hom"
_TINY = 1e-30
_HELD = 1e6  # the penalty that holds a weight at 0
_RESERVE = 1e-6  # of its prior weight, which a member keeps in case the others are absent


class StackParameters(NamedTuple):
    memory: float = 900.0  # s
    prior_worth: float = 160.0  # s of errors that the prior weights count for
    least_shrinkage: float = 0.01  # as a share of the best member's mean squared error
    pooled_leads: float = 3.0  # s: the least width of the Gaussian kernel over which leads share their errors
    knots: int = 6  # leads at which the weights are solved for, and between which they are interpolated
    batch: int = 48  # steps between solutions
    shortest_step: float = 0.25  # s: a shorter step counts as this long
    gate_leads: float = 6.0  # s: the gate watches the errors up to this lead
    gate_memory: float = 16.0  # s
    gate_ratio: float = 1.8  # of mean squared errors


class Stack:
    """The combination of forecasts of Bates and Granger (1969), with Breiman's constraint (Stacked regressions, 1996).

    For each lead and output, w minimises w' C w + shrinkage * |w - prior|², with w >= 0 and sum of w = 1. C holds the
    members' mean error products over the best member's mean square, and the shrinkage falls as errors are seen.

    Those weights follow changes over minutes, and member gating deals with faster ones. While their mixture's recent
    mean squared error is over `gate_ratio` times the best member's, w is in proportion to (recent error)⁻² instead.
    """

    def __init__(self, steps: int, outputs: int, step: float, prior: Floats, parameters: StackParameters) -> None:
        """`prior` has the members' weights before any error is known, in any scale. The step is in seconds."""
        self._step, self._parameters = max(step, parameters.shortest_step), parameters
        self._prior, self._shape = prior / prior.sum(), (steps, outputs, len(prior))
        self._ledger = Ledger(steps, len(prior), outputs)
        self._recent = np.zeros((len(prior) + 1, outputs))  # mean squared errors: each member's, then the mixture's
        leads: Floats = np.arange(steps, dtype=np.float64) * self._step
        knots = leads[-1] * np.linspace(0, 1, min(steps, parameters.knots))[:, None] ** 2
        pooling = np.exp(-0.5 * ((knots - leads) / np.maximum(parameters.pooled_leads, knots / parameters.knots)) ** 2)
        self._to_knots = pooling / pooling.sum(axis=1, keepdims=True)
        self._from_knots = interpolation_matrix(knots[:, 0], leads, width=2)
        self.reset()

    def reset(self) -> None:
        """Forget all errors, and go back to the prior weights."""
        self._errors: list[Floats] = []
        self._products, self._seconds = np.zeros((*self._shape, len(self._prior))), np.zeros(self._shape)
        self.weights = self._solved = np.tile(self._prior[:, None, None], (1, *self._shape[:2]))
        self.mark_gap()

    def mark_gap(self) -> None:
        """Drop the forecasts that are waiting, as their outcomes will never be known."""
        self._ledger.clear()

    def shares(self, forecasts: Floats) -> Floats:
        """Return the weights of forecasts [..., member, lead, output], among the members that do not give NaN."""
        return _among_present(self.weights, forecasts)

    def mix(self, forecasts: Floats) -> Floats:
        """Return the weighted mean [..., lead, output] of forecasts [..., member, lead, output], or NaN if none."""
        return _weighted_mean(self.weights, forecasts)

    def learn(self, outcomes: Floats, forecasts: Floats) -> Floats:
        """Take successive steps' outcomes [step, output] and forecasts [step, member, lead, output].

        Return the errors, in the forecasts' shape, of those that were due. If the weights change, they are a new array.
        """
        due = np.array([self._ledger.exchange(each) for each in forecasts.swapaxes(1, 2)])
        errors = due.swapaxes(1, 2) - outcomes[:, None, None]
        self._errors.extend(errors)
        if len(self._errors) >= self._parameters.batch:
            self._accumulate(np.array(self._errors))
            self._errors.clear()
            self._solved = self._solve()
        self._gate(errors[:, :, : max(round(self._parameters.gate_leads / self._step), 1)])
        return np.asarray(errors)

    def _gate(self, errors: Floats) -> None:
        mixture = _weighted_mean(self._solved[:, : errors.shape[2]], errors)
        squares = (np.concatenate([errors, mixture[:, None]], axis=1) ** 2).mean(axis=(0, 2))
        gain = min(len(errors) * self._step / self._parameters.gate_memory, 1)
        self._recent += gain * np.where(squares == squares, squares - self._recent, 0)
        recent = self._recent + 0 * squares + _TINY  # NaN for a member that was absent
        best = np.fmin.reduce(recent[:-1])
        self.weights = self._solved
        if (gated := recent[-1] > self._parameters.gate_ratio * best).any():
            self.weights = np.where(gated, np.fmax(best / recent[:-1], _TINY)[:, None] ** 2, self._solved)

    def _accumulate(self, errors: Floats) -> None:
        """Add a batch of errors [step, member, lead, output]. An absent member is charged the mixture's error."""
        known, mixture = errors == errors, np.nan_to_num(_weighted_mean(self._solved, errors))
        filled = np.where(known, errors, mixture[:, None]).transpose(2, 3, 1, 0).copy()
        # Each batch counts alike, so that one rough minute cannot settle the next hour's weights.
        usual = self._from_knots @ (self._to_knots @ (mixture**2).sum(axis=0)) + _TINY
        kept = np.exp(-len(errors) * self._step / self._parameters.memory)
        self._products = kept * self._products + filled @ filled.swapaxes(-1, -2) / usual[..., None, None]
        seconds = known.sum(axis=0).transpose(1, 2, 0) * (self._step * self._ledger.strides[:, None, None])
        self._seconds = kept * self._seconds + seconds

    def _solve(self) -> Floats:
        """Solve with a Lagrange multiplier for the sum, and again with each negative weight held at 0.

        A member that has never been scored takes no part, and keeps its prior weight for when it comes.
        """
        parameters, identity = self._parameters, np.eye(len(self._prior))
        best = np.einsum(_DIAGONAL, self._products).min(axis=-1)[..., None, None]
        covariance = np.tensordot(self._to_knots, self._products / (best + 1e-12), 1)
        seconds = np.tensordot(self._to_knots, self._seconds, 1)
        shrinkage = parameters.least_shrinkage + parameters.prior_worth / (seconds + 1)
        unscored = self._prior * (seconds == 0)
        share = np.maximum(1 - unscored.sum(axis=-1, keepdims=True), _RESERVE)
        system = covariance + (shrinkage + _HELD * (seconds == 0))[..., None] * identity
        sides = np.stack([shrinkage * (self._prior - unscored) / share, np.ones_like(shrinkage)], axis=-1)
        for _ in range(3):
            free, correction = np.moveaxis(np.linalg.solve(system, sides), -1, 0)
            weights = free + correction * (1 - free.sum(-1, keepdims=True)) / correction.sum(-1, keepdims=True)
            system = system + _HELD * (weights < 0)[..., None] * identity
        weights = share * np.maximum(weights, 0) + unscored + _RESERVE * self._prior
        return np.asarray(self._from_knots @ weights.transpose(2, 0, 1))


def _among_present(weights: Floats, forecasts: Floats) -> Floats:
    weights = (forecasts == forecasts) * weights
    total = weights.sum(axis=-3, keepdims=True)
    return np.asarray(weights / np.where(total > 0, total, np.nan))


def _weighted_mean(weights: Floats, forecasts: Floats) -> Floats:
    known = forecasts == forecasts
    total = (known * weights).sum(axis=-3)
    return np.asarray((np.where(known, forecasts, 0) * weights).sum(axis=-3) / np.where(total > 0, total, np.nan))
