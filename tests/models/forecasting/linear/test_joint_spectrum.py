import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from keelwatch.models.forecasting.linear.autoregression import Record, finished, roll_out
from keelwatch.models.forecasting.linear.joint_spectrum import COVERING, joint_spectrum
from keelwatch.models.forecasting.linear.yule_walker import yule_walker
from keelwatch.models.signals.channels import MOTIONS
from keelwatch.models.store.runtime import spectrum_network
from keelwatch.workflows.evaluation import futures
from tests.support.scoring import rms, series
from tests.support.seas import RATE, autocovariance, only, random_sea, wiener

FITTED, LAGS, STEPS = 1500 * RATE, 112, 10 * RATE


def test_every_pair_of_motions_is_in_a_triple():
    assert all(any({a, b} <= {*triple} for triple in COVERING) for a in MOTIONS for b in MOTIONS)


@pytest.mark.slow
def test_six_motions_come_nearer_the_wiener_limit_than_with_the_uncorrected_var():
    sea = random_sea(77)
    samples = only(sea.samples(3000), MOTIONS)
    rows = np.column_stack([series(samples, name)[1] for name in MOTIONS])
    past, runs = rows[:FITTED], np.arange(1, FITTED + 1)[:, None].repeat(6, axis=1)
    record = Record(past, np.ones_like(past), runs, 0 * past, 1 / RATE)
    windows, came = sliding_window_view(rows, LAGS, axis=0)[FITTED - LAGS + 1 : -STEPS], futures(rows, STEPS)
    limit = rms((wiener(autocovariance(sea, 0, MOTIONS, 200), rows, STEPS) - came)[FITTED:-STEPS], axis=(0, 1))

    def over_the_limit(triples):
        columns = {name: place for place, name in enumerate(MOTIONS)}
        spectrum = finished(joint_spectrum(record, columns, triples, spectrum_network("cpu")))
        gains = finished(roll_out(yule_walker(spectrum, record.level_covariance(LAGS)), 6, STEPS, averaged=False))
        said = np.tensordot(windows.reshape(len(windows), -1), gains, 1)
        return np.mean(rms(said - came[FITTED:-STEPS], axis=(0, 1)) / limit)

    assert 1 < over_the_limit(COVERING) < min(1.08, over_the_limit(()) - 0.01)
