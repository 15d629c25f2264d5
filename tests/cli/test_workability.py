import json
import math

import pytest
from typer.testing import CliRunner

from keelwatch.cli import app
from keelwatch.daemon.config.hull import hull_of
from keelwatch.daemon.engine.hull_state import fresh_memory, key_prefix
from keelwatch.models.store.folder import packed
from tests.helpers import config
from tests.support.guides import run_guide
from tests.support.wave_forecasts import SHIP, START, rows, written


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    night = {"operations": {"lift": {"limits": {"roll": 0.1}, "duration": 60}}}
    written(tmp_path, json.dumps(SHIP | {"sets": {"night": night}}), "ship.yaml")
    written(tmp_path, rows([1, 1, 5, None]))
    return lambda words: CliRunner().invoke(app, ["workability", "--config", "ship.yaml", *words.split()])


def test_the_table_and_the_json_give_the_same_window(run, tmp_path):
    done = run("forecast.csv --out plan.json")
    assert "| lift | Tue 15 Jan 00:00 to Tue 15 Jan 01:00 | 1 h | 270° | 99 % |" in " ".join(done.stdout.split())
    assert "unknown at 1 of 4 times" in done.stderr
    document = json.loads(run("forecast.csv --json").stdout)
    assert document == json.loads((tmp_path / "plan.json").read_text())
    lift = document["operations"]["lift"]
    assert [(each["start"], each["end"], each["heading"]) for each in lift["windows"]] == [(START, START + 3600, 270)]
    assert (document["hs"], lift["share"][3]) == ([1, 1, 5, None], [None] * len(document["headings"]))
    assert json.loads(run("forecast.csv --json --set night").stdout)["operations"]["lift"]["windows"] == []


def test_a_typed_sea_gives_the_workable_headings_round_north(run):
    done = run("--hs 2 --tp 8 --direction N")
    arcs = done.stdout.splitlines()[-1].split("|")[-2].strip().split(", ")
    (south, north) = ([int(word[:3]) for word in arc.split(" to ")] for arc in arcs)
    assert (sum(south), sum(north), north[0] > north[1], done.stderr) == (360, 360, True, "")


def test_it_uses_the_roll_period_that_was_learned_aboard(run, tmp_path):
    def share_abeam_and_words():
        document = json.loads(run("--hs 1.5 --tp 9.5 --direction 0 --json").stdout)
        return document["operations"]["lift"]["share"][0][9], " ".join(document["warnings"] + document["notes"])

    ship = SHIP | {"state_dir": str(tmp_path)}
    written(tmp_path, json.dumps(ship), "ship.yaml")
    in_resonance, words = share_abeam_and_words()
    assert "from her dimensions alone, with a roll period of 9.5 s" in words

    memory = fresh_memory(config(**ship), hull_of(config(**ship)))
    memory.forget(math.log(2))  # as after a change of loading
    memory.add(0, memory.base(), 1800)
    state = {key_prefix(config(**ship), memory) + key: array for key, array in memory.state().items()}
    (tmp_path / "learned.npz").write_bytes(packed(state))
    share, words = share_abeam_and_words()
    assert "0.5 h of her own motion, with a roll period of 19.0 s" in words
    assert share > in_resonance + 0.1

    (tmp_path / "learned.npz").write_bytes(b"PK damaged")
    share, words = share_abeam_and_words()
    assert (share, "What was learned aboard is not used" in words) == (in_resonance, True)


def test_an_old_forecast_is_worked_out_and_said_to_be_old(run, tmp_path):
    written(tmp_path, rows([1, 1], 1_579_046_400))
    done = run("forecast.csv")
    assert "This forecast is old: it ended at 2020-01-15 01:00 UTC" in done.stderr
    assert (done.exit_code, "1 h, past" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "give either a forecast"),
        ("forecast.csv --hs 2", "give either a forecast"),
        ("--hs 2 --direction 0", "no wave period"),
        ("--hs 2 --tp nan --direction 0", "no wave period"),
        ("--hs inf --tp 9 --direction 0", "must be from 0 to 30"),
        ("--hs 2 --tp 9 --direction up", "neither degrees nor a point"),
        ("forecast.csv --share 80", "such as 0.8"),
        ("forecast.csv --knots nan", "from 0 to 60"),
        ("forecast.csv --set nigth", "night"),
        ("forecast.csv forecast.csv", "only GRIB2 files can be joined"),
        ("missing.csv", "No such file"),
        (".", "folder"),
        ("forecast.csv --report forecast.csv", "one of the inputs"),
        ("forecast.csv --out ship.yaml", "one of the inputs"),
        ("forecast.csv --out plan.html", "use --report"),
    ],
)
def test_bad_usage_names_its_cause_and_harms_no_file(run, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(words)
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("section", "cause"), [("vessel", "length, beam and draught"), ("operations", "no operations")]
)
def test_it_says_what_the_config_lacks(run, tmp_path, section, cause):
    written(tmp_path, json.dumps(SHIP | {section: {}}), "ship.yaml")
    assert cause in run("forecast.csv").stderr


@pytest.mark.system
def test_the_manual_can_be_followed(tmp_path):
    output = run_guide("docs/workability.md", tmp_path).output
    assert "Best headings" in output
    assert json.loads((tmp_path / "plan.json").read_text())["operations"]["lift"]["windows"]
    assert "Weather windows" in (tmp_path / "plan.html").read_text()
