from dataclasses import replace

import numpy as np
import pytest

from keelwatch.models.forecasting.catalogue import SHIPPED_FORECASTERS
from keelwatch.models.forecasting.trained.adapter import Adapted
from keelwatch.models.forecasting.trained.forecaster import Trained, extended_back
from keelwatch.models.store.folder import read_model

RATIOS = np.full((1, 4), 0.7)


@pytest.fixture(scope="module")
def shiplift():
    return Trained(read_model(SHIPPED_FORECASTERS["shiplift"], "forecast"))


def swaying(times):
    """[time, column] of a chamber that sways every 1.5 s, about a load that is not zero."""
    return 5e6 + 2e6 * np.sin(2 * np.pi * times / 1.5)[:, None].repeat(6, axis=1)


def test_the_first_row_after_the_last_gap_stands_in_for_all_before_it():
    past = np.array([[1, np.nan, 3, 4, 5], [1, 2, 3, np.nan, 5], [1, 2, 3, 4, np.nan]])[..., None]
    extended, enough = extended_back(past, past == past, least=2)
    assert extended[0, :, 0].tolist() == [3, 3, 3, 4, 5]
    assert enough.tolist() == [True, False, False]


@pytest.mark.parametrize("step", [0.02, 0.01])
def test_the_shiplift_is_forecast_from_under_a_second_of_data(shiplift, step):
    model = Adapted(shiplift, replace(shiplift.spec, step=step, steps=round(1 / step)))
    past = swaying(step * np.arange(1 - model.spec.window, 1))[None]
    age = step * np.arange(model.spec.window)[::-1, None]
    soon, too_soon = (model.predict(past, (age < known) & (past == past), None, RATIOS) for known in (0.85, 0.7))
    assert soon[0, 0] == pytest.approx(swaying(np.array([step]))[0, :2], abs=4e4)
    assert np.isnan(too_soon).all()


def test_a_sway_longer_than_the_fine_window_is_forecast_a_second_ahead(shiplift):
    noise = 6e3 * np.random.default_rng(0).standard_normal((800, 6))
    past, came = (swaying(np.arange(-799, 1) / 50) + noise)[None], swaying(np.arange(1, 51) / 50)[:, :2]
    error = shiplift.predict(past, past == past, None, RATIOS)[0] - came
    assert np.sqrt(np.mean(error**2)) < 0.35 * came.std()
