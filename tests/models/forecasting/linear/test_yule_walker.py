import numpy as np
import pytest

from keelwatch.models.forecasting.linear.autoregression import Record, finished, fit_ar, fit_var, roll_out
from keelwatch.models.forecasting.linear.joint_spectrum import with_marginal
from keelwatch.models.forecasting.linear.yule_walker import BINS, var_spectrum, yule_walker

# x[t] = FIRST x[t-1] + SECOND x[t-2] + e[t], in which the first channel drives the second.
FIRST, SECOND = np.array([[1.2, 0], [0.4, 0.9]]), np.array([[-0.7, 0], [0, -0.5]])
TRUE = np.array([SECOND, FIRST]).transpose(2, 0, 1)  # [column, lag, target column]


def spectrum():
    delay = np.exp(-1j * np.pi * (np.arange(BINS) + 0.5) / BINS)[:, None, None]
    transfer = np.linalg.inv(np.eye(2) - FIRST * delay - SECOND * delay**2)
    return transfer @ transfer.conj().swapaxes(1, 2)


def record(length=4000, **keys):
    rows = np.random.default_rng(0).standard_normal((length, 2))
    for t in range(2, length):
        rows[t] += FIRST @ rows[t - 1] + SECOND @ rows[t - 2]
    return Record(rows, np.ones_like(rows), np.arange(1, length + 1)[:, None].repeat(2, 1), 0 * rows, 1.0, **keys)


def test_the_wiener_predictor_of_a_vars_spectrum_is_its_own_recursion():
    coefficients = yule_walker(spectrum(), np.zeros((7, 7)))
    assert coefficients[:, -2:] == pytest.approx(TRUE, abs=1e-9)
    assert coefficients[:, :-2] == pytest.approx(0, abs=1e-9)


def test_a_large_error_in_the_level_gives_a_predictor_that_carries_any_list_and_slope_forward():
    coefficients = yule_walker(spectrum(), record(3, level_sd=300).level_covariance(20))
    ramp = np.array([[3.0], [-2.0]]) + np.array([[0.1], [0.05]]) * np.arange(21)
    assert np.einsum("cl,clo->o", ramp[:, :-1], coefficients) == pytest.approx(ramp[:, -1], abs=5e-3)


def test_the_spectrum_of_a_record_is_that_of_its_process():
    root = finished(var_spectrum(record(), np.arange(2), np.arange(2))).root
    estimate = (root @ root.conj().swapaxes(1, 2))[:, :2, :2]
    assert np.abs(estimate - spectrum()).sum() < 0.12 * np.abs(spectrum()).sum()


def test_a_var_fit_recovers_the_coefficients():
    made = record()
    own = [fit_ar(made, column, 2) for column in range(2)]
    assert finished(fit_var(made, np.arange(2), own, prior_sd=10)) == pytest.approx(TRUE, abs=0.03)


def test_a_knock_that_would_spoil_least_squares_does_not_spoil_an_ar_fit():
    made = record()
    made.rows[2000, 0] += 60
    plain = np.linalg.lstsq(np.column_stack([made.rows[:-2, 0], made.rows[1:-1, 0]]), made.rows[2:, 0])[0]
    assert plain != pytest.approx([-0.7, 1.2], abs=0.2)
    assert fit_ar(made, 0, 2).coefficients == pytest.approx([-0.7, 1.2], abs=0.03)


def test_rolling_out_gives_the_powers_of_the_companion_matrix():
    companion = np.block([[FIRST, SECOND], [np.eye(2), np.zeros((2, 2))]])
    older, newest = np.array([0.3, -1.0]), np.array([2.0, 0.5])
    expected = [(np.linalg.matrix_power(companion, lead) @ [*newest, *older])[:2] for lead in range(1, 21)]
    rolled = finished(roll_out(TRUE, 2, 20, averaged=False))
    assert np.tensordot(np.column_stack([older, newest]).ravel(), rolled, 1) == pytest.approx(np.array(expected))


def test_whittles_recursion_gives_the_solution_of_the_block_toeplitz_equations():
    lags, omega = 9, np.pi * (np.arange(BINS) + 0.5) / BINS
    noisy = spectrum() + np.diag([3.0, 0.5])  # which no VAR of few lags has
    covariance = [
        np.mean(noisy * np.exp(1j * omega * lag)[:, None, None], axis=0).real for lag in range(-lags, lags + 1)
    ]
    joint = np.block([[covariance[row - lag + lags] for lag in range(lags)] for row in range(lags + 1)])
    expected = np.linalg.solve(joint[:-2], joint[-2:].T).reshape(lags, 2, 2).swapaxes(0, 1)
    assert yule_walker(noisy, np.zeros((lags + 1, lags + 1))) == pytest.approx(expected, abs=1e-9)


def test_a_new_marginal_leaves_the_regression_of_the_rest_on_it_and_the_residual_spectrum():
    old, target = spectrum(), np.full((BINS, 1, 1), 2.0 + 0j)
    new = with_marginal(old, np.array([0]), target, share=1)
    assert new[:, :1, :1] == pytest.approx(target)
    assert new[:, 1, 0] / new[:, 0, 0] == pytest.approx(old[:, 1, 0] / old[:, 0, 0])
    assert np.linalg.inv(new)[:, 1, 1] == pytest.approx(np.linalg.inv(old)[:, 1, 1])
