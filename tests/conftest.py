import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from keelwatch.daemon.isolation import Compartment
from tests.helpers import InjectedError
from tests.support.mosquitto import KEELWATCH, Mosquitto, find_program, free_port, running

# torch's threads wait by spinning, which on busy cores is ten times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def program(name, package):
    """A system program's path. Without it a test is skipped, except in CI."""
    if not (path := find_program(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: apt-get install {package}")
    return path


@pytest.fixture(autouse=True, scope="session")
def _uncontained():
    """The engine contains a stage's exception, which would hide it from every test but those that ask for that."""

    def contain(compartment, error, contain=Compartment.contain):
        if not isinstance(error, InjectedError):
            raise error
        return contain(compartment, error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Compartment, "contain", contain)
        yield


@pytest.fixture
def broker(tmp_path):
    program("mosquitto", "mosquitto")
    with Mosquitto(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def measured_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the measured data sets are not in {folder}; they are not part of the project")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def daemon(write, tmp_path):
    @contextmanager
    def start(broker, *options, mqtt=None, env=None, **sections):
        http = free_port()
        settings = {"mqtt": {"port": broker.port, **(mqtt or {})}, **sections}
        settings["http"] = {"port": http, **settings.get("http", {})}
        settings["state_dir"] = str(tmp_path / "state")
        config, log = write(f"{http}.yaml", json.dumps(settings)), tmp_path / f"{http}.log"
        command = [*KEELWATCH, "run", "--config", config, *options]
        with log.open("w") as file, running(command, stderr=file, env=os.environ | (env or {})) as process:
            process.config, process.http, process.log = config, http, log.read_text
            yield process

    return start
