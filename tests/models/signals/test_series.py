import numpy as np
import pytest

from keelwatch.models.signals.series import TimeSeries


def sampled(times, period=0.1):
    series = TimeSeries()
    series.set_period(period)
    for time in times:
        series.add(float(time), float(np.sin(time)))
    return series


@pytest.mark.parametrize("lost", [(), (97,), (95,), (96, 98)])
def test_the_mean_is_the_trapezoid_rules_whether_or_not_the_samples_keep_their_beat(lost):
    times = np.delete(np.arange(101) / 10, lost)
    series, inside = sampled(times), np.union1d(times[times > 9.5], [9.5])
    assert series.at(9.5) == pytest.approx(np.sin(9.5), abs=1e-5)
    assert series.mean(9.5, 10.0) == pytest.approx(np.trapezoid(np.sin(inside), inside) / 0.5, abs=1e-5)


def test_a_series_with_no_known_rate_is_read_between_its_samples():
    assert sampled([0.0, 0.1, 0.2, 0.3], period=np.inf).at(0.15) == pytest.approx(np.sin(0.15), abs=1e-5)


@pytest.mark.parametrize("lost", [(), (95,), (93, 97, 98)])
def test_steps_are_read_at_their_own_times(lost):
    series = sampled(np.delete(np.arange(101) / 10, lost))
    assert series.steps_to(10.0, 0.5, 4) == pytest.approx(np.sin([8.5, 9, 9.5, 10]), abs=1e-4)


def test_the_oldest_step_that_is_known_stands_in_for_those_before_it():
    assert sampled(np.arange(8) / 10).steps_to(0.7, 0.5, 4) == pytest.approx(np.sin([0.2, 0.2, 0.2, 0.7]))
