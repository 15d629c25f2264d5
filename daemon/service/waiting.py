"""A wait with a time limit, and without the task or exception that asyncio's own would cost."""

import asyncio


async def set_or_after(event: asyncio.Event, seconds: float) -> None:
    timer = asyncio.get_running_loop().call_later(seconds, event.set)
    try:
        await event.wait()
    finally:
        timer.cancel()
