import math
from functools import partial
from itertools import chain

import numpy as np
import pytest
from msgspec.structs import replace

from keelwatch.daemon.config import Config, load_config
from keelwatch.daemon.engine import Engine
from keelwatch.daemon.events import Recalled
from keelwatch.daemon.formats.recordings import Recording
from keelwatch.daemon.messages import Alert
from keelwatch.models.scoring.statistics import Summary
from keelwatch.models.signals.channels import ACCELERATIONS, MOTIONS
from keelwatch.presets import PRESETS
from keelwatch.workflows.analysis import Analysis
from tests.helpers import Run, config, simulation, stream, swell
from tests.support.scoring import rms, series
from tests.support.seas import only

rolling = partial(swell, phase=1.0)


@pytest.fixture(scope="module")
def tip():
    """An MRU off to one side, and true sensors at the tip."""
    quiet = {"noise": {"all": 0}, "resolution": {"all": 0}, "at": [-25, 8, -12], "point": "true"}
    sensors = {
        "imu": {"type": "mru", "at": [10, -2, 0]},
        "a": {"type": "mru", **quiet},
        "b": {"type": "accelerometer", **quiet},
    }
    sea = [{"hs": 3, "tp": 9, "direction": 60}]
    samples = list(simulation(hull={"table": "offshore-vessel"}, sea=sea, sensors=sensors).samples(500))
    truth = {name: series(samples, f"true.{name}") for name in ("heave", *ACCELERATIONS)}
    truth["heave"][1] -= truth["heave"][1].mean()
    truth["heave_rate"] = truth["heave"][0], np.gradient(truth["heave"][1], 0.1)
    listed = [replace(s, values=s.values | {"heave": s.values["heave"] + 0.7}) for s in only(samples, MOTIONS)]
    limits = {"tip": {"channel": "tip.heave_rate", "above": 1.5}}
    run = Run(listed, points={"tip": [-25, 8, -12]}, inputs=[{"topic": "imu", "at": [10, -2, 0]}], limits=limits)
    return run, truth


@pytest.mark.parametrize(
    ("name", "share"), [("heave", 0.04), ("heave_rate", 0.09), *((name, 0.5) for name in ACCELERATIONS)]
)
@pytest.mark.slow
def test_a_points_channels_are_measured_and_forecast(tip, name, share):
    run, (times, values) = tip[0], tip[1][name]
    truth, rows = partial(np.interp, xp=times, fp=values), run.on("measured")[400:]
    assert rms([row[f"tip.{name}"] - truth(row["time"]) for row in rows]) < share * values.std()
    made = [forecast for forecast in run.forecasts if 250 < forecast.time < 480]
    came = np.array([truth(forecast.time + 0.5 * np.arange(1, 41)) for forecast in made])
    mean, upper = (np.array([getattr(f.channels[f"tip.{name}"], side) for f in made]) for side in ("mean", "upper"))
    assert rms((mean - came)[:, :6]) < 0.35 * values.std()
    assert 0.82 < np.mean(np.abs(mean - came) < upper - mean) < 0.99  # the band also holds the sensor's noise


@pytest.mark.slow
def test_a_point_is_open_to_limits_and_is_unknown_without_its_motions(tip):
    assert {"warning", "alarm"} == {alert.priority for alert in tip[0].active("tip")}
    samples = stream(np.arange(0, 60, 0.5), heave=swell, pitch=rolling)
    last = Run(samples, points={"bow": [40, 0, 0], "side": [0, 8, 0]}).on("measured")[-1]
    assert {name for name in last if "." in name} == {"bow.heave", "bow.heave_rate", "bow.accel_z"}


@pytest.mark.slow
def test_palmers_significant_heave_rate_is_on_the_right_side_of_the_helideck_limit(measured_data):
    analysis = Analysis(load_config(PRESETS["helideck"]))
    messages = list(analysis.messages(Recording(measured_data / "motion/palmer.csv", Config())))
    last = [message.payload for message in messages if message.topic == "statistics"][-1]
    assert last.channels["deck.heave_rate"]["significant_amplitude"] == pytest.approx(1.41, abs=0.04)
    assert {name for name, alert in analysis.engine.board.alerts.items() if alert.active} == {
        *("deck_heave_rate", "deck_pitch", "deck_inclination")
    }


@pytest.mark.parametrize("period", [4.5, 6, 9])
def test_significant_heave_rate_from_a_sensor_of_one_hertz_is_that_of_the_sines(period):
    omegas = math.tau / period * np.array([0.8, 1.0, 1.13])
    samples = stream(np.arange(400.0), heave=lambda t: np.sin(np.outer(t, omegas)).sum(axis=1))
    last = Run(samples, points={"deck": [0, 0, 0]}, forecasts={}).on("statistics")[-1]
    expected = 2 * math.sqrt(omegas @ omegas / 2)
    assert last.channels["deck.heave_rate"]["significant_amplitude"] == pytest.approx(expected, rel=0.03)


def test_limits_on_rolling_statistics():
    def limit(statistic, above, channel="roll"):
        return {"channel": channel, "statistic": statistic, "above": above, "window": 100, "lookahead": 0}

    limits = {
        "rms": limit("rms", 2),
        "significant": limit("significant", 4.5),
        "most": limit("maximum", 4.5, "inclination"),
    }
    samples = stream(
        np.arange(0, 400, 0.5), roll=lambda t: np.interp(t, [200, 210], [3, 1]) * np.sin(t), pitch=lambda t: 0 * t + 4
    )
    run = Run(samples, limits=limits, forecasts={})
    assert "RMS roll reached 2.1" in run.active("rms")[0].message
    assert not run.active("significant")
    quiet = Run(samples[500:], limits=limits, forecasts={}).on("alert/most")
    assert ["have not been seen" in alert.message for alert in quiet] == [True, False]
    assert [alert.time for alert in run.on("alert/most") if not alert.active][-1] == pytest.approx(303, abs=4)


@pytest.mark.slow
def test_rayleighs_extremes_are_the_criterias():
    summary = Summary(0, 2, 4, 5, 10, 1200)
    assert summary.probable_maximum(1200) == pytest.approx(2 * math.sqrt(2 * math.log(120)))
    samples = stream(np.arange(0, 200, 0.5), roll=swell)
    limits = {name: {"channel": "roll", "above": above} for name, above in (("near", 1), ("far", 9))}
    chances = [each.limits for each in Run(samples, limits=limits).on("statistics")]
    assert (chances[0], chances[-1]) == ({"near": None, "far": None}, {"near": 1, "far": 0})


def test_an_alarm_from_before_a_restart_stands_until_it_is_seen_to_end():
    engine = Engine(config(limits={"heavy": {"channel": "roll", "above": 5}}))
    alarm = Alert(1, True, "alarm", False, "roll reached 9 deg")
    assert [
        message.topic for message in chain(*(engine.handle(Recalled(name, alarm)) for name in ("heavy", "removed")))
    ] == ["alert/heavy"]
    said = [
        m.payload
        for s in stream(np.arange(0, 40, 0.5), roll=swell)
        for m in engine.handle(s)
        if m.topic == "alert/heavy"
    ]
    assert [(alert.time, alert.active, alert.acknowledged) for alert in said] == [(28, False, False)]
    assert said[0].message == "roll reached 9 deg; now roll is within 5 deg"
