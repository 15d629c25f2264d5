from types import SimpleNamespace

import numpy as np
import pytest

from keelwatch.models.forecasting.ensemble.blend import PointForecast
from keelwatch.models.forecasting.uncertainty.predictive import Derived, PredictiveEnsemble
from keelwatch.models.signals.channels import MOTIONS

LEADS, STEP = 20, 0.5


def test_a_points_errors_are_the_change_in_its_forecast_when_the_motions_err_a_little():
    errors = 0.01 * np.random.default_rng(0).standard_normal((len(MOTIONS), LEADS, 1)).astype(np.float32)
    uncertainty = SimpleNamespace(is_proven=True, errors=lambda outputs, scale, leads: errors[outputs, :leads])
    derived = Derived({f"tip.{i}": (0, i) for i in range(5)}, [(-10.0, 8.0, -15.0)], [0.0], False)
    at_rest = dict.fromkeys(MOTIONS, SimpleNamespace(steps_to=lambda time, step, count: [0.0] * count))

    def ensemble(mean):
        known = {name: (i, 0.0) for i, name in enumerate(MOTIONS)}
        return PredictiveEnsemble(0, STEP, PointForecast(mean, 0, 0, [], None), uncertainty, known, at_rest, derived)

    still, moved = ensemble(np.zeros((LEADS, len(MOTIONS)))), ensemble(errors[..., 0].T.astype(float))
    for name, error in zip(derived.places, still.errors(list(derived.places), 15), strict=True):
        assert error[:, 0] == pytest.approx((moved.means[name] - still.means[name])[:15], abs=1e-4)
