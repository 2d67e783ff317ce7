"""The only place where the parts are wired together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI

from hermes_watch import __version__
from hermes_watch.alerts.channels import open_channels
from hermes_watch.alerts.jobs import ALERTS
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.errors import SettingsError
from hermes_watch.features import FEATURES, actions
from hermes_watch.findings.routes import FINDINGS
from hermes_watch.otlp import OTLP
from hermes_watch.reloading import reloading
from hermes_watch.settings import Settings, is_loopback
from hermes_watch.web import docs, metrics, status
from hermes_watch.web.base_path import BasePath
from hermes_watch.web.errors import handle_errors
from hermes_watch.web.guard import RequestGuard
from hermes_watch.web.memory import TRIM_MEMORY
from hermes_watch.web.proxies import HeadAsGet, RelativeRedirects
from hermes_watch.web.sharing import SharedAnswers
from hermes_watch.web.shell import Pages, serve_ui
from hermes_watch.web.token import TokenGuard

_SERVER = Feature(
    "server",
    routers=[status.router, metrics.router, docs.router],
    jobs=[TRIM_MEMORY],
)


def create_core(settings: Settings, sends_alerts: bool = False) -> Core:
    """It reads on demand. It watches the home and runs jobs only once it is started."""
    features = [*FEATURES, FINDINGS, _SERVER, *reloading(settings)]
    if settings.allow_actions:
        features.append(actions.FEATURE)
    if sends_alerts:
        # A URL that cannot be used is refused now, and not when the first alert is due.
        open_channels(settings.alerts)
        features += ALERTS, OTLP
    return Core(settings, features)


def create_app(settings: Settings) -> FastAPI:
    if settings.token is None and not is_loopback(settings.host):
        raise SettingsError(f"token: one is needed to serve on {settings.host}")
    if settings.token is None and settings.allow_actions:
        raise SettingsError("--allow-actions needs a token. Set HERMES_WATCH_TOKEN.")
    # An invented home's troubles are sent to nobody.
    core = create_core(settings, sends_alerts=not settings.demo)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(core):
            core.start()
            yield

    app = FastAPI(
        title="hermes-watch",
        summary="A live, read-only JSON API over a Hermes Agent home.",
        version=__version__,
        lifespan=lifespan,
        # FastAPI's reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.core = core
    for router in (router for feature in core.features for router in feature.routers):
        # The routes are complete, and `include_router` would analyse each of them again.
        app.router.routes += router.routes
    pages = Pages(page for feature in core.features for page in feature.pages)
    app.add_middleware(SharedAnswers)
    if settings.token:
        token = settings.token.get_secret_value()
        app.add_middleware(TokenGuard, token=token, base_path=settings.base_path, pages=pages)
    app.add_middleware(HeadAsGet)
    app.add_middleware(RelativeRedirects)
    app.add_middleware(BasePath, prefix=settings.base_path)
    app.add_middleware(RequestGuard, allowed_hosts=settings.allowed_host, bound_to=settings.host)
    handle_errors(app)
    serve_ui(app, settings.base_path, pages)
    return app
