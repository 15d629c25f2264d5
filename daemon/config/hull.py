"""The hull that a config describes."""

from pathlib import Path

from msgspec.structs import replace

from keelwatch.daemon.config.quantities import Position
from keelwatch.daemon.config.schema import Config
from keelwatch.models.errors import InputError
from keelwatch.models.ocean.hull import ClosedFormHull, Hull
from keelwatch.models.ocean.table import read_table, shipped_tables


def hull_of(config: Config) -> Hull | None:
    """Return her table of RAOs, by its path or a shipped one's name, or else the closed form of her dimensions."""
    vessel = config.vessel
    if vessel.transfer_functions:
        path = Path(vessel.transfer_functions)
        return read_table(path if path.exists() else shipped_tables().get(path.name, path))
    if vessel.length and vessel.beam and vessel.draught:
        block = vessel.block_coefficient or ClosedFormHull.block_coefficient
        return ClosedFormHull(vessel.length, vessel.beam, vessel.draught, block, vessel.roll_period)
    return None


def open_hull(config: Config, damaged: list[str] | None) -> Hull | None:
    """Return her hull. Given a list of what is `damaged`, an unreadable table joins it, and her dimensions stand in."""
    try:
        return hull_of(config)
    except InputError as error:
        if damaged is None:
            raise
        damaged.append(f"vessel.transfer_functions ({error})")
        return hull_of(replace(config, vessel=replace(config.vessel, transfer_functions=None)))


def sensor_place(config: Config) -> Position | None:
    """Return the point that heave is reported for, as far as the config alone tells: the first that an input gives."""
    return next((entry.at for entry in config.inputs if entry.at), None)
