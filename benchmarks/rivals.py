"""What the daemon is timed beside: `echo PORT`, which is the floor, and `plain PORT`, the job done the usual way."""

import asyncio
import json
import socket
import sys
from collections import deque

import aiomqtt

NODELAY = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
ANSWERS = "keelwatch/vessel/forecast/motion"
MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
EVERY, WINDOW, STEPS = 5, 60, 40  # samples to a step, and steps


async def echo(client):
    await client.subscribe("sensors/imu")
    async for message in client.messages:
        await client.publish(ANSWERS, message.payload)


async def plain(client):
    """The 6-DOF paper's 2 x 64 Bi-LSTM. Its weights are random, which costs the same."""
    import torch

    torch.set_num_threads(1)
    recurrent = torch.nn.LSTM(len(MOTIONS), 64, num_layers=2, bidirectional=True, batch_first=True).eval()
    head, rows, count = torch.nn.Linear(128, STEPS * len(MOTIONS)).eval(), deque(maxlen=WINDOW), 0
    await client.subscribe("sensors/#")
    async for message in client.messages:
        sample = json.loads(message.payload)
        if "heave" in sample and (count := count + 1) % EVERY == 0:
            rows.append([sample[name] for name in MOTIONS])
            with torch.inference_mode():
                means = head(recurrent(torch.tensor([list(rows)]))[0][0, -1]).reshape(len(MOTIONS), STEPS).tolist()
            answer = {"time": sample["time"], "channels": dict(zip(MOTIONS, means, strict=True))}
            await client.publish(ANSWERS, json.dumps(answer))


async def main(name, port):
    async with aiomqtt.Client("127.0.0.1", int(port), socket_options=[NODELAY]) as client:
        await {"echo": echo, "plain": plain}[name](client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
