import gc
import json
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import ExitStack, closing
from types import SimpleNamespace

import hypothesis
import pytest

from hermes_watch.core import cache, watcher
from hermes_watch.demo.database import StateWriter
from hermes_watch.features.memwatch.sampler import Sampler
from hermes_watch.findings import runner
from tests.support.app import UnstartedApi, run_app, run_core
from tests.support.homes import reference_material
from tests.support.server import PATIENCE_S, run_demo, run_server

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
    # Workers take whole files. Those that use these come last, since once Playwright has started
    # `asyncio.run` fails in this thread, and once the demo has started it keeps a core busy.
    for fixture in "chromium", "demo":
        users = {item.path for item in items if fixture in item.fixturenames}
        items.sort(key=lambda item: item.path in users)


def pytest_collection_finish():
    # As in the server. Otherwise garbage collection keeps walking all that the tests import.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """For the fixtures that tests share, which are made before `isolated`."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        _isolate(monkeypatch, tmp_path_factory.mktemp("user"))
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    _isolate(monkeypatch, tmp_path_factory.mktemp(uuid.uuid4().hex, numbered=False))


def _isolate(monkeypatch, user):
    """No test sees the developer's own home, settings or time zone."""
    for name in [name for name in os.environ if name.startswith("HERMES_")]:
        monkeypatch.delenv(name)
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
    # On a busy machine the checks can outlast a request's wait, and the answer would lack some.
    monkeypatch.setattr(runner, "WAIT_FOR_CHECKS_S", PATIENCE_S)
    # The app takes one step to stop, and a thousand tests wait for that.
    monkeypatch.setattr(watcher, "UNWATCHED_STEP_MS", watcher.QUIET_STEP_MS)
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
    """It starts at its first use, so that no background job sees the home half built."""
    return UnstartedApi(lambda: open_api(home))


@pytest.fixture
def serve(home, state_dir):
    """Starts the real command. Later flags override earlier ones."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(
            run_server("--home", home, "--state-dir", state_dir, *flags, may_fork=True, **options)
        )


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def held_port():
    """While we hold it without listening, a server that names it can take it and no other can."""
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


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


@pytest.fixture(scope="session")
def demo():
    """All the tests of a worker share it, so they only look."""
    with run_demo("--base-path", "/agent/watch", may_fork=True) as server:
        yield server


@pytest.fixture
def may_scan(monkeypatch):
    """Any home counts as large, and its scans wait until this event is set."""
    event, step = threading.Event(), cache.Cache._scan_step
    monkeypatch.setattr(cache, "LARGE_BYTES", 0)
    monkeypatch.setattr(cache.Cache, "_scan_step", lambda *a: event.wait(PATIENCE_S) and step(*a))
    return event
