"""Autoregressions (AR) and vector autoregressions (VAR), fitted one step ahead under a Minnesota prior.

References: Lütkepohl, New Introduction to Multiple Time Series Analysis (2005), chapters 3 and 5; Litterman,
Forecasting with Bayesian vector autoregressions (1986). Both models assume a stationary process about a known level.

A long fit is a generator that yields the work that it has just done, in multiplications, so that its caller can spread
it over many steps.
"""

from collections.abc import Generator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keelwatch.models.arrays import Flags, Floats, Indices

Result = TypeVar("Result")
Work = Generator[float, None, Result]
CALL = 2e5  # the cost of one small array operation, in multiplications

# The value at the boundary between steps, from the means over the three steps on each side. Exact to degree 5.
_POINT_FROM_MEANS = np.array([1, -8, 37, 37, -8, 1]) / 60
MEANS_REACH = len(_POINT_FROM_MEANS) // 2
LEVEL_SD = 0.003  # the error in a steady level, as a share of the signal's standard deviation
_CHUNK = 120_000  # regressors times rows, that are taken in one slice of work
_BLOCK = 64  # rows
_MEDIAN_OVER_SD = 0.67  # of the absolute value of a Gaussian


class FitParameters(NamedTuple):
    own_prior_sd: float = 2.0  # of a channel's coefficient on its own last value; at lag k it is this over k
    drift_time: float = 200.0  # s: the correlation time of the error in a level
    outlier: float = 3.5  # robust standard deviations, beyond which a residual's weight falls
    shortest_step: float = 0.25  # s: a shorter step counts as this long


class Record(NamedTuple):
    """The past to fit to. Each window is taken about the level at its time."""

    rows: Floats  # [row, column]
    weights: Floats  # [row, column]: how much each row counts
    runs: Indices  # [row, column]: the number of valid rows in succession that end there
    levels: Floats  # [row, column]
    step: float  # s
    level_sd: float = LEVEL_SD  # the error allowed for in a level
    parameters: FitParameters = FitParameters()

    def windows(self, columns: Indices, lags: int, ends: Indices) -> Floats:
        """Return the windows [end, column, lag] that end at the rows `ends`, oldest first and with the target last."""
        view = sliding_window_view(self.rows[ends[0] - lags : ends[-1] + 1].T[columns], lags + 1, axis=1)
        return np.asarray(view.swapaxes(0, 1)[ends - ends[0]])

    def level_covariance(self, lags: int) -> Floats:
        """Return the covariance [lag, lag] of the error in a window's level, over the signal's variance.

        Waves have no power at zero frequency, so the best fit to them would amplify an error in the level many times.
        The error is modelled as a slow Gaussian process, and a large one gives a fit that is blind to level and slope.
        """
        times = np.arange(lags + 1) * max(self.step, self.parameters.shortest_step) / self.parameters.drift_time
        return np.asarray(self.level_sd**2 * np.exp(-((times[:, None] - times) ** 2)))

    def usable(self, columns: Indices, lags: int) -> Indices:
        """Return the rows that end a whole window of every column."""
        return np.flatnonzero((self.runs[:, columns] > lags).all(axis=1))


class ArFit(NamedTuple):
    coefficients: Floats  # [lag], oldest first
    variance: float  # of the one-step error, in the channel's unit squared
    robust_weights: Floats  # [row]: the root of the IRLS weight, which is under 1 where the error is an outlier


def fit_ar(record: Record, column: int, lags: int) -> ArFit:
    """Fit x[t] = sum of a[k] x[t-k] + e[t] to one column, by least squares with one robust reweighting (IRLS).

    The fit minimises sum of w[t] e[t]² + var(e) * sum of (k a[k] / own_prior_sd)², so long lags are shrunk hardest.
    A residual beyond the outlier bound c has its weight multiplied by (c / |e|)⁴, and the fit is made again.
    """
    whole = record.runs[lags:, column] > lags
    weights = record.weights[lags:, column] * whole
    windows = sliding_window_view(np.ascontiguousarray(record.rows[:, column]), lags + 1)
    windows = windows - record.levels[lags - 1 : -1, column, None]
    windows *= np.sqrt(weights)[:, None]
    gram, count = windows.T @ windows, int(whole.sum())
    gram += record.level_covariance(lags) * gram[-1, -1]
    precision = np.diag((np.arange(lags, 0, -1) / record.parameters.own_prior_sd) ** 2)
    power = gram[-1, -1] / count + 1e-30
    coefficients = np.linalg.solve(gram[:-1, :-1] + 0.001 * power * precision, gram[:-1, -1])
    errors = np.abs(windows @ np.append(-coefficients, 1))
    bound = record.parameters.outlier * np.maximum(_robust_sd(errors, whole), 0.2 * np.sqrt(errors @ errors / count))
    robust = np.append(np.ones(lags), np.minimum((bound + 1e-30) / (errors + 1e-30), 1) ** 2)
    outliers = np.flatnonzero(errors > bound)
    gram -= (windows[outliers].T * (1 - robust[lags + outliers] ** 2)) @ windows[outliers]
    variance = max(float(np.sum((errors * robust[lags:]) ** 2)) / count, 1e-9 * power)
    coefficients = np.linalg.solve(gram[:-1, :-1] + variance * precision, gram[:-1, -1])
    return ArFit(np.asarray(coefficients, float), variance, robust)


def _robust_sd(errors: Floats, whole: Flags) -> Floats:
    """Return a standard deviation for each row from the median absolute error: the record's, or its block's if more."""
    blocks = np.append(np.zeros(-len(errors) % _BLOCK), errors).reshape(-1, _BLOCK)
    local = np.partition(blocks, _BLOCK // 2)[:, _BLOCK // 2].repeat(_BLOCK)[-len(errors) :]
    known = errors[whole]
    return np.asarray(np.maximum(local, np.partition(known, len(known) // 2)[len(known) // 2]) / _MEDIAN_OVER_SD)


def fit_var(record: Record, columns: Indices, own: list[ArFit], prior_sd: float) -> Work[Floats]:
    """Fit x[t] = sum of A[k] x[t-k] + e[t] to the columns, and return A as [column, lag, target column].

    The Minnesota prior is centred on each column's `own` AR, which also sets its number of lags and its robust weights.
    With each column in units of its one-step error, a coefficient s seconds back has the prior standard deviation
    `prior_sd` / s.
    """
    lags = max(len(fit.coefficients) for fit in own)
    prior_mean = np.zeros((len(columns), lags + 1, len(columns)))
    used = np.zeros((len(columns), lags + 1), bool)
    for i, fit in enumerate(own):
        prior_mean[i, lags - len(fit.coefficients) : lags, i] = fit.coefficients
        used[i, lags - len(fit.coefficients) : lags] = True
    error_sd = np.sqrt([fit.variance for fit in own])
    size = int(used.sum())

    ends, weights = record.usable(columns, lags), record.weights[:, columns].min(axis=1)
    root_weights = np.min([fit.robust_weights for fit in own], axis=0) * np.sqrt(weights)
    root_weights /= np.sqrt(np.mean(weights[ends] / record.weights[ends, columns[0]]))
    gram, cross = np.zeros((size, size)), np.zeros((size, len(columns)))
    rows, levels = (each.T[columns] / error_sd[:, None] for each in (record.rows, record.levels))
    windows, widths = sliding_window_view(rows, lags, axis=1), used.sum(axis=1)
    blocks = [slice(end - width, end) for width, end in zip(widths, np.cumsum(widths), strict=True)]
    for chunk in np.array_split(ends, -(-len(ends) * size // _CHUNK)):
        past, level = np.empty((len(chunk), size)), levels[:, chunk - 1]
        for i, block in enumerate(blocks):
            np.subtract(windows[i, chunk - lags, -widths[i] :], level[i, :, None], out=past[:, block])
        past *= root_weights[chunk, None]
        cross += past.T @ ((rows[:, chunk] - level) * root_weights[chunk]).T
        gram += past.T @ past
        del past  # or it would be held while the fit waits for its next step
        yield len(chunk) * size * (size + 200)

    for i, (fit, block) in enumerate(zip(own, blocks, strict=True)):
        level_error = record.level_covariance(len(fit.coefficients)) * gram[block, block][-1, -1]
        gram[block, block] += level_error[:-1, :-1]
        cross[block, i] += level_error[:-1, -1]

    seconds_back = np.arange(lags, -1, -1) * max(record.step, record.parameters.shortest_step)
    precision = (np.broadcast_to(seconds_back, used.shape)[used] / prior_sd) ** 2
    gram[np.diag_indices(size)] += precision
    coefficients = np.zeros_like(prior_mean)
    coefficients[used] = np.linalg.solve(gram, cross + precision[:, None] * prior_mean[used])
    yield size**3
    return coefficients[:, :-1] / error_sd[:, None, None] * error_sd


def roll_out(coefficients: Floats, outputs: int, steps: int, averaged: bool) -> Work[Floats]:
    """Iterate one-step coefficients [column, lag, column] into a map [column * lag, lead, output].

    The outputs are the first columns. With `averaged`, the rows are means over a step and the map gives point values.
    """
    columns, lags, _ = coefficients.shape
    one_step = coefficients.reshape(columns * lags, columns)
    maps = np.zeros((2 + steps + MEANS_REACH * averaged, columns, lags, outputs))  # from the step before the present
    maps[0, range(outputs), -2, range(outputs)] = maps[1, range(outputs), -1, range(outputs)] = 1
    for lead, (before, ahead) in enumerate(pairwise(maps[1:])):
        np.matmul(one_step, before[:, -1], out=ahead.reshape(-1, outputs))
        ahead[:, 1:] += before[:, :-1]
        if lead % 16 == 15:
            yield 16 * (4 * CALL + 20 * ahead.size)
    rolled = point_values(maps.reshape(len(maps), -1)) if averaged else maps[2:]
    return rolled.reshape(steps, -1, outputs).swapaxes(0, 1)


def point_values(means: Floats) -> Floats:
    """Return the value at each lead from step means [..., step, output].

    The means run from the step before the present to MEANS_REACH steps past the last lead.
    """
    leads = means.shape[-2] - len(_POINT_FROM_MEANS) + 1
    values = np.zeros_like(means[..., :leads, :])
    for first, weight in enumerate(_POINT_FROM_MEANS):
        values += weight * means[..., first : first + leads, :]
    return values


def finished(work: Work[Result]) -> Result:
    """Run a fit to its end at once, and return its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: Result = end.value
            return result
