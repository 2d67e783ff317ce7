"""The app in the tests' own process. Every test that needs one gets it from `run_app`."""

from contextlib import closing, contextmanager
from functools import cached_property

from fastapi.testclient import TestClient

from hermes_watch.app import create_app, create_core
from hermes_watch.settings import Settings
from tests.support.server import Api


@contextmanager
def run_app(home, state_dir, **settings):
    """It runs as the server does, with the watcher and every background job."""
    app = create_app(Settings(home=home, state_dir=state_dir, **settings))
    with TestClient(app, base_url="http://127.0.0.1:9330") as http:
        yield Api(http)


class UnstartedApi(Api):
    def __init__(self, start):
        self._start = start

    @cached_property
    def http(self):
        return self._start().http


def core_of(api):
    return api.http.app.state.core


def run_core(home, state_dir, **settings):
    """It reads as a command does: only when it is asked, and to the end."""
    return closing(create_core(Settings(home=home, state_dir=state_dir, **settings)))
