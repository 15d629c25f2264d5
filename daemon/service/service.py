"""The daemon: the engine between a broker, a timer and a web server."""

import asyncio
import contextlib
import gc
import logging
import time
from collections.abc import Callable
from pathlib import Path

import aiomqtt

from daemon.config import Config
from daemon.engine import Engine
from daemon.events import Event, Tick
from daemon.messages import Forecast, Message, Status, encode, topic_prefix
from daemon.service.http import serving
from daemon.service.intake import Intake
from daemon.service.latest import Latest
from daemon.service.metrics import Metrics
from daemon.service.mqtt import Broker, subscribe, while_connected
from daemon.service.outbox import Outbox
from daemon.service.state import SavedState
from daemon.service.systemd import notify

TICK = 0.25  # s
_MOST_READS = 20  # for each message handled
log = logging.getLogger(__name__)


class Service:
    def __init__(self, config: Config, rig: bool = False, watcher: Callable[[Message], None] | None = None) -> None:
        self._config, self._watcher = config, watcher
        self._broker = Broker(config.mqtt)
        self._prefix = topic_prefix(config.vessel.name)
        self._online = Message("status", Status("online", rig))
        self._offline = Message("status", Status("offline", rig))
        self._intake = Intake(config, rig)
        self._outbox = Outbox(self._prefix)
        self._next_tick = self._next_watchdog = 0.0
        self.engine = Engine(config)
        self._state = None if rig else SavedState(Path(config.state_dir), self.engine)
        self.latest = Latest(config.silence)
        self.subscribed = asyncio.Event()
        self.url = ""

    async def run(self) -> None:
        """Until cancelled. It is ready without the broker, since a ship's computers start in any order."""
        metrics = Metrics(self.latest, self._intake, self._outbox, self.engine.feeds)
        self._outbox.put(self._online)
        async with serving(self._config.http, metrics, self._trouble) as self.url, asyncio.TaskGroup() as tasks:
            log.info("metrics at %s/metrics", self.url)
            if self._state:
                self._state.restore()
                tasks.create_task(self._state.keep())
            tasks.create_task(self._broker.keep_trying(self._session))
            tasks.create_task(self._wake_for_ticks())
            tasks.create_task(self._drive_engine())
            gc.freeze()  # or each full collection would walk every imported module
            notify("READY=1")

    async def handle(self, event: Event) -> None:
        for message in self.engine.handle(event):
            self._outbox.put(message)
            if isinstance(message.payload, Forecast):
                await self._outbox.let_leave()
            self.latest.note(message)
            if self._watcher:
                self._watcher(message)

    async def _drive_engine(self) -> None:
        while True:
            await self._intake.arrived.wait()
            for event in self._intake.take():
                await self.handle(event)
                self._feed_watchdog()
            if (now := time.monotonic()) >= self._next_tick:
                self._next_tick = now + TICK / 2
                await self.handle(Tick(self._intake.present()))
                self._feed_watchdog()
            await self._let_reader_catch_up()

    def _feed_watchdog(self) -> None:
        """Called only when the engine has finished an event, so that a stuck one starves it."""
        if (now := time.monotonic()) >= self._next_watchdog:
            self._next_watchdog = now + TICK
            notify("WATCHDOG=1")

    async def _let_reader_catch_up(self) -> None:
        """The client reads one packet a turn of the loop. A backlog left with the broker would lose its newest."""
        for _ in range(_MOST_READS):
            received = self._intake.received
            await asyncio.sleep(0)
            if self._intake.received == received:
                return

    async def _wake_for_ticks(self) -> None:
        while True:
            self._intake.arrived.set()
            await asyncio.sleep(TICK)

    async def _session(self) -> None:
        status_topic = self._prefix + "status"
        will = aiomqtt.Will(status_topic, encode(self._offline.payload), qos=1, retain=True)
        async with self._broker.client(self._receive, will) as client:
            try:
                await subscribe(client, [*self._intake.topics, status_topic])
                log.info("connected to %s", self._broker.address)
                self.subscribed.set()
                await while_connected(client, self._outbox.send_through(client))
            finally:
                self.subscribed.clear()
                # Leaving the block disconnects politely, and then the broker does not send the will.
                with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
                    await asyncio.wait_for(self._outbox.send(client, self._offline), 1)

    def _receive(self, message: aiomqtt.Message) -> None:
        if message.topic.value != self._prefix + "status":
            self._intake.offer(message)
        elif b'"offline"' in message.payload and not message.retain:
            self._outbox.put(self._online)  # an earlier process's will has come late

    def _trouble(self) -> str | None:
        return None if self.subscribed.is_set() else f"not connected to the broker at {self._broker.address}"
