import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import hypothesis
import pytest

from hermes_watch.core import cache
from hermes_watch.demo.database import StateWriter
from hermes_watch.features.memwatch.sampler import Sampler
from tests.support.app import run_app, run_core
from tests.support.homes import reference_material
from tests.support.server import PATIENCE_S, run_server

pytest_plugins = [
    "tests.support.browser",
    "tests.support.hermes",
    "tests.support.receiver",
    "tests.support.stand_in",
]

# Seeded, so that a run fails only for a change. `--hypothesis-profile explore` looks further.
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None)
hypothesis.settings.register_profile("explore", derandomize=False, deadline=None, max_examples=2000)
hypothesis.settings.load_profile("seeded")

# The tests start hundreds of processes, and each would spend a second compiling its imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

MARKERS_OF_FIXTURE = {
    "chromium": ["browser", "slow"],
    "hermes_programs": ["real_hermes", "slow"],
    "serve": ["slow"],
    "demo": ["slow"],
    "recorded": ["slow"],
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in item.fixturenames:
            for marker in MARKERS_OF_FIXTURE.get(fixture, ()):
                item.add_marker(marker)
    # Once Playwright has started, `asyncio.run` fails in this thread. Workers take whole files.
    with_browser = {item.path for item in items if "chromium" in item.fixturenames}
    items.sort(key=lambda item: item.path in with_browser)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's own home, settings or time zone."""
    for name in [name for name in os.environ if name.startswith("HERMES_")]:
        monkeypatch.delenv(name)
    user = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HERMES_HOME", str(user / "hermes"))
    monkeypatch.setenv("XDG_STATE_HOME", str(user / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(user / "config"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


@pytest.fixture
def home(tmp_path):
    path = tmp_path.resolve() / "hermes"
    path.mkdir()
    return path


@pytest.fixture
def state_dir(tmp_path):
    return tmp_path.resolve() / "state"


@pytest.fixture
def db(home):
    with closing(StateWriter(home / "state.db")) as writer:
        yield writer


@pytest.fixture
def open_api(state_dir, monkeypatch):
    """Opens the API in this process, until the test ends."""
    # Here the sampler would trace pytest. Its own tests start a server.
    monkeypatch.setattr(Sampler, "sample", lambda _: None)
    with ExitStack() as stack:
        yield lambda home, state_dir=state_dir, **options: stack.enter_context(
            run_app(home, state_dir, **options)
        )


@pytest.fixture
def open_core(state_dir):
    with ExitStack() as stack:
        yield lambda home, state_dir=state_dir, **options: stack.enter_context(
            run_core(home, state_dir, **options)
        )


@pytest.fixture
def api(open_api, home):
    return open_api(home)


@pytest.fixture
def serve(home, state_dir):
    """Starts the real command. Later flags override earlier ones."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(
            run_server("--home", home, "--state-dir", state_dir, *flags, **options)
        )


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(params=["v0.13", "v0.19"])
def recorded(request, tmp_path, open_api):
    """A home that the real Hermes wrote, with figures that were counted independently."""
    archive = reference_material(f"homes/{request.param}.tar.gz")
    subprocess.run(["tar", "--no-same-owner", "-xzf", archive, "-C", tmp_path], check=True)
    truth = json.loads(archive.with_name(f"{request.param}.truth.json").read_bytes())
    home = tmp_path / request.param
    return SimpleNamespace(
        home=home, api=open_api(home), truth=truth, profiles=truth["profiles"].items()
    )


@pytest.fixture(scope="module")
def demo():
    with run_server("--demo", "--base-path", "/agent/watch") as server:
        yield server


@pytest.fixture
def may_scan(monkeypatch):
    """Any home counts as large, and its scans wait until this event is set."""
    event, step = threading.Event(), cache.Cache._scan_step
    monkeypatch.setattr(cache, "LARGE_BYTES", 0)
    monkeypatch.setattr(cache.Cache, "_scan_step", lambda *a: event.wait(PATIENCE_S) and step(*a))
    return event
