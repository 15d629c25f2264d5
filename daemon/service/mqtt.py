"""The one MQTT client: credentials, TLS, socket options and reconnection."""

import asyncio
import logging
import math
import secrets
import socket
from collections.abc import Awaitable, Callable

import aiomqtt

from keelwatch.daemon.config.connections import Mqtt, Tls
from keelwatch.daemon.formats.decoding import Rejection
from keelwatch.daemon.messages import ROOT
from keelwatch.daemon.service.credentials import read_secret, tls_context
from keelwatch.daemon.service.retrying import keep_trying, until_one_ends
from keelwatch.models.signals.samples import TRUTH_TOPIC

CREDENTIAL = "mqtt-password"
RETAINED = Rejection("retained", "a retained message is of unknown age")
_TIMEOUT = 5.0  # s
_library_log = logging.getLogger("mqtt")
_library_log.setLevel(logging.CRITICAL)  # it repeats what the exceptions say


def is_input(topic: str) -> bool:
    """Return False for the daemon's own output and the simulator's answers, which a wide subscription brings too."""
    return not topic.startswith(f"{ROOT}/") and topic != TRUTH_TOPIC


class Broker:
    """Makes clients of one broker. Files are read once, so that a missing password or certificate stops the start."""

    def __init__(self, settings: Mqtt) -> None:
        self.address = f"{settings.host}:{settings.port}"
        self._settings = settings
        self._password = (
            read_secret(settings.password_file, CREDENTIAL, "mqtt.password_file") if settings.username else None
        )
        files = settings.tls if isinstance(settings.tls, Tls) else Tls()
        self._tls = None if settings.tls is False else tls_context(files, "mqtt.tls")
        # Two daemons with one config must not evict each other; one that reconnects must evict its own ghost.
        self._identifier = f"keelwatch-{secrets.token_hex(6)}"

    def client(self, on_message: Callable[[aiomqtt.Message], None], will: aiomqtt.Will | None = None) -> aiomqtt.Client:
        class Handover(asyncio.Queue[aiomqtt.Message]):
            """Passes each message straight on, since aiomqtt's own queue is unbounded or drops the newest."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                on_message(item)

        return aiomqtt.Client(
            self._settings.host,
            self._settings.port,
            username=self._settings.username,
            password=self._password,
            identifier=self._identifier,
            protocol=aiomqtt.ProtocolVersion.V311,
            keepalive=self._settings.keepalive,
            timeout=_TIMEOUT,
            tls_context=self._tls,
            will=will,
            queue_type=Handover,
            logger=_library_log,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def keep_trying(self, session: Callable[[], Awaitable[None]]) -> None:
        """Run a session again each time its connection fails, until it returns."""
        await keep_trying(f"broker {self.address}", session, aiomqtt.MqttError)


async def while_connected(client: aiomqtt.Client, *work: Awaitable[None]) -> None:
    """Run the work until any of it is done, or raise MqttError as soon as the connection is lost."""
    await until_one_ends(*work, _until_lost(client))


async def subscribe(client: aiomqtt.Client, topics: list[str]) -> None:
    codes = await client.subscribe([(topic, 0) for topic in topics])
    if refused := [t for t, code in zip(topics, codes, strict=False) if getattr(code, "is_failure", code == 128)]:
        raise aiomqtt.MqttError(f"the broker refused the subscription to {', '.join(refused)}")


async def publish(client: aiomqtt.Client, topic: str, payload: bytes, retained: bool = False) -> None:
    """Publish with no time limit, as the keep-alive already finds a dead broker."""
    await client.publish(topic, payload, qos=int(retained), retain=retained, timeout=math.inf)


def publish_at_once(client: aiomqtt.Client, topic: str, payload: bytes) -> bool:
    """Write a message at QoS 0 now, unless the socket is still full of earlier ones. Return whether it was taken.

    aiomqtt's own `publish` reaches the socket three turns of the event loop later, which is a tenth of a forecast's
    latency. Its paho client writes at once while it has no way to wait for the socket.
    """
    paho = client._client
    if paho.want_write() or not paho.is_connected():
        return False
    wait_for_socket, paho.on_socket_register_write = paho.on_socket_register_write, None
    try:
        paho.publish(topic, payload)
    finally:
        paho.on_socket_register_write = wait_for_socket
    if wait_for_socket and paho.want_write() and (full := paho.socket()):
        wait_for_socket(paho, None, full)
    return True


async def _until_lost(client: aiomqtt.Client) -> None:
    await anext(client.messages)  # its queue stays empty, so this only ever raises
