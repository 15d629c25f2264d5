import numpy as np
import pytest
from scipy.optimize import minimize

from keelwatch.models.forecasting.ensemble.stacking import Stack, StackParameters

PLAIN = StackParameters(memory=1e9, prior_worth=1e-9, least_shrinkage=1e-9, batch=500, gate_ratio=1e30)


def fed(stack, errors, steps=1, block=8):
    """The outcomes are 0, so each forecast [step, member] is its own error, at every lead."""
    for part in np.split(errors, len(errors) // block):
        stack.learn(np.zeros((block, 1)), np.tile(part[:, :, None, None], (1, 1, steps, 1)))
    return stack.shares(np.zeros((errors.shape[1], steps, 1)))[..., 0]


def drawn(covariance, count):
    return np.random.default_rng(0).multivariate_normal(np.zeros(len(covariance)), covariance, count)


@pytest.mark.parametrize("steps", [1, 150])
def test_independent_errors_are_weighted_by_their_inverse_variances(steps):
    weights = fed(Stack(steps, 1, 1, np.ones(3), PLAIN), drawn(np.diag([1, 2, 4]), 3072), steps)
    assert weights == pytest.approx(np.tile([[4 / 7], [2 / 7], [1 / 7]], steps), abs=0.035)


def test_a_weight_that_would_be_negative_is_held_at_zero_as_a_quadratic_program_has_it():
    covariance = np.array([[1, 1.8, 0], [1.8, 4, 0], [0, 0, 2]])
    assert np.linalg.solve(covariance, np.ones(3))[1] < 0
    sums_to_one = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: w @ covariance @ w, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=sums_to_one).x
    assert fed(Stack(1, 1, 1, np.ones(3), PLAIN), drawn(covariance, 3072))[:, 0] == pytest.approx(best, abs=0.03)


def test_an_absent_member_leaves_its_weight_to_the_rest_and_with_none_there_is_no_forecast():
    stack = Stack(1, 2, 1, np.array([6.0, 3, 1]), StackParameters())
    mixed = stack.mix(np.array([[[np.nan, np.nan]], [[1, np.nan]], [[5, np.nan]]]))[0]
    assert mixed[0] == pytest.approx(2)
    assert np.isnan(mixed[1])


def test_the_best_member_is_gated_within_seconds_of_failing_and_returns_when_it_recovers():
    stack, usual = Stack(1, 1, 1, np.array([20.0, 1]), StackParameters()), drawn(np.diag([1, 9]), 960)
    assert fed(stack, usual)[0, 0] > 0.85
    assert fed(stack, usual[:8] * [30, 1])[0, 0] < 0.01
    assert fed(stack, usual[:120])[0, 0] > 0.8


def test_a_member_that_has_never_forecast_does_not_change_the_others_weights():
    errors = drawn(np.diag([1, 2]), 96)
    alone = fed(Stack(1, 1, 1, np.array([1.0, 3]), StackParameters()), errors)
    stack = Stack(1, 1, 1, np.array([1.0, 3, 100]), StackParameters())
    with_absent = fed(stack, np.column_stack([errors, np.full(96, np.nan)]))
    assert with_absent[:2] / with_absent[:2].sum() == pytest.approx(alone, abs=1e-3)
    assert with_absent[2] == pytest.approx(100 / 104, abs=1e-3)
