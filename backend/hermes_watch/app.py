"""The only place where the parts are wired together."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from fastapi import FastAPI

from hermes_watch import __version__
from hermes_watch.api.base_path import BasePath
from hermes_watch.api.errors import handle_errors
from hermes_watch.api.guard import RequestGuard
from hermes_watch.api.log_views import log_views
from hermes_watch.api.routing import LazyApp
from hermes_watch.api.sharing import SharedAnswers
from hermes_watch.api.shell import serve_ui
from hermes_watch.api.token import TokenGuard
from hermes_watch.collectors import COLLECTORS
from hermes_watch.collectors.projects.checkouts import Checkouts
from hermes_watch.findings.alerts import Alerter
from hermes_watch.findings.channels import open_channels
from hermes_watch.findings.courier import Courier
from hermes_watch.findings.inspector import Inspector
from hermes_watch.findings.patrol import OverheardBroadcast, Patrol
from hermes_watch.hermes.home import Home
from hermes_watch.live.bookkeeper import Bookkeeper
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.cache import Cache
from hermes_watch.live.historian import Historian
from hermes_watch.live.hub import Hub
from hermes_watch.live.sampler import Sampler
from hermes_watch.live.watcher import Watcher
from hermes_watch.settings import Settings, SettingsError, is_loopback
from hermes_watch.store.database import default_state_dir
from hermes_watch.store.traces import TraceStore


def create_app(settings: Settings) -> FastAPI:
    if settings.token is None and not is_loopback(settings.host):
        raise SettingsError(f"token: one is needed to serve on {settings.host}")
    broadcast = OverheardBroadcast()
    hub = create_hub(settings, broadcast)
    inspector = create_inspector(hub, settings)
    courier = _create_courier(inspector, settings)
    patrol = Patrol(inspector, courier.hand_over if courier else None)
    broadcast.overhear = patrol.note
    bookkeeper, historian = Bookkeeper(hub.cache), Historian(hub.cache, broadcast.announce)
    workers = hub.watcher, hub.sampler, bookkeeper, historian, patrol, courier

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as stack:
            stack.callback(hub.checkouts.close)
            for worker in filter(None, workers):
                worker.start()
                stack.callback(worker.stop)
            yield

    app = LazyApp(
        title="hermes-watch",
        summary="A live, read-only JSON API over a Hermes Agent home.",
        version=__version__,
        lifespan=lifespan,
        # FastAPI's reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.hub, app.state.settings, app.state.inspector = hub, settings, inspector
    app.add_middleware(SharedAnswers)
    if settings.token:
        token = settings.token.get_secret_value()
        app.add_middleware(TokenGuard, token=token, base_path=settings.base_path)
    app.add_middleware(BasePath, prefix=settings.base_path)
    app.add_middleware(RequestGuard, allowed_hosts=settings.allowed_host, bound_to=settings.host)
    handle_errors(app)
    serve_ui(app, settings.base_path)
    return app


def create_inspector(hub: Hub, settings: Settings) -> Inspector:
    return Inspector(hub, settings, log_views)


def _create_courier(inspector: Inspector, settings: Settings) -> Courier | None:
    """An invented home's troubles are sent to nobody."""
    if settings.demo or not (channels := open_channels(settings.alerts)):
        return None
    alerter = Alerter(channels, settings.alerts, inspector.notebook.store, socket.gethostname())
    return Courier(alerter, inspector.set_alert_problems)


def create_hub(settings: Settings, broadcast: Broadcast | None = None) -> Hub:
    """Reads on demand. Its watcher and sampler run only once they are started."""
    home = Home.locate(settings.home)
    state_dir = Path(os.path.realpath(settings.state_dir or default_state_dir(home.root)))
    if state_dir.is_relative_to(home.root):
        raise SettingsError(
            f"state_dir: {state_dir} is inside the Hermes home, which is never written to"
        )
    store = TraceStore(state_dir)
    ink_dirs = [Path(os.path.realpath(folder)) for folder in settings.ink_dir]
    cache, broadcast = Cache(home, store, ink_dirs, settings.prices), broadcast or Broadcast()
    return Hub(
        home=home,
        state_dir=state_dir,
        cache=cache,
        broadcast=broadcast,
        watcher=Watcher(COLLECTORS, cache, broadcast, poll=settings.poll),
        sampler=Sampler(home, store, broadcast.announce),
        checkouts=Checkouts(),
    )
