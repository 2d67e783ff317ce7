import json
import os
import subprocess
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import hypothesis
import pytest
from fastapi.testclient import TestClient

from hermes_watch.app import create_app
from hermes_watch.demo.database import StateWriter
from hermes_watch.settings import Settings
from tests.support.homes import reference_material
from tests.support.server import Api, run_server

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


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's own home, settings or time zone."""
    for name in [name for name in os.environ if name.startswith("HERMES_")]:
        monkeypatch.delenv(name)
    user = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HERMES_HOME", str(user / "hermes"))
    monkeypatch.setenv("XDG_STATE_HOME", str(user / "state"))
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
def open_api(state_dir):
    """The API in this process, with no watcher and no sampler."""

    def open_api(home, **settings):
        app = create_app(Settings(home=home, state_dir=state_dir, **settings))
        return Api(TestClient(app, base_url="http://127.0.0.1:9330"))

    return open_api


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
