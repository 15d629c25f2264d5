"""The multichannel Yule-Walker predictor of a cross-spectrum, and the estimate of that spectrum from a short record.

A short VAR gives a first spectrum, and the periodogram of its residuals shows where that is wrong, under much noise.
The shipped `spectrum` network has learned what the spectra of hulls in seas look like, and gives the correction that is
best on average. It was trained with the constants and features below, so changing them means training it again.
"""

from typing import NamedTuple

import numpy as np

from keelwatch.models.arrays import Complexes, Floats, Indices, Singles
from keelwatch.models.forecasting.linear.autoregression import CALL, Record, Work, fit_ar, fit_var

# The network takes three motions that move together, any of which may be missing.
VERTICAL, ALONG, ACROSS = ("heave", "pitch", "roll"), ("heave", "pitch", "surge"), ("sway", "roll", "yaw")
TRAINED_STEPS = (0.35, 1.3)  # s: the shortest and longest step at which it may be used
BINS = 256  # equal bands of frequency, up to half the rate
FEATURES = 37
_CENTRES = np.pi * (np.arange(BINS) + 0.5) / BINS  # rad a step
_DIAGONAL, _BELOW = np.s_[:, [0, 1, 2], [0, 1, 2]], np.s_[:, [1, 2, 2], [0, 0, 1]]
_VAR_SPAN = 12.0  # s
_VAR_PRIOR_SD = 0.5  # s


class VarSpectrum(NamedTuple):
    root: Complexes  # [bin, 3, 3]: its Cholesky factor; a missing motion is white noise of its own
    features: Singles  # [bin, FEATURES]


class Whitened(NamedTuple):
    """A record as a VAR's residuals. Its spectrum is S = H Q H*, whose mean over the whole circle is the covariance."""

    colouring: Complexes  # H [bin, column, column]: the inverse of the whitening filter's transfer function
    factor: Complexes  # H times the Cholesky factor of Q, the residuals' covariance
    residuals: Floats  # [row, column], weighted so that their products sum to Q
    effective_rows: float


def whitened(record: Record, columns: Indices, span: float) -> Work[Whitened]:
    """Fit a VAR on `span` seconds of the record's `columns`, or on less if the record is short."""
    rows = int(np.count_nonzero(record.runs[:, columns].min(axis=1)))
    lags = max(min(round(span / max(record.step, 0.5)), rows // 10), 2)
    own = [fit_ar(record, column, lags) for column in columns]
    yield len(columns) * (40 * CALL + rows * lags * 100)
    coefficients = yield from fit_var(record, columns, own, _VAR_PRIOR_SD)

    ends = record.usable(columns, lags)
    filters = np.concatenate([-coefficients, np.eye(len(columns))[:, None]], axis=1)  # [column, lag, residual]
    weights = (
        record.weights[ends][:, columns].min(axis=1) * np.min([fit.robust_weights[ends] for fit in own], axis=0) ** 2
    )
    span_rows = record.rows[ends[0] - lags : ends[-1] + 1, columns]
    filtered, residuals = np.zeros((2, ends[-1] + 1 - ends[0], len(columns)))
    for lag in range(lags + 1):
        filtered += span_rows[lag : lag + len(filtered)] @ filters[:, lag]
    residuals[ends - ends[0]] = filtered[ends - ends[0]] - record.levels[ends - 1][:, columns] @ filters.sum(axis=1)
    residuals[ends - ends[0]] *= np.sqrt(weights / weights.sum())[:, None]
    innovation = np.linalg.cholesky(residuals.T @ residuals + 1e-6 * np.diag([fit.variance for fit in own]))
    transfer = np.tensordot(np.exp(-1j * np.outer(_CENTRES, np.arange(lags, -1, -1))), filters.transpose(1, 2, 0), 1)
    colouring = np.linalg.inv(transfer)
    yield 50 * CALL + 20 * len(ends) * filters[..., 0].size
    return Whitened(colouring, colouring @ innovation, residuals, weights.sum() ** 2 / (weights @ weights))


def var_spectrum(record: Record, columns: Indices, slots: Indices) -> Work[VarSpectrum]:
    """Return the VAR spectrum of the record's `columns`, which are those `slots` of the three motions.

    It is in the channels' units. The features are the network's input.
    """
    colouring, factor, residuals, effective_rows = yield from whitened(record, columns, _VAR_SPAN)
    root = np.asarray(np.linalg.cholesky(factor @ adjoint(factor)))

    # The residuals' periodogram, in the axes in which it would be the identity if the spectrum were right.
    pooled = max(-(-len(residuals) // (2 * BINS)), 2)
    to_centres = np.exp(-0.5j * np.pi * np.arange(len(residuals)) / (BINS * pooled))[:, None]
    amplitudes = np.fft.fft(residuals * to_centres, 2 * BINS * pooled, axis=0)[: BINS * pooled].reshape(
        BINS, pooled, -1
    )
    white = np.linalg.solve(root, colouring) @ amplitudes.swapaxes(1, 2)
    root, periodogram = (_among_three(part, slots) for part in (root, white @ adjoint(white) / pooled))
    yield 100 * CALL
    return VarSpectrum(root, _features(root, periodogram, slots, effective_rows, record.step))


def _features(root: Complexes, periodogram: Complexes, slots: Indices, rows: float, step: float) -> Singles:
    """Return the network's input [bin, FEATURES], each part scaled to about 1. `rows` is the effective sample size."""
    spectrum = root @ adjoint(root)
    power = spectrum[_DIAGONAL].real
    coherence = (spectrum / np.sqrt(power[:, :, None] * power[:, None, :]))[_BELOW]
    slope = np.asarray(np.linalg.solve(root, np.gradient(root, axis=0)))
    constants = [*np.isin(range(3), slots), np.log(rows / 500) / 1.5, 2 * np.log(step / 0.7)]
    parts = (
        np.arcsinh(as_reals(periodogram - np.eye(3))),
        np.arcsinh(6 * as_reals(slope)),
        np.log(root[_DIAGONAL].real ** 2 / power.mean(axis=0)) / 4,
        np.log(power / power.mean(axis=0)) / 4,
        coherence.real,
        coherence.imag,
        np.column_stack([_CENTRES - 1.5, np.log(_CENTRES / step)]),
        np.tile(constants, (BINS, 1)),
    )
    return np.hstack(parts).astype(np.float32)


def as_reals(matrices: Complexes) -> Floats:
    """Return the lower triangles of [bin, 3, 3], whose diagonals are real, as [bin, 9]."""
    below = matrices[_BELOW]
    return np.hstack([matrices[_DIAGONAL].real, below.real, below.imag])


def corrected(root: Complexes, correction: Singles) -> Complexes:
    """Return the spectrum (L W⁻¹)(L W⁻¹)*, [bin, 3, 3], for the Cholesky factor L and the network's answer [bin, 9].

    W is lower triangular. The answer holds the logarithms of its diagonal, and then its other entries as reals.
    """
    whitening = np.zeros_like(root)
    whitening[_DIAGONAL] = np.exp(correction[:, :3])
    whitening[_BELOW] = correction[:, 3:6] + 1j * correction[:, 6:]
    root = root @ np.linalg.inv(whitening)
    return np.asarray(root @ adjoint(root))


def yule_walker(spectrum: Complexes, level_covariance: Floats) -> Floats:
    """Return the VAR coefficients [column, lag, target column], oldest lag first, of a spectrum [bin, column, column].

    They solve R[j] = sum of A[k] R[j-k] for j = 1 to `lags`, where the autocovariance R is the spectrum's inverse
    Fourier transform (Whittle, 1963). This is the Wiener predictor on that many lags, which must be fewer than BINS.
    `level_covariance` [lags + 1, lags + 1], a share of each variance, is added to R for the error in the level.
    """
    lags = len(level_covariance) - 1
    shifts = np.arange(-lags, lags + 1)
    half_bin = np.exp(1j * _CENTRES[0] * shifts)[:, None, None]
    covariance = (np.fft.ifft(spectrum, 2 * BINS, axis=0)[shifts] * half_bin).real
    covariance += np.diag(np.diag(covariance[lags])) * level_covariance[0, np.abs(shifts), None, None]
    return _whittle(covariance[lags:])


def _whittle(covariance: Floats) -> Floats:
    """Solve the Yule-Walker equations for R [lag 0 to p, column, column] by Whittle's recursion, one lag at a time.

    The forward and backward prediction-error filters each take away their regression on the other. That needs memory
    in proportion to p, where the whole block Toeplitz matrix would need p².
    """
    size, columns = covariance.shape[0] * covariance.shape[1], covariance.shape[1]
    oldest_first = covariance.reshape(size, columns)
    forward, backward = np.zeros((2, columns, size))  # the forward filter grows from the end, and the other from 0
    forward[:, -columns:] = backward[:, :columns] = np.eye(columns)
    variances = np.array([covariance[0]] * 2)  # of the backward error, and the forward
    for used in range(columns, size, columns):
        cross = forward[:, -used:] @ oldest_first[columns : used + columns]
        crosses = np.array([cross.T, cross])
        gains = np.linalg.solve(variances, crosses).swapaxes(1, 2)
        change = gains[0] @ backward[:, :used]
        backward[:, columns : used + columns] -= gains[1] @ forward[:, -used:]
        forward[:, -used - columns : -columns] -= change
        variances -= (gains @ crosses)[::-1]
    return np.asarray(-forward[:, :-columns].reshape(columns, -1, columns).T)


def _among_three(matrices: Complexes, slots: Indices) -> Complexes:
    whole = np.tile(np.eye(3, dtype=complex), (BINS, 1, 1))
    whole[:, slots[:, None], slots] = matrices
    return whole


def adjoint(matrices: Complexes) -> Complexes:
    return matrices.conj().swapaxes(1, 2)
