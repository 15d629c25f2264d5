import numpy as np
import pytest
from scipy.signal import lfilter

from keelwatch.models.forecasting.ensemble.blend import RETRY_AFTER, Blend
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.signals.ring import Ring
from keelwatch.workflows.evaluation import futures
from tests.processes import OSCILLATOR, SPEC, adaptive, drive, outcomes, process
from tests.support.scoring import rms, series
from tests.support.seas import VERTICAL, only, random_sea


@pytest.mark.slow
def test_error_and_band_reach_the_closed_form_of_an_oscillator():
    rows = process(4000)
    mean, half_width = (part[1500 : -SPEC.steps] for part in drive([adaptive()], rows))
    errors = outcomes(rows)[1500:] - mean
    best = np.sqrt(np.cumsum(lfilter([1], OSCILLATOR, np.eye(SPEC.steps)[0]) ** 2))
    assert rms(errors, axis=(0, 2)) == pytest.approx(best, rel=0.06)
    assert np.mean(np.abs(errors) <= half_width) == pytest.approx(0.9, abs=0.02)


@pytest.mark.slow
def test_a_blend_learns_to_ignore_a_model_that_is_out_of_its_depth():
    class Wrong:
        spec = SPEC

        def predict(self, past, valid, planned=None, static=None):
            return -past[:, -1:, :2].repeat(SPEC.steps, axis=1)

    rows = process(1500)
    alone, blended = (
        (drive([adaptive(), *others], rows)[0][: -SPEC.steps] - outcomes(rows))[:, 0] for others in ([], [Wrong()])
    )
    assert rms(blended[40:160]) < 1.05 * rms(alone[40:160])
    assert rms(blended[1000:]) < 1.01 * rms(alone[1000:])


def test_a_model_that_fails_is_dropped_and_tried_again_later():
    class Flaky:
        spec, calls = SPEC, 0

        def predict(self, past, valid, planned=None, static=None):
            self.calls += 1
            if self.calls == 50:
                raise RuntimeError("out of memory")
            return np.zeros((1, SPEC.steps, 2))

    blend, failures = Blend(SPEC, {"adaptive": adaptive(), "flaky": Flaky()}), []
    for row in process(60 + RETRY_AFTER):
        blend.learn(row[:2], prediction := blend.forecast(row))
        failures.append(dict(blend.failures))
        assert np.isfinite(prediction.mean).all()
    assert failures[48:51] == [{}, {"flaky": "out of memory"}, {"flaky": "out of memory"}]
    assert failures[-1] == {}


def test_a_ring_shows_its_newest_rows_in_order():
    ring = Ring(3, 1)
    for value in range(50):
        ring.append([value])
        assert ring.last().ravel().tolist() == list(range(max(value - 2, 0), value + 1))


@pytest.mark.slow
def test_a_minute_after_a_restart_every_member_has_been_fitted_to_what_was_saved():
    spec, samples = Spec(VERTICAL, (), 0.5, 20), only(random_sea(3).samples(1500), VERTICAL)
    rows = np.column_stack([series(samples, name)[1] for name in VERTICAL])
    steady, restarted = adaptive(spec), adaptive(spec)
    drive([steady], rows[:2400], spec)
    restarted.restore(steady.state())
    errors = [
        rms((drive([model], rows[2420:], spec)[0] - futures(rows[2420:], 20))[140:-20]) for model in (steady, restarted)
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.03)
