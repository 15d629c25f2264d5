"""Messages on their way to the broker. A slow or absent broker never holds up the engine."""

import asyncio
import os
from collections import deque

import aiomqtt

from keelwatch.daemon.messages import Message, encode
from keelwatch.daemon.service.mqtt import publish, publish_at_once
from keelwatch.daemon.service.waiting import set_or_after

_MOST_WAITING = 1000
_HEAD_START = 0.005  # s that the engine waits for a forecast to leave before it scores


class Outbox:
    """Retained messages are state, and are sent again on each connection. The rest are sent fresh or not at all."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._retained: dict[str, Message] = {}
        self._waiting: deque[Message] = deque()
        self._withdrawn: set[str] = set()
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()
        self._client: aiomqtt.Client | None = None
        self.dropped = 0

    @property
    def connected(self) -> bool:
        return self._client is not None

    def put(self, message: Message) -> None:
        if message.retained:
            self._retained[message.topic] = message
        elif not self._waiting and self._send_at_once(message):
            return
        if self.connected:
            self._waiting.append(message)
            self._filled.set()
            self._emptied.clear()
            if len(self._waiting) > _MOST_WAITING:
                self._start_afresh()
        elif not message.retained:
            self.dropped += 1

    def withdraw(self, topic: str) -> None:
        """Take a retained message off the broker."""
        self._withdrawn.add(topic)
        self._filled.set()

    async def let_leave(self) -> None:
        """Wait a moment for what has been put to be sent, and for a broker on this computer to pass it on."""
        if self.connected:
            if self._waiting:
                await set_or_after(self._emptied, _HEAD_START)
            os.sched_yield()  # Linux wakes the broker on this core, where it would wait for the engine's next work

    async def send_through(self, client: aiomqtt.Client) -> None:
        self._start_afresh()
        self._client = client
        try:
            while True:
                while self._waiting or self._withdrawn:
                    if self._waiting:
                        await self.send(client, self._waiting.popleft())
                    elif (topic := self._withdrawn.pop()) not in self._retained:
                        await publish(client, self._prefix + topic, b"", retained=True)
                self._filled.clear()
                self._emptied.set()
                await self._filled.wait()
        finally:
            self._client = None

    async def send(self, client: aiomqtt.Client, message: Message) -> None:
        if message.retained or not self._send_at_once(message):
            await publish(client, self._prefix + message.topic, encode(message.payload), message.retained)

    def _send_at_once(self, message: Message) -> bool:
        client = self._client
        return client is not None and publish_at_once(client, self._prefix + message.topic, encode(message.payload))

    def _start_afresh(self) -> None:
        self.dropped += sum(not message.retained for message in self._waiting)
        self._waiting = deque(self._retained.values())
