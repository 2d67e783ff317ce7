"""The app in the tests' own process. Every test that needs one gets it from `run_app`."""

from contextlib import closing, contextmanager

from fastapi.testclient import TestClient

from hermes_watch.app import create_app
from hermes_watch.settings import Settings
from tests.support.server import Api


@contextmanager
def run_app(home, state_dir, *, lifespan=False, **settings):
    """The watcher and the other background work run only with `lifespan`."""
    app = create_app(Settings(home=home, state_dir=state_dir, **settings))
    http = TestClient(app, base_url="http://127.0.0.1:9330")
    with closing(http):
        if lifespan:
            with http:
                yield Api(http)
        else:
            yield Api(http)
