import json
import tracemalloc

import msgspec
import numpy as np
import pytest
from scipy.signal import lfilter

from keelwatch.daemon.config import Config, cost
from keelwatch.daemon.config.cost import estimate_cost, estimate_parts, refusals
from keelwatch.daemon.engine.core import Engine
from keelwatch.daemon.engine.learned import LearnedRows
from keelwatch.models.signals.channels import MOTIONS
from keelwatch.models.signals.samples import Sample
from tests.helpers import keelwatch


@pytest.mark.slow
def test_the_memory_of_a_two_minute_horizon_is_small_and_near_its_estimate():
    config = msgspec.convert({"forecasts": {"motion": {"horizon": 120, "rate": 2}}}, Config)
    rows = lfilter([0.02], [1, -1.85, 0.95], np.random.default_rng(0).standard_normal((1320, 6)), axis=0)
    engine = Engine(config)
    engine.restore(LearnedRows("motion", config).arrays({"adaptive": rows[:1200]}, (0.5, False)))
    tracemalloc.start()
    samples = (Sample("imu", i / 2, dict(zip(MOTIONS, row, strict=True))) for i, row in enumerate(rows[1200:].tolist()))
    forecasts = sum(message.topic == "forecast/motion" for sample in samples for message in engine.handle(sample))
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert forecasts > 80
    estimate = estimate_parts(config)["forecasts"].megabytes
    assert 0.5 * estimate < megabytes < estimate < 70


def lifts(count, **forecast):
    operations = {f"lift{i}": {"limits": {"heave": 1, "roll": 2}, "duration": 5} for i in range(count)}
    return {"operations": operations, "forecasts": {"motion": forecast}}


def test_an_operation_is_priced_at_its_forecasts_rate_and_in_its_dearest_set():
    def cores(document):
        return estimate_parts(msgspec.convert(document, Config))["operations"].cores

    assert cores(lifts(3, rate=20, horizon=2)) == pytest.approx(30 * cores(lifts(1, rate=2, horizon=20)))
    night = {"operations": {"lift0": {"limits": dict.fromkeys(MOTIONS, 1), "duration": 5}}}
    assert cores(lifts(1) | {"sets": {"night": night}}) == cores(night) > cores(lifts(1))


def test_a_slow_computer_is_refused_what_a_fast_one_may_run():
    config = msgspec.convert(lifts(32, rate=10), Config)
    assert estimate_cost(config, 5).cores == pytest.approx(5 * estimate_cost(config).cores)
    assert not list(refusals(config, 1))
    (refusal,) = refusals(config, 5)
    assert "may not keep up" in refusal
    assert "the largest parts are operations" in refusal


def test_check_states_the_cost_and_refuses_sixteen_forecasts_of_300_steps(write, monkeypatch):
    monkeypatch.setattr(cost, "slowness", lambda: 1.0)

    def check(count):
        document = {"forecasts": {f"f{i}": {"horizon": 150} for i in range(count)}}
        return keelwatch("check", "--config", write("a.yaml", json.dumps(document)))

    assert "MB of memory" in check(2).stdout
    refused = check(16)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "at most 400 is allowed; the largest parts are forecasts" in refused.stderr


def test_forecasts_with_many_inputs_that_took_more_memory_than_the_service_may_are_refused():
    """Seven such forecasts, with some limits and operations, were measured at 569 MB."""
    names = [f"c{i}" for i in range(92)]
    entries = {f"f{i}": {"outputs": names[12 * i :][:12], "inputs": names[-20:], "horizon": 60} for i in range(6)}
    document = {"channels": {name: {} for name in names}, "forecasts": {"motion": {"horizon": 60}} | entries}
    (refusal,) = refusals(msgspec.convert(document, Config), 1)
    assert "MB of memory" in refusal
