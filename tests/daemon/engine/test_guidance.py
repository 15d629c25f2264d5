import msgspec
import numpy as np
import pytest

from keelwatch.daemon.config import Config
from keelwatch.daemon.engine import Engine
from keelwatch.daemon.engine.hull_state import learned_hull
from keelwatch.daemon.events import Reconfigured
from keelwatch.daemon.messages import encode
from keelwatch.models.errors import InputError
from keelwatch.models.ocean.hull import ClosedFormHull
from keelwatch.models.ocean.table import read_table, shipped_tables
from keelwatch.models.sea_state.protocol import apart
from keelwatch.models.signals.samples import Sample
from tests.support.voyages import MOTIONS, true_motions, voyage

pytestmark = pytest.mark.slow
SUPPLY = {"length": 82.8, "beam": 19.2, "draught": 6}
SEA = [(2.5, 9, 40, 12, 2)]
LIFT = {"lift": {"limits": {"roll": 4, "tip.heave": 3, "wind_speed": 15}, "duration": 30}}
TIP = {"tip": [-25, 8, -10]}


@pytest.fixture(scope="module")
def hull():
    return read_table(shipped_tables()["offshore-vessel"])


class Voyage:
    def __init__(self, samples, state=None, vessel=SUPPLY, **keys):
        self.config = msgspec.convert({"vessel": vessel, "forecasts": {}, **keys}, Config)
        self.engine, self.guidance, self.seas = Engine(self.config, rig=True), [], []
        self.engine.restore(state or {})
        self.add(samples)

    def add(self, events):
        for event in events:
            for topic, payload in self.engine.handle(event):
                {"guidance": self.guidance, "sea_state": self.seas}.get(topic, []).append(payload)
        assert not [part.trace for _, part in self.engine.isolation.items() if part.trace]


def without(samples, *names):
    return [Sample(s.source, s.time, {k: v for k, v in s.values.items() if k not in names}) for s in samples]


@pytest.fixture(scope="module")
def two_legs(hull):
    return Voyage(voyage(hull, SEA, [(160, 3.0, 700), (100, 3.0, 560)]), operations=LIFT, points=TIP)


def test_the_payload_is_as_the_interface_says(two_legs):
    assert two_legs.guidance[0].time < 300
    assert np.diff([each.time for each in two_legs.guidance]).max() <= 60
    last = msgspec.json.decode(encode(two_legs.guidance[-1]))
    assert last["headings"] == list(range(0, 360, 10))
    assert {0, 3} <= set(last["speeds"])
    assert list(last["channels"]) == [*MOTIONS, "tip.heave"]
    for band in last["channels"].values():
        lower, rms, upper = (np.array(band[key]) for key in ("lower", "rms", "upper"))
        assert rms.shape == (len(last["speeds"]), 36)
        assert ((lower > 0) & (lower < rms) & (rms < upper)).all()


def test_motion_on_other_headings_and_at_rest_is_predicted_within_its_band(two_legs, hull):
    last = two_legs.guidance[-1]
    for speed in (3.0, 0.0):
        for name, truth in true_motions(hull, SEA, speed, last.channels, TIP).items():
            rms, lower, upper = np.array(msgspec.structs.astuple(last.channels[name]))[:, last.speeds.index(speed)]
            assert np.abs(rms / truth.rms - 1).mean() < 0.2
            assert ((lower < truth.rms) & (truth.rms < upper)).mean() > 0.7


def test_the_advice_is_to_head_into_the_sea_and_names_what_it_cannot_predict(two_legs):
    first = next(each for each in two_legs.guidance if each.time > 600).advice
    assert min(apart(first.heading, 40), apart(first.heading, 220)) <= 30
    assert first.text.startswith(f"come to {first.heading:03.0f}°")
    assert "lift workable" in first.text
    assert "if wind_speed allows" in first.text
    assert first.through_beam_sea == (apart(first.heading, 40) < 90)


def test_a_real_turn_is_scored_once_against_no_change(two_legs):
    last = two_legs.guidance[-1]
    assert (last.last_turn.heading_before, last.last_turn.heading) == pytest.approx((160, 100), abs=3)
    assert {score.turns for score in last.score.values()} == {1}
    before, predicted, measured, _ = last.last_turn.channels["roll"]
    assert last.score["roll"].error == pytest.approx(abs(predicted / measured - 1), abs=0.002)
    assert last.score["roll"].no_change_error == pytest.approx(abs(before / measured - 1), abs=0.002)


def test_the_sea_does_not_turn_with_her(two_legs):
    later = [sea for sea in two_legs.seas if sea.time > 300]
    assert max(apart(sea.direction_true, 40) for sea in later) < 10
    assert later[-1].hs_range[0] < 2.5 < later[-1].hs_range[1]


def test_the_hull_and_the_scores_outlast_a_restart_but_not_a_change_of_draught(two_legs, hull):
    assert two_legs.guidance[-1].hull.roll_period == pytest.approx(9.5, rel=0.04)
    state = two_legs.engine.state()
    assert learned_hull(two_legs.config, state).roll_period == pytest.approx(9.5, rel=0.05)
    assert learned_hull(two_legs.config, {}).roll_period > 10.5
    deeper = msgspec.convert({"vessel": SUPPLY | {"draught": 7}}, Config)
    assert learned_hull(deeper, state).hours == 0
    again = Voyage(voyage(hull, SEA, [(40, 3.0, 280)], seed=1), state).guidance[-1]
    assert again.hull.hours > 0.3
    assert again.score["roll"].turns == 1


@pytest.mark.parametrize("spoil", [lambda a: a[:, :5], lambda a: a * np.nan, lambda a: -1e6 * a])
def test_a_damaged_hull_is_refused(two_legs, spoil):
    state = {key: spoil(a) if key.endswith("information") else a for key, a in two_legs.engine.state().items()}
    with pytest.raises(ValueError, match=r"shape|positive definite"):
        learned_hull(two_legs.config, state)


def test_a_change_of_loading_is_noticed(two_legs):
    tender = ClosedFormHull(**SUPPLY, roll_period=12.5)
    last = Voyage(voyage(tender, [(2.5, 11, 40, 12, 2)], [(120, 0.0, 800)]), two_legs.engine.state()).guidance[-1]
    assert last.hull.loading_changed is not None
    assert last.hull.roll_period == pytest.approx(12.5, rel=0.05)
    assert two_legs.guidance[-1].hull.loading_changed is None


def test_a_configured_table_is_used(hull):
    run = Voyage(voyage(hull, SEA, [(60, 0.0, 520)]), vessel=SUPPLY | {"transfer_functions": "offshore-vessel"})
    last = run.guidance[-1]
    assert (last.hull.source, last.speeds[-1] <= hull.speeds[-1]) == ("table", True)
    assert last.hull.roll_period == pytest.approx(9.5, rel=0.03)
    assert last.channels["roll"].rms[0] == pytest.approx(true_motions(hull, SEA, 0.0)["roll"].rms, rel=0.3)


def test_a_new_operation_is_taken_up_and_a_lost_compass_makes_all_unknown(hull):
    samples = voyage(hull, SEA, [(130, 0.0, 460)])
    run = Voyage(samples[:280])
    assert "roll" in run.guidance[-1].advice.text
    lift = msgspec.convert({"operations": LIFT, "points": TIP}, Config)
    run.add([Reconfigured({}, lift.operations, lift.points, "a test"), *samples[280:360]])
    assert "tip.heave" in run.guidance[-1].channels
    assert run.guidance[-1].operations["lift"].not_predicted == ["wind_speed"]
    run.add(without(samples[360:], "heading"))
    assert (run.guidance[-1].channels, run.guidance[-1].advice.text) == ({}, "unknown: no heading is arriving")


def test_with_no_speed_there_is_no_advice_and_nothing_is_remembered(hull):
    run = Voyage(without(voyage(hull, SEA, [(130, 0.0, 280)]), "speed"))
    assert run.guidance[-1].advice.text.startswith("unknown: no speed")
    assert learned_hull(run.config, run.engine.state()).hours == 0


def test_a_centimetre_of_heave_gives_no_direction_and_no_guidance(hull):
    samples = voyage(hull, [(0.4, 4.5, 40, 12, 2)], [(70, 0.0, 300)])
    assert np.std([sample.values["heave"] for sample in samples]) < 0.02
    run = Voyage(samples)
    assert {(sea.direction, sea.hs) for sea in run.seas} == {(None, None)}
    assert not run.guidance


def test_a_radars_figures_are_weighed_in_and_stand_alone_in_a_calm(hull):
    def last(sea):
        samples = voyage(hull, [sea], [(130, 0.0, 280)])
        radar = Sample("radar", 100.0, {"radar.hs": sea[0] * 1.2, "radar.direction": 50.0, "radar.tp": 0.0})
        return Voyage(
            [*samples[:100], radar, *samples[100:]],
            wave_sensors={"radar": {}},
            forecasts={"motion": {"models": ["persistence"]}},
        ).seas[-1]

    rough = last(SEA[0])
    assert (rough.hs, rough.direction_true) == (pytest.approx(2.9, abs=0.2), pytest.approx(47, abs=4))
    calm = last((0.3, 3.5, 40, 12, 2))
    assert (calm.hs, calm.direction_true, calm.tp) == (0.36, 50, None)


def test_wind_sea_and_swell_are_told_apart(hull):
    seas = [(2.5, 7, 20, 6, 2.5), (2, 13, 260, 30, 3)]
    last = Voyage(voyage(hull, seas, [(60, 0.0, 900)], wind_speed=13.0, wind_angle=-35.0)).seas[-1]
    found = {system.kind: (system.hs, system.tp, system.direction_true) for system in last.systems}
    for kind, (hs, tp, direction, *_) in zip(("wind sea", "swell"), seas, strict=True):
        assert found[kind][:2] == pytest.approx((hs, tp), rel=0.25)
        assert apart(found[kind][2], direction) < 15


def test_a_gyros_bias_is_no_turn_when_there_is_no_compass(hull):
    last = Voyage(without(voyage(hull, SEA, [(130, 0.0, 300)], yaw_rate=0.2), "heading")).seas[-1]
    assert (apart(last.direction, 270) < 20, last.direction_true) == (True, None)


def test_a_sea_that_doubles_is_followed_within_six_minutes(hull):
    risen, legs = [(5, 9, 40, 12, 2)], [(160, 0.0, 600)]
    run = Voyage(voyage(hull, SEA, legs) + voyage(hull, risen, legs, seed=1, start=600)[:360])
    assert run.seas[-1].hs == pytest.approx(5, rel=0.25)
    assert run.guidance[-1].channels["roll"].upper[0][16] > true_motions(hull, risen, 0.0)["roll"].rms[16]


@pytest.mark.parametrize("more", [{"forecasts": {}}, {"wave_sensors": {"buoy": {"east": 0, "north": 400}}}])
def test_a_missing_table_is_an_error_ashore_and_does_not_stop_the_daemon(more):
    config = msgspec.convert({"vessel": SUPPLY | {"transfer_functions": "lost.csv"}, **more}, Config)
    with pytest.raises(InputError, match=r"lost\.csv"):
        Engine(config)
    context = Engine(config, skip_damaged_models=True).context
    assert ["lost.csv" in each for each in context.damaged_models] == [True]
    assert learned_hull(config, {}, context.hull).base.length == SUPPLY["length"]
