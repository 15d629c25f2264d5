"""The real daemon, through UDP, TCP and a pseudo-terminal."""

import json
import re
import socket
import subprocess
import time
import urllib.error
from contextlib import ExitStack

import pytest

from keelwatch.daemon.service.transports.link import BURST, MOST_MESSAGES
from tests.helpers import keelwatch, online, swell
from tests.support.connections import LOOPBACK, SerialGateway, TcpGateway, UdpGateway, sentence, started
from tests.support.mosquitto import KEELWATCH, Listener, free_port, running, scrape, wait_for

pytestmark = pytest.mark.system
LIMIT = {"heavy": {"channel": "roll", "above": 15}}


def attitude(roll):
    return sentence(f"PRDID,1.00,{roll:.2f},90.0")


def send_until_measured(daemon, gateway, roll):
    def is_measured():
        gateway.send(attitude(roll))
        time.sleep(0.05)
        return daemon.metric("measured", channel='roll"') == roll

    wait_for(is_measured, f"a roll of {roll}")


class Heard:
    """The sentences that a gateway has been sent."""

    def __init__(self, gateway):
        self._gateway, self.text = gateway, ""

    def wait_for(self, pattern):
        def search():
            self.text += self._gateway.receive().decode()
            return re.search(pattern, self.text)

        return wait_for(search, pattern)


@pytest.mark.parametrize("kind", [UdpGateway, TcpGateway, SerialGateway])
def test_an_input_outlasts_partial_lines_a_disconnection_and_a_flood(kind, tmp_path):
    with kind(tmp_path) as gateway, started(tmp_path, inputs=[gateway.entry | {"format": "nmea"}]) as daemon:
        if kind is not UdpGateway:
            with pytest.raises(urllib.error.HTTPError, match="503"):
                scrape(daemon.http, "/healthz")
        gateway.connect()
        daemon.wait_until("connection_open", 1)
        assert scrape(daemon.http, "/healthz") == "ok\n"

        for byte in attitude(2):
            gateway.send(bytes([byte]))
        wait_for(lambda: daemon.metric("input_age_seconds", channel="roll") is not None, "the sample")
        assert daemon.metric("messages_total") == 1
        send_until_measured(daemon, gateway, 2)

        gateway.send(b"$PRDID,1.00,4")  # of 45.00, say
        gateway.disconnect()
        if kind is not UdpGateway:
            daemon.wait_until("connection_open", 0)
        gateway.connect()
        daemon.wait_until("connection_open", 1)
        send_until_measured(daemon, gateway, 2.5)
        assert daemon.metric("messages_rejected_total") == (kind is UdpGateway)  # a stream's is dropped as it closes

        flood, copies = sentence("GPGSA,A,3"), 1 if kind is UdpGateway else 500
        while not daemon.metric("connection_dropped_total"):
            for _ in range(int(BURST * MOST_MESSAGES) // copies):
                gateway.send(flood * copies)
        for _ in range(5):
            gateway.send(b"\xfe" * 30_000)
        gateway.send(b"\r\n")
        send_until_measured(daemon, gateway, 3)
        assert daemon.metric("alert_active", alert="input_degraded") == 1
        assert daemon.memory() < 150
        daemon.stop()


def test_a_capture_of_every_transport_replays_to_what_was_published(broker, tmp_path):
    with ExitStack() as stack:
        gateways = [stack.enter_context(kind(tmp_path)) for kind in (UdpGateway, TcpGateway, SerialGateway)]
        listener = stack.enter_context(Listener(broker))
        gateways[2].connect()
        inputs = [gateway.entry for gateway in gateways]
        daemon = stack.enter_context(started(tmp_path, mqtt={"port": broker.port}, inputs=inputs))
        gateways[0].connect()
        gateways[1].connect()
        daemon.wait_until("connection_open", 3)
        online(listener)
        for step in range(120):
            for gateway, name in zip(gateways, ("heave", "roll", "pitch"), strict=True):
                gateway.send(json.dumps({"time": step / 2, name: swell(step / 2, len(name))}).encode() + b"\n")
            daemon.wait_until("messages_total", 3 * (step + 1))  # or one transport could run ahead of the others
        wait_for(lambda: listener.last("measured").get("time") == 59.5, "the last sample")
        daemon.stop()
        wait_for(lambda: listener.last("/status")["state"] == "offline", "the stop")
    lines = [json.loads(line) for line in keelwatch("analyse", tmp_path / "state/captures").stdout.splitlines()]
    for topic in ("/measured", "/forecast/motion"):
        assert [line["payload"] for line in lines if line["topic"].endswith(topic)] == listener.payloads(topic) != []
    assert {"heave", "roll", "pitch"} <= listener.last("measured").keys()


def test_init_and_one_edited_line_put_a_udp_feed_on_the_live_page(tmp_path):
    with UdpGateway() as gateway:
        config = keelwatch("init").stdout.replace('topic: "sensors/#", format: json', 'udp: "ADDRESS", format: nmea')
        http = free_port()  # this and state_dir only keep the test off the machine's own
        config = config.replace("ADDRESS", gateway.entry["udp"]).replace("9477", str(http))
        (tmp_path / "boat.yaml").write_text(f"{config}state_dir: {tmp_path}\n")
        gateway.connect()
        with (
            (tmp_path / "log").open("w") as log,
            running([*KEELWATCH, "run", "--config", tmp_path / "boat.yaml"], stderr=log),
        ):
            wait_for(lambda: "opened udp" in (tmp_path / "log").read_text(), "the daemon")
            wait_for(lambda: gateway.send(attitude(7.25)) or "7.25" in scrape(http, "/live.json"), "the page")
            assert scrape(http, "/healthz") == "ok\n"
            assert "broker" not in (tmp_path / "log").read_text() + scrape(http)


@pytest.mark.parametrize("kind", [TcpGateway, SerialGateway])
def test_an_alarm_goes_out_as_alr_on_the_inputs_own_wire_and_ack_acknowledges_it(kind, tmp_path):
    with kind(tmp_path) as gateway:
        sections = {"inputs": [gateway.entry | {"format": "nmea"}], "outputs": [gateway.entry], "limits": LIMIT}
        with started(tmp_path, **sections) as daemon:
            gateway.connect()
            heard = Heard(gateway)
            heard.wait_for(r"\$KWALR,[\d.]{9},499,V,A,Keelwatch is running")
            send_until_measured(daemon, gateway, 20)
            number = heard.wait_for(r"\$KWALR,[\d.]{9},(\d{3}),A,V,ALARM heavy: ")[1]
            gateway.send(sentence("IIACK,001") + f"$IIACK,{number}*00\r\n".encode())
            send_until_measured(daemon, gateway, 20.5)
            assert daemon.metric("alert_unacknowledged", alert="heavy") == 1
            gateway.send(sentence(f"IIACK,{number}"))
            heard.wait_for(rf",{number},A,A,")
            assert not daemon.metric("alert_unacknowledged", alert="heavy")
            daemon.stop()
            heard.wait_for(r",499,A,V,Keelwatch has stopped\*..\r\n")
    for line in heard.text.splitlines(keepends=True):
        assert (len(line) <= 82, line.encode()) == (True, sentence(line[1:-5]))


def test_motion_that_comes_back_is_not_a_sensor_and_a_dead_receiver_is_told_of(tmp_path):
    with TcpGateway() as sensor, UdpGateway() as loop, TcpGateway() as dead:
        inputs = [gateway.entry | {"format": "nmea"} for gateway in (sensor, loop)]
        outputs = [loop.entry | {"send": ["motion"]}, dead.entry]
        with started(tmp_path, inputs=inputs, outputs=outputs, silence=1) as daemon:
            sensor.connect()
            wait_for(
                lambda: sensor.send(attitude(4)) or daemon.metric("connection_received_total", connection="udp") > 3,
                "its own sentences",
            )
            assert "KWXDR" not in scrape(daemon.http, "/live.json")
            daemon.wait_until("alert_active", 1, alert="sensor_silent")
            daemon.wait_until("alert_active", 1, alert="output_lost")
            assert f"{dead.entry['tcp']} (Connection refused)" in scrape(daemon.http, "/live.json")
            dead.connect()
            Heard(dead).wait_for("A,V,WARNING sensor_silent")
            daemon.wait_until("alert_active", 0, alert="output_lost")


@pytest.mark.parametrize(("options", "is_sent"), [(["--rig"], False), (["--rig", "--outputs"], True)])
def test_a_rig_sends_nothing_unless_asked(options, is_sent, tmp_path):
    with UdpGateway() as sensor, socket.socket(type=socket.SOCK_DGRAM) as plotter:
        plotter.bind((LOOPBACK, 0))
        plotter.setblocking(False)
        outputs = [{"udp": f"{LOOPBACK}:{plotter.getsockname()[1]}", "send": ["alerts", "motion"]}]
        inputs = [sensor.entry | {"format": "nmea"}]
        with started(tmp_path, *options, inputs=inputs, outputs=outputs, limits=LIMIT) as daemon:
            sensor.connect()
            send_until_measured(daemon, sensor, 20)
            daemon.stop()
            assert ("unless you add --outputs" in daemon.log()) != is_sent
        sent = b""
        with pytest.raises(BlockingIOError):  # noqa: PT012 - it reads until nothing is left
            while True:
                sent += plotter.recv(1000)
    assert bool(sent) == is_sent
    assert (b"ALARM heavy" in sent, b"$KWXDR,A,20.00,D,ROLL,A,1.00,D,PTCH*" in sent) == (is_sent, is_sent)


def test_listening_reports_each_connection(tmp_path, write):
    with UdpGateway() as good, UdpGateway() as misread, UdpGateway() as quiet, SerialGateway(tmp_path) as garbled:
        closed = TcpGateway().entry
        inputs = [entry | {"format": "nmea"} for entry in (good.entry, quiet.entry, closed, garbled.entry)]
        check = ["check", "--config", write("c.yaml", json.dumps({"inputs": [*inputs, misread.entry]}))]
        for gateway in (good, misread, garbled):
            gateway.connect()
        with running([*KEELWATCH, *check, "--listen", "1.5"], stdout=subprocess.PIPE, text=True) as process:
            while process.poll() is None:
                good.send(attitude(1.5))
                misread.send(sentence("HEHDT,10,T"))
                garbled.send(b"\xf8\x80\n")
                time.sleep(0.05)
            report = process.stdout.read()
    assert process.returncode == 1
    assert re.search(rf"\| roll +\| udp:{good.entry['udp']}/{LOOPBACK}/PRDID \| yes .* 1\.50 +\| deg", report)
    for words in (
        "uses no broker",
        f"cannot open tcp:{closed['tcp']}: Connection refused",
        f"udp:{quiet.entry['udp']} is open, but nothing came",
        f"on inputs[4] (udp:{misread.entry['udp']}), set format: nmea",
        "is 115200 its baud rate?",
    ):
        assert words in report
