"""What the engine has learned, kept across restarts. A state that cannot be read or written never stops a forecast."""

import asyncio
import logging
import threading
from pathlib import Path

import numpy as np

from daemon.engine import Engine
from models.signals.text import write_durably
from models.store.folder import Arrays, packed, unpacked

FORMAT = 1
SAVE_EVERY = 60.0  # s
log = logging.getLogger(__name__)


class SavedState:
    def __init__(self, folder: Path, engine: Engine) -> None:
        self._path, self._engine = folder / "learned.npz", engine
        self._writing = threading.Lock()
        self._trouble: str | None = None

    def restore(self) -> None:
        try:
            state = unpacked(self._path.read_bytes())
            if (version := state.pop("format", None)) != FORMAT:
                raise ValueError(f"it is of format {version}, and this release reads format {FORMAT}")
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            log.warning("learning afresh, as %s cannot be used: %s", self._path, error)
            return
        if restored := self._engine.restore(state):
            log.info("restored what was learned for %s; it is unproven until scored again", ", ".join(restored))
        elif state:
            log.info("learning afresh, as %s is from another vessel or config", self._path)

    async def keep(self) -> None:
        """Until cancelled, and then once more."""
        try:
            while True:
                await asyncio.sleep(SAVE_EVERY)
                await asyncio.to_thread(self._write, self._engine.state())
        finally:
            self._write(self._engine.state())

    def _write(self, state: Arrays) -> None:
        if not state:
            return
        try:
            with self._writing:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_durably(self._path, packed({**state, "format": np.array(FORMAT)}))
            self._trouble = None
        except OSError as error:
            if self._trouble != error.strerror:
                log.warning("what is learned will not outlast a restart: %s: %s", self._path, error.strerror)
            self._trouble = error.strerror
