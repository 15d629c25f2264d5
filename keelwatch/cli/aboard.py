"""The commands that set up and run the daemon."""

from typing import Annotated

import typer

from keelwatch.cli.shared import RequiredConfig, run_until_stopped
from keelwatch.presets import PRESETS
from models.errors import InputError


def run(
    config: RequiredConfig,
    rig: Annotated[bool, typer.Option("--rig", help="For simulated or replayed data, at any speed.")] = False,
) -> None:
    """Run the daemon."""
    from daemon.config import load_config
    from daemon.service.service import Service

    run_until_stopped(Service(load_config(config), rig).run())


def init(preset: Annotated[str, typer.Argument(help="The kind of installation.")] = "ship") -> None:
    """Print a commented config to start from."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; allowed: {', '.join(PRESETS)}")
    print(PRESETS[preset].read_text(encoding="utf-8"), end="")


def check(config: RequiredConfig) -> None:
    """Validate a config, and say what it will do."""
    from daemon.config import load_config
    from daemon.config.models import open_models, open_sea_model
    from daemon.messages import topic_prefix
    from daemon.service.mqtt import Broker

    settings = load_config(config)
    vessel, table = settings.vessel, settings.channel_table()
    lines = [f"{config} is valid", f"publishes under {topic_prefix(vessel.name)} on {Broker(settings.mqtt).address}"]
    lines += [f"reads {entry.format} from {entry.topic}" for entry in settings.inputs]
    for name, entry in settings.forecasts.items():
        models = ", ".join(open_models(name, settings))
        lines.append(f"forecast {name}: {', '.join(entry.outputs)}, {entry.horizon:g} s ahead, by {models}")
    forecast = {name for entry in settings.forecasts.values() for name in entry.outputs}
    for name, limit in settings.limits.items():
        kind = (
            "warning and alarm"
            if limit.channel in forecast and limit.lookahead
            else "alarm only, as it is not forecast"
        )
        lines.append(f"limit {name}: {limit.channel} above {limit.above:g} {table[limit.channel].unit} ({kind})")
    has_size = open_sea_model(settings)
    lines.append(f"wave direction: {'on' if has_size else 'off until vessel.length, beam and draught are set'}")
    print(*lines, sep="\n")
