import asyncio
import signal

import pytest

from keelwatch.daemon.config.connections import Mqtt
from keelwatch.daemon.messages import Message
from keelwatch.daemon.service.mqtt import Broker
from keelwatch.daemon.service.outbox import Outbox
from tests.support.mosquitto import Listener, wait_for

pytestmark = pytest.mark.system


def with_outbox(broker, work):
    async def main():
        outbox = Outbox("keelwatch/test/")
        async with Broker(Mqtt(port=broker.port)).client(lambda _: None) as client:
            sending = asyncio.create_task(outbox.send_through(client))
            await asyncio.sleep(0.1)
            await work(outbox)
            sending.cancel()

    asyncio.run(main())


def test_a_message_reaches_the_broker_with_no_turn_of_the_event_loop(broker):
    async def work(outbox):
        outbox.put(Message("measured", {"time": 1.0}))
        wait_for(lambda: listener.heard, "the message")  # this blocks the loop

    with Listener(broker) as listener:
        with_outbox(broker, work)
    assert listener.payloads("measured") == [{"time": 1.0}]


def test_a_paused_broker_holds_nothing_up_and_then_gets_every_message_whole_and_in_order(broker):
    bulk = dict.fromkeys((f"{i:0400}" for i in range(250)), 0.0)  # 100 kB, so that the socket fills within one

    async def work(outbox):
        broker.process.send_signal(signal.SIGSTOP)
        for count in range(150):
            outbox.put(Message("measured", {"time": count, **bulk}))
        broker.process.send_signal(signal.SIGCONT)
        await asyncio.to_thread(wait_for, lambda: len(listener.heard) >= 150, "every message")
        assert outbox.dropped == 0

    with Listener(broker) as listener:
        with_outbox(broker, work)
    assert [payload["time"] for payload in listener.payloads("measured")] == list(range(150))
