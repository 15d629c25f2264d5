"""Short, seeded versions of the endurance runs and of the fuzzer."""

import gzip
import json
import re
import subprocess

import pytest

from benchmarks import chaos, endurance, fuzz
from tests.conftest import program
from tests.support.mosquitto import KEELWATCH, Listener, Mosquitto, free_port, running, scrape, wait_for


@pytest.mark.slow
@pytest.mark.parametrize("parser", fuzz.TARGETS)
def test_no_mutation_crashes_a_parser_or_makes_it_emit_what_is_not_finite(parser, tmp_path):
    assert fuzz.fuzz(parser, tmp_path, rounds=400) == (400, {})


@pytest.mark.parametrize(
    ("parser", "old", "new", "cause"),
    [
        ("model card", b'"window": 800', b'"window": ' + b"9" * 400, "damaged"),
        ("offsets", b"z=0.5", b"z=inf", "different heights"),
        ("buoy", b"(0.05)", b"(-1e308)", "frequencies must rise"),
    ],
    ids=lambda case: str(case)[:20],
)
def test_what_the_fuzzer_has_found_names_its_cause(parser, old, new, cause, tmp_path):
    parse, good = fuzz.TARGETS[parser]
    assert cause in parse(good.replace(old, new, 1), tmp_path)


@pytest.mark.slow
def test_the_engine_comes_through_every_sensor_fault_in_changing_seas():
    counts, recoveries, _ = endurance.run_with_faults(1, 2000, fault_every=250, change_every=700, limit=2)
    assert min(counts["GO"], counts["samples past the limit, sensor sound"]) > 20
    assert counts["messages with NaN"] == counts["of those, sensor sound, with no alarm"] == 0
    assert counts["internal faults"] == 0
    assert counts[endurance.LATEST_GO] <= 1
    assert recoveries.keys() == endurance.FAULTS.keys()
    assert max(map(max, recoveries.values())) < 10


@pytest.mark.slow
def test_a_benign_voyage_raises_no_warning_or_alarm():
    assert {priority for priority, _ in endurance.benign(2, 2400, change_every=600)} <= {"caution"}


@pytest.mark.system
def test_the_daemon_comes_through_every_fault_with_its_alarms(tmp_path):
    rows, totals = chaos.run_faults(tmp_path, between=40, lasting=10, pace=15)
    assert [row[3] for row in rows] == ["yes"] * len(chaos.FAULTS)
    assert totals["NaN"] == totals["tracebacks"] == 0
    assert totals["runs in the logbook"] > 0
    assert totals["the wave sensor at the end"] != "silent"
    assert "learning afresh" in (tmp_path / "log").read_text()


@pytest.mark.system
def test_a_daemon_that_was_saying_go_says_none_on_a_backlog(tmp_path):
    _, totals = chaos.run_faults(tmp_path, between=200, lasting=4, faults=[chaos.daemon_paused])
    assert totals["go"] > 0
    assert totals["go on stale data"] == 0


@pytest.mark.system
def test_it_contacts_only_its_broker_and_no_secret_leaves_it(tmp_path, write):
    passwords, http = write("passwords", ""), free_port()
    subprocess.run([program("mosquitto_passwd", "mosquitto"), "-b", passwords, "crew", "s3cret-word"], check=True)
    with (
        Mosquitto(tmp_path, f"allow_anonymous true\npassword_file {passwords}") as broker,
        Listener(broker) as listener,
    ):
        config = {
            "vessel": {"length": 60, "beam": 12, "draught": 4},
            "mqtt": {"port": broker.port, "username": "crew", "password_file": str(write("p", "s3cret-word"))},
            "http": {"port": http, "token_file": str(write("t", "s3cret-token-of-the-page"))},
            "inputs": [{"topic": "#"}],
            "state_dir": str(tmp_path / "state"),
        }
        traced = [
            program("strace", "strace"),
            "-D",
            "-f",
            "-e",
            "trace=connect,sendto,sendmsg",
            "-o",
            tmp_path / "calls",
        ]
        with running(
            [*traced, *KEELWATCH, "run", "--config", write("c.yaml", json.dumps(config))], stderr=subprocess.PIPE
        ) as process:
            wait_for(lambda: listener.last("/status"), "the daemon")
            rows = [{"time": i, "heave": i % 7 / 9, "roll": i % 5, "pitch": i % 6} for i in range(200)]
            listener.client.publish("sensors/imu", json.dumps(rows))
            wait_for(lambda: listener.last("measured").get("time") == 199, "both networks to have run")
            shown = scrape(http) + scrape(http, "/live.json")
            process.terminate()
            log = process.communicate(timeout=30)[1]
    captured = b"".join(gzip.decompress(path.read_bytes()) for path in tmp_path.glob("state/captures/*"))
    assert b"sensors/imu" in captured
    assert b"s3cret" not in shown.encode() + log + captured + b"".join(payload for _, payload, _ in listener.heard)
    contacted = re.findall(r"sa_family=AF_INET6?, sin6?_port=htons\((\d+)\), (.*?)}", (tmp_path / "calls").read_text())
    assert {int(port) for port, _ in contacted} == {broker.port}
    assert all("127.0.0.1" in address for _, address in contacted)
