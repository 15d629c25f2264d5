"""The hull as it has been learned aboard, and its keys in the saved state."""

import hashlib
from collections.abc import Mapping

import msgspec

from keelwatch.daemon.config import Config
from keelwatch.daemon.config.hull import hull_of, sensor_place
from keelwatch.daemon.engine.provenance import channel_digest
from keelwatch.models.arrays import Floats
from keelwatch.models.ocean.corrections import CorrectedHull
from keelwatch.models.ocean.hull import ClosedFormHull, Hull
from keelwatch.models.ocean.table import TableHull
from keelwatch.models.sea_state.memory import HullMemory
from keelwatch.models.sea_state.protocol import SEA_MOTIONS

FORMAT = 1  # raise it when the parameters or the closed form change


def fresh_memory(config: Config, base: Hull | None) -> HullMemory | None:
    """Return what is known before she has moved, or None without her dimensions."""
    if (size := config.vessel.particulars) is None or base is None:
        return None
    form = ClosedFormHull(*size[:3], size.block_coefficient or ClosedFormHull.block_coefficient, size.roll_period)
    return HullMemory(CorrectedHull.of(base, form), size.roll_period, sensor_place(config) is not None)


def key_prefix(config: Config, memory: HullMemory) -> str:
    """What was learned holds only for the same dimensions, table and sensors."""
    base, sensors = memory.hull.base, [channel_digest(config, name) for name in SEA_MOTIONS]
    table = base.values.tobytes() if isinstance(base, TableHull) else b""
    digest = hashlib.sha256(msgspec.json.encode([config.vessel.particulars, sensors]) + table).hexdigest()[:16]
    return f"hull/{FORMAT}/{digest}/"


def restore_memory(memory: HullMemory, prefix: str, state: Mapping[str, Floats]) -> bool:
    """Return whether the state had this hull. Raise ValueError if its arrays are unusable."""
    if own := {key.removeprefix(prefix): array for key, array in state.items() if key.startswith(prefix)}:
        memory.restore(own)
    return bool(own)


def learned_hull(config: Config, state: Mapping[str, Floats], base: Hull | None = None) -> CorrectedHull | None:
    """Return the likeliest hull, given an engine's state, which may be empty. Without her dimensions it is None.

    The `base` is the hull that the state corrects, if that has been opened already.
    """
    if (memory := fresh_memory(config, base or hull_of(config))) is None:
        return None
    restore_memory(memory, key_prefix(config, memory), state)
    return memory.corrected(memory.prior().mean)
