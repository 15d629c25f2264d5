import dataclasses
import json
import re
import subprocess
import sys

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import dlsim
from scipy.stats import ttest_rel

from keelwatch.models.errors import InputError
from keelwatch.models.forecasting.protocol import Spec
from keelwatch.models.forecasting.trained.forecaster import Trained
from keelwatch.models.scoring.errors import ErrorTally
from keelwatch.models.signals.channels import CHANNELS
from keelwatch.models.store.card import Layout
from keelwatch.models.store.folder import read_model, write_model
from keelwatch.models.training import fitting
from keelwatch.models.training.session import Session
from keelwatch.models.training.state_space import identify, reachable_states
from keelwatch.models.training.windows import Run, Windows, downsampled, surveyed
from keelwatch.reports.forecasts import paired_t_test
from tests.helpers import Run as Engine
from tests.helpers import keelwatch, merged, stream, swell
from tests.processes import SPEC, fitted, process
from tests.support.scoring import rms


def recording(write, name, rate=2, seconds=400, phase=0.0, header="time,heave,roll"):
    times = np.arange(0, seconds, 1 / rate)
    noise = np.random.default_rng(round(10 * phase)).normal(0, 0.01, (2, len(times)))
    rows = zip(times, swell(times, phase) + noise[0], 2 * swell(times, phase + 1) + noise[1], strict=True)
    return write(name, "\n".join([header, *(f"{t:.3f},{a:.4f},{b:.4f}" for t, a, b in rows)]))


@pytest.fixture
def recordings(write):
    return [recording(write, f"{i}.csv", phase=i) for i in range(3)]


@pytest.fixture
def arx(recordings, tmp_path):
    assert keelwatch("train", "motion", "--out", tmp_path / "arx", *recordings).exit_code == 0
    return tmp_path / "arx"


class TestClosedForms:
    def test_arx_recovers_an_oscillators_coefficients(self):
        weights = fitted("arx", iterated=True).arrays["weights"]
        assert weights[[0, 3], 0] == pytest.approx([-0.9, 1.5], abs=0.03)
        assert np.abs(weights[[1, 2, 4, 5], 0]).max() < 0.03

    def test_cubic_recovers_a_cubic_of_the_planned_input(self):
        spec = Spec(("speed",), ("rudder",), 1.0, 3, planned=("rudder",))
        rudder = np.random.default_rng(0).uniform(-1, 1, (3, 500))
        model = Trained(fitted("cubic", spec, [np.column_stack([u**3 - u, u]) for u in rudder], own_past=False))
        past, plan = np.zeros((1, 2, 2)), np.array([[[0.5], [-0.2], [0.9]]])
        assert model.predict(past, past == 0, plan) == pytest.approx(plan**3 - plan, abs=0.002)

    def test_n4sid_recovers_the_poles_and_gain_of_a_known_system(self):
        a, b, c = np.array([[0.8, 0.4], [-0.4, 0.8]]), np.array([[1.0], [0.5]]), np.array([[1.0, 0.0]])
        rng = np.random.default_rng(1)
        u = rng.standard_normal((5000, 1))
        y = dlsim((a, b, c, np.zeros((1, 1)), 1), u)[1] + 0.1 * rng.standard_normal(u.shape)
        found = identify(np.hstack([y, u]), outputs=1, order=2, block=15)
        assert np.sort_complex(np.linalg.eigvals(found.a)) == pytest.approx([0.8 - 0.4j, 0.8 + 0.4j], abs=0.02)
        gain = found.c @ np.linalg.solve(np.eye(2) - found.a, found.b)
        assert gain == pytest.approx(c @ np.linalg.solve(np.eye(2) - a, b), rel=0.05)
        assert (reachable_states(a, b), reachable_states(np.diag([0.5, 0.9]), np.array([[1.0], [0]]))) == (2, 1)

    def test_a_lead_never_reads_the_plan_beyond_it(self):
        spec = dataclasses.replace(SPEC, planned=("roll_rate",))
        model, past = Trained(fitted("arx", spec)), process(30)[None]
        plans = np.zeros((2, 10, 1))
        plans[1, 6:] = 5
        first, second = model.predict(past.repeat(2, axis=0), np.ones((2, 30, 3), bool), plans)
        assert first[:6] == pytest.approx(second[:6], abs=1e-5)

    def test_a_heading_is_forecast_the_same_after_any_number_of_turns(self):
        spec = Spec(("heading",), (), 1.0, 5)
        model = Trained(fitted("arx", spec, [np.cumsum(process(600, seed)[:, :1], axis=0) for seed in range(3)]))
        past = process(30)[None, :, :1]
        assert model.predict(past + 7200, past == past) - 7200 == pytest.approx(
            model.predict(past, past == past), abs=1e-3
        )


class TestWindows:
    @given(st.lists(st.integers(0, 59), max_size=4), st.integers(2, 8), st.integers(1, 5))
    def test_none_crosses_a_gap_or_joins_two_runs(self, gaps, window, steps):
        rows = np.arange(60.0)[:, None].copy()
        rows[gaps] = np.nan
        runs, spec = [Run("", rows, rows), Run("", rows + 60, rows + 60)], Spec(("heave",), (), 1.0, steps)
        windows = Windows(runs, surveyed(runs, spec, CHANNELS), Layout(window, 1, steps, 1))
        past, _, _, future = windows.raw(np.arange(len(windows)))
        whole = np.concatenate([past, future], axis=1)[..., 0]
        assert (np.diff(whole) == 1).all()
        assert (whole[:, 0] // 60 == whole[:, -1] // 60).all()

    def test_peak_preserving_downsampling_keeps_each_crest(self):
        rows = np.sin(0.09 * np.arange(2000.0))[:, None]
        plain, kept = (downsampled(Run("", rows, rows), 10, keep).rows[:, 0] for keep in (False, True))
        crests = np.flatnonzero((kept[1:-1] > kept[:-2]) & (kept[1:-1] > kept[2:])) + 1
        assert plain[crests].min() < 0.92 < 0.998 < kept[crests].min()
        assert np.mean(plain == kept) > 0.65


class TestFitting:
    @pytest.mark.slow
    def test_a_seed_gives_one_model_and_an_interrupted_fit_ends_the_same(self, tmp_path, monkeypatch):
        session = Session(device="cpu", checkpoints=tmp_path, quiet=True)
        unbroken, descend, epochs = fitted("gru", dropout=0.1, depth=2), fitting.Fit._descend, []

        def interrupted(fit, *arguments):
            epochs.append(fit.progress.epoch)
            if len(epochs) == 3:
                raise KeyboardInterrupt
            descend(fit, *arguments)

        monkeypatch.setattr(fitting.Fit, "_descend", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fitted("gru", session=session, dropout=0.1, depth=2)
        assert fitted("gru", session=session, dropout=0.1, depth=2).graph == unbroken.graph
        assert epochs == [1, 2, 3, 3, 4]
        assert fitted("gru", session=Session(1, "cpu", quiet=True), dropout=0.1, depth=2).graph != unbroken.graph

    def test_the_rate_is_halved_on_a_plateau_and_training_stops_early(self, capsys):
        noise = list(np.random.default_rng(0).standard_normal((2, 200, 3)))
        account = fitted("rnn", records=noise, session=Session(), epochs=100, patience=5, window=5).card.training
        assert account["epochs"] == account["best_epoch"] + 5
        assert "learning rate 0.0025" in capsys.readouterr().err

    @pytest.mark.slow
    def test_two_machines_share_a_study(self, recordings, tmp_path):
        storage = f"sqlite:///{tmp_path}/study.db"
        for machine in "ab":
            options = ("--out", tmp_path / machine, "--tune", 2, "--storage", storage)
            assert keelwatch("train", "motion", *options, *recordings).exit_code == 0
        study = optuna.load_study(study_name="motion-arx", storage=storage)
        assert len({str(trial.params) for trial in study.trials}) == 4
        assert read_model(tmp_path / "b", "forecast").card.scores["error"] == study.best_value


class TestFolder:
    def test_the_card_says_what_the_model_is(self, arx):
        card = json.loads((arx / "card.json").read_text())
        assert (card["format"], card["layout"]["window"], card["channels"]["step"]) == (1, 30, 0.5)
        assert [output["name"] for output in card["channels"]["outputs"]] == ["heave", "roll"]
        assert card["channels"]["outputs"][1]["highest"] == pytest.approx(3, abs=0.1)
        assert card["scores"]["error"] < 0.1 * card["scores"]["persistence_error"]

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("file", "change", "cause"),
        [
            ("weights.npz", lambda content: content[:-9], "damaged: weights.npz"),
            ("card.json", lambda content: content[:50], "damaged"),
            ("card.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "model format 2"),
            ("card.json", lambda content: content.replace(b'"window": 30', b'"window": 20'), "damaged"),
        ],
    )
    def test_damage_is_named(self, arx, file, change, cause):
        (arx / file).write_bytes(change((arx / file).read_bytes()))
        with pytest.raises(InputError, match=cause):
            read_model(arx, "forecast")

    def test_a_folder_that_holds_anything_else_is_never_replaced(self, arx, recordings):
        (arx / "notes.txt").write_text("mine")
        result = keelwatch("train", "motion", "--out", arx, *recordings)
        assert (result.exit_code, (arx / "notes.txt").read_text()) == (2, "mine")

    def test_a_folder_of_someone_elses_weights_is_never_replaced(self, recordings, tmp_path):
        (tmp_path / "theirs").mkdir()
        (weights := tmp_path / "theirs" / "weights.npz").write_text("mine")
        result = keelwatch("train", "motion", "--out", weights.parent, *recordings)
        assert (result.exit_code, weights.read_text()) == (2, "mine")

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("entry", "cause"),
        [
            ("horizon: 30", "its horizon is 20 s, and the forecast's 30 s"),
            ("outputs: [heave]", "it needs roll among the forecast's outputs"),
            ("outputs: [heave, roll, speed]", "none of them forecasts speed"),
        ],
    )
    def test_a_model_that_does_not_fit_is_refused_at_start(self, arx, write, entry, cause):
        config = write("c.yaml", f"forecasts: {{motion: {{models: [./arx], {entry}}}}}")
        for command in (["check"], ["run", "--rig"]):
            result = keelwatch(*command, "--config", config)
            assert (result.exit_code, cause in result.stderr) == (2, True)


class TestAboard:
    @pytest.mark.slow
    @pytest.mark.parametrize("rate", [1, 2, 5, 10])
    def test_another_sensor_rate_is_adapted_to(self, arx, rate):
        samples = stream(np.arange(0, 120, 1 / rate), heave=swell, roll=lambda t: 2 * swell(t, 1))
        run = Engine(samples, forecasts={"motion": {"models": [str(arx)]}})
        assert run.error("heave", swell, since=30) < 0.03

    @pytest.mark.slow
    def test_a_model_that_gives_nan_is_dropped_and_reported(self, arx):
        model = read_model(arx, "forecast")
        write_model(arx, model._replace(arrays={"weights": np.nan * model.arrays["weights"]}))
        samples = stream(np.arange(0, 150, 0.5), heave=swell, roll=swell)
        run = Engine(samples, forecasts={"motion": {"models": ["adaptive", str(arx)]}})
        assert run.error("heave", swell, since=80) < 0.1
        assert [(alert.priority, "dropped arx" in alert.message) for alert in run.active("model_fault")] == [
            ("caution", True)
        ]
        assert (
            Engine(samples, forecasts={"motion": {"models": [str(arx)]}}).active("model_fault")[0].priority == "warning"
        )

    @pytest.mark.slow
    def test_losing_an_input_that_the_only_model_needs_is_a_warning(self, recordings, write, tmp_path):
        entry = {"outputs": ["heave"], "inputs": ["roll"], "models": [str(tmp_path / "m")]}
        config = write("c.yaml", json.dumps({"forecasts": {"f": entry}}))
        assert keelwatch("train", "f", "--config", config, "--out", tmp_path / "m", *recordings).exit_code == 0
        samples = merged(stream(np.arange(0, 90, 0.5), heave=swell), stream(np.arange(0, 60, 0.5), "other", roll=swell))
        run = Engine(samples, forecasts={"f": entry})
        assert run.on("forecast/f")[-1].time < 63
        assert "no data for roll" in run.active("sensor_silent")[0].message
        assert "m was trained on this file" in keelwatch("evaluate", "f", "--config", config, recordings[0]).stderr

    @pytest.mark.slow
    def test_a_network_runs_without_torch(self, recordings, write, tmp_path):
        options = ("--model", "bilstm", "--set", "epochs=1", "--set", "downsample=2", "--set", "keep_peaks=true")
        assert keelwatch("train", "motion", "--out", tmp_path / "net", *options, *recordings).exit_code == 0
        config = write("c.yaml", "vessel: {length: 50, beam: 9, draught: 3}\nforecasts: {motion: {models: [net]}}")
        program = "import sys; sys.modules['torch'] = None; from keelwatch.cli import app; app()"
        for arguments in (["analyse", "--config", config], ["train", "motion", "--out", tmp_path / "plain"]):
            result = subprocess.run([sys.executable, "-c", program, *arguments, recordings[0]], capture_output=True)
            assert result.returncode == 0
        assert b'"net":1.0' in subprocess.check_output(
            [sys.executable, "-c", program, "analyse", "--config", config, recordings[0]]
        )

    @pytest.mark.parametrize(
        ("arguments", "code", "cause"),
        [
            (["motoin"], 2, "did you mean 'motion'"),
            (["motion", "--model", "lstn"], 2, "did you mean 'lstm'"),
            (["motion", "--set", "width=3"], 2, "'width' is not known"),
            (["motion", "--set", "window=0"], 2, "window"),
            (["motion", "--set", "window=900"], 1, "too little data"),
            (["sea-state"], 2, "takes no recording"),
        ],
    )
    def test_bad_usage_names_the_cause(self, recordings, tmp_path, arguments, code, cause):
        result = keelwatch("train", *arguments, "--out", tmp_path / "m", *recordings)
        assert (result.exit_code, cause in result.stderr, (tmp_path / "m").exists()) == (code, True, False)


class TestEvaluation:
    def test_measures_match_their_definitions(self):
        rng = np.random.default_rng(0)
        came = 5 + rng.standard_normal((3000, 1, 1))
        said, tally = came + rng.normal(0.1, 0.3, came.shape), ErrorTally()
        tally.add(said, came)
        error, found = came - said, tally.errors()
        smape = 100 * np.mean(abs(error) / ((abs(said) + abs(came)) / 2))
        expected = rms(error), abs(error).mean(), smape, 1 - rms(error) ** 2 / came.var(), rms(error) / np.ptp(came)
        assert [figure.item() for figure in found[:5]] == pytest.approx(expected)
        low, high = tally.interval(lambda errors: errors.bias).ravel()
        assert high - low == pytest.approx(2 * 1.96 * 0.3 / 3000**0.5, rel=0.4)
        assert paired_t_test(error.ravel()[:20]) == pytest.approx(
            tuple(ttest_rel(came.ravel()[:20], said.ravel()[:20]))
        )

    @pytest.mark.slow
    def test_the_report_is_whole_in_itself_and_names_stay_text(self, arx, write, tmp_path):
        config = write("c.yaml", "forecasts: {motion: {models: [adaptive, arx]}}")
        unseen, page = recording(write, "<b>$x_$.csv", phase=7), tmp_path / "report.html"
        result = keelwatch("evaluate", "motion", "--config", config, "--report", page, unseen)
        at_5_s = {
            name: float(error)
            for name, error in re.findall(r"heave, m +\| (\w+) +\| \S+ +\| \S+ +\| (\S+)", result.stdout)[:8]
        }
        assert list(at_5_s) == [
            "blend",
            "adaptive",
            "arx",
            "persistence",
            "mean",
            "autoregression",
            "autocorrelation",
            "var",
        ]
        assert at_5_s["mean"] == pytest.approx(np.sqrt(0.625), rel=0.05)
        assert at_5_s["blend"] < 0.05
        text = page.read_text()
        assert (text.count("<img"), "<b>" in text, "http" in re.sub(r"base64,[^\"]*", "", text)) == (4, False, False)
        assert all(word in text for word in ("Peak Matching", "Overestimation Ratio", "t-test", "Band coverage"))


class TestExplaining:
    @pytest.mark.slow
    def test_explain_finds_the_input_and_lag_that_drive_a_forecast(self, write, tmp_path):
        rudder, shaft = np.random.default_rng(0).standard_normal((2, 900))
        rows = (f"{t},{np.roll(rudder, 3)[t]:.4f},{rudder[t]:.4f},{shaft[t]:.4f}" for t in range(900))
        log = write("log.csv", "\n".join(["time,yaw_rate,rudder,shaft_speed", *rows]))
        config = write(
            "c.yaml", "forecasts: {f: {outputs: [yaw_rate], inputs: [rudder, shaft_speed], horizon: 2, models: [m]}}"
        )
        assert (
            keelwatch(
                "train",
                "f",
                "--config",
                config,
                "--model",
                "residual",
                "--set",
                "epochs=1",
                "--out",
                tmp_path / "m",
                log,
            ).exit_code
            == 0
        )
        table = keelwatch("explain", "f", "--config", config, "--lead", 2, "--report", tmp_path / "r.html", log).stdout
        sizes = {name: float(size) for name, size in re.findall(r"\| ([\w -]+?) +\| (\d\S+) +\|", table)}
        assert sizes["rudder"] > 10 * sizes["shaft_speed"]
        assert sizes["1 s"] > 1.5 * sizes["now"] > sizes["4-7 s"]
        assert float(re.search(r"to within (\S+)\.", table)[1]) < 1e-4
        assert "<img" in (tmp_path / "r.html").read_text()
