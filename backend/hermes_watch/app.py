"""The only place where the parts are wired together."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI

from hermes_watch import __version__
from hermes_watch.api import ROUTERS
from hermes_watch.api.base_path import BasePath
from hermes_watch.api.errors import Error, handle_errors
from hermes_watch.api.guard import RequestGuard
from hermes_watch.api.shell import serve_ui
from hermes_watch.collectors import COLLECTORS
from hermes_watch.collectors.checkouts import Checkouts
from hermes_watch.hermes.home import Home
from hermes_watch.live.bookkeeper import Bookkeeper
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.cache import Cache
from hermes_watch.live.hub import Hub
from hermes_watch.live.sampler import Sampler
from hermes_watch.live.watcher import Watcher
from hermes_watch.settings import Settings, SettingsError
from hermes_watch.store.database import default_state_dir
from hermes_watch.store.traces import TraceStore


def create_app(settings: Settings) -> FastAPI:
    hub = create_hub(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        hub.watcher.start()
        hub.sampler.start()
        bookkeeper = Bookkeeper(hub.cache)
        bookkeeper.start()
        try:
            yield
        finally:
            bookkeeper.stop()
            hub.sampler.stop()
            hub.watcher.stop()
            hub.checkouts.close()

    app = FastAPI(
        title="hermes-watch",
        version=__version__,
        lifespan=lifespan,
        responses={"4XX": {"model": Error, "description": "The request cannot be served."}},
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.hub, app.state.settings = hub, settings
    app.add_middleware(BasePath, prefix=settings.base_path)
    app.add_middleware(RequestGuard, allowed_hosts=settings.allowed_host)
    handle_errors(app)
    for router in ROUTERS:
        app.include_router(router)
    serve_ui(app, settings.base_path)
    return app


def create_hub(settings: Settings) -> Hub:
    """Reads on demand. Its watcher and sampler run only once they are started."""
    home = Home.locate(settings.home)
    state_dir = Path(os.path.realpath(settings.state_dir or default_state_dir(home.root)))
    if state_dir.is_relative_to(home.root):
        raise SettingsError(
            f"state_dir: {state_dir} is inside the Hermes home, which is never written to"
        )
    store = TraceStore(state_dir)
    ink_dirs = [Path(os.path.realpath(folder)) for folder in settings.ink_dir]
    cache, broadcast = Cache(home, store, ink_dirs, settings.prices), Broadcast()
    return Hub(
        home=home,
        state_dir=state_dir,
        cache=cache,
        broadcast=broadcast,
        watcher=Watcher(COLLECTORS, cache, broadcast, poll=settings.poll),
        sampler=Sampler(home, store, broadcast.announce),
        checkouts=Checkouts(),
    )
