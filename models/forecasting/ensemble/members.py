"""The members that the adaptive forecaster mixes: AR, VAR and multichannel Yule-Walker predictors."""

from typing import NamedTuple

import numpy as np

from keelwatch.models.arrays import Floats, Indices, Singles
from keelwatch.models.forecasting.linear.autoregression import CALL, LEVEL_SD, Record, Work, fit_ar, fit_var, roll_out
from keelwatch.models.forecasting.linear.joint_spectrum import joint_spectrum, triple_spectrum
from keelwatch.models.forecasting.linear.yule_walker import VERTICAL, yule_walker
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.store.runtime import Function

_MOST_REGRESSORS = 480
_MOST_LAGS_A_SECOND = 4
_LEAST_LAGS = 3
_LEAST_ROWS = 12
_LEAST_COVERAGE = 0.3  # of the best output's rows, for a column to join a VAR
_RUNAWAY = 3.0  # a fit whose forecasts vary this much more than the signal is unstable


class MemberParameters(NamedTuple):
    span: float  # s of the past that is read
    memory: float  # s over which a row's weight in the fit falls by e
    prior_weight: float  # in the mixture, before any error is known
    prior_sd: float = 0.0  # s: the Minnesota prior of a VAR; 0 makes the member an AR of each output
    input_span: float = 0.0  # s of the inputs' past that a VAR reads
    least_columns: int = 0  # live channels, without which it would add nothing to the others and is not fitted
    refit_share: float = 0.3  # of its memory, or of a shorter record, after which it is fitted again
    level_sd: float = LEVEL_SD  # standard deviations: the error in the level that the fit allows for
    triples: tuple[tuple[str, ...], ...] = ()  # of a Yule-Walker member: the motions that the network sees together


class Predictor(NamedTuple):
    """A matrix from a window [row, column] of the past, taken about its level, to every lead of some outputs."""

    outputs: Indices
    needs: Indices  # [column]: the valid rows that must end the window
    picked: Indices  # the entries that are read, counted back from the end of the flattened window
    gains: Singles  # [picked entry, output, lead]; single precision halves the memory that is read


class Member:
    """One VAR of the channels that are live and moving, or one AR for each output, so that a dead one costs nothing."""

    def __init__(self, parameters: MemberParameters, spec: Spec, network: Function) -> None:
        self.parameters, self._spec, self._network = parameters, spec, network
        self.lags = _lags(parameters.span, spec)
        self.predictors: dict[int, Predictor] = {}  # a fit that fails, or has no data, leaves the last one in place

    def fit(self, record: Record) -> Work[None]:
        parameters, outputs, live = self.parameters, len(self._spec.outputs), self._live_columns(record)
        if len(live) < parameters.least_columns:
            return
        if parameters.triples:
            yield from self._fit_yule_walker(record, live)
        elif parameters.prior_sd:
            yield from self._fit_var(record, live, 0)
        else:
            for column in np.flatnonzero(record.runs[:, :outputs].any(axis=0)).tolist():
                yield from self._fit_var(record, np.array([column]), column)

    def _live_columns(self, record: Record) -> Indices:
        """Leave out a column that is constant, patchy or new, as a VAR can use only rows that have every column."""
        outputs = len(self._spec.outputs)
        rows = (record.runs > _LEAST_LAGS).sum(axis=0)
        whole = (record.runs > self.lags).sum(axis=0)
        moving = ((np.abs(np.diff(record.rows, axis=0)) > 1e-9) & (record.runs[1:] > 1)).any(axis=0)
        enough = (rows >= _LEAST_COVERAGE * rows[:outputs].max()) & (whole >= _LEAST_COVERAGE * whole[:outputs].max())
        return np.flatnonzero(moving & enough & (record.runs[-1] > _LEAST_LAGS))

    def _fit_var(self, record: Record, columns: Indices, key: int) -> Work[None]:
        spec, parameters, is_output = self._spec, self.parameters, columns < len(self._spec.outputs)
        outputs = int(is_output.sum())
        if not outputs or not (lags := _supported_lags(record, columns, _lags(parameters.span, spec, outputs))):
            return
        input_lags = min(lags, _lags(parameters.input_span, spec, 2 * max(len(columns) - outputs, 1)))
        needs, own = np.where(is_output, lags, input_lags), []
        for column, column_lags in zip(columns, needs, strict=True):
            own.append(fit_ar(record, column, column_lags))
            yield 40 * CALL + len(record.rows) * column_lags * (column_lags + 100)
        coefficients = own[0].coefficients[None, :, None]
        if len(columns) > 1:
            coefficients = yield from fit_var(record, columns, own, parameters.prior_sd)
        yield from self._adopt(record, columns, needs, coefficients, key)

    def _fit_yule_walker(self, record: Record, live: Indices) -> Work[None]:
        """Fit a long VAR of some motions, from their cross-spectrum as the shipped network has corrected it."""
        triples, names = self.parameters.triples, self._spec.outputs
        motions = dict.fromkeys(name for triple in triples for name in triple if name in names)
        present = {name: names.index(name) for name in motions if names.index(name) in live}
        if not present or (len(triples) > 1 and {*present} <= {*VERTICAL}):
            return
        columns, steady = np.array([*present.values()]), record._replace(level_sd=LEVEL_SD)
        lags = min(self.lags, int(record.runs[:, columns].min(axis=1).max()) - 2)
        if lags < _LEAST_ROWS or not _supported_lags(record, columns, _LEAST_LAGS):
            return
        if len(triples) > 1:
            spectrum = yield from joint_spectrum(steady, present, triples, self._network)
        else:
            spectrum = yield from triple_spectrum(steady, present, triples[0], self._network)
        coefficients = yule_walker(spectrum, record.level_covariance(lags))
        yield (100 + 3 * lags) * CALL
        yield from self._adopt(record, columns, np.full(len(columns), lags), coefficients, 0)

    def _adopt(self, record: Record, columns: Indices, needs: Indices, coefficients: Floats, key: int) -> Work[None]:
        """The outputs come first among the columns, and each column is read as many lags back as it `needs`."""
        spec, lags = self._spec, coefficients.shape[1]
        outputs = columns[columns < len(spec.outputs)]
        rolled = yield from roll_out(coefficients, len(outputs), spec.steps, spec.averaged)
        if _is_stable(record, columns, lags, spec.steps, rolled[:, -1]):
            column, lag = np.nonzero(np.arange(lags) >= lags - needs[:, None])
            picked, gains = (lag - lags) * spec.columns + columns[column], rolled[column * lags + lag]
            by_column = np.bincount(columns[column], minlength=spec.columns)
            self.predictors[key] = Predictor(
                outputs, by_column, picked, gains.swapaxes(1, 2).astype(np.float32, order="C")
            )


def _lags(span: float, spec: Spec, columns: int = 1) -> int:
    return max(_LEAST_LAGS, round(min(span / spec.step, _MOST_LAGS_A_SECOND * span, _MOST_REGRESSORS / columns)))


def _supported_lags(record: Record, columns: Indices, lags: int) -> int:
    """Return the most lags, up to `lags`, that leave three whole windows a lag and a quarter of the rows, or 0."""
    runs = record.runs[:, columns].min(axis=1)
    rows = int(np.count_nonzero(runs))
    while lags >= _LEAST_LAGS and np.count_nonzero(runs > lags) < max(_LEAST_ROWS, 3 * lags, rows // 4):
        lags -= 1
    return lags if lags >= _LEAST_LAGS else 0


def _is_stable(record: Record, columns: Indices, lags: int, steps: int, last_lead: Floats) -> bool:
    """Return whether the forecasts at the last lead, from the newest windows, stay near the signal's own size."""
    windows = record.windows(columns, lags, record.usable(columns, lags)[-64:])[:, :, :-1]
    windows = windows - windows.mean(axis=2, keepdims=True)
    forecasts = windows.reshape(len(windows), -1) @ last_lead
    signal = np.abs(windows[:, : last_lead.shape[1]]).max(axis=(0, 2))
    return bool((np.abs(forecasts).max(axis=0) <= _RUNAWAY * signal * max(1, steps / lags) + 1e-9).all())
