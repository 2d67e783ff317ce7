"""Runs the server until it is interrupted."""

import asyncio
import errno
import logging
import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from types import FrameType

import typer
import uvicorn
from pydantic import SecretStr

from hermes_watch.app import create_app
from hermes_watch.cli.tuning import tune_for_serving
from hermes_watch.errors import SettingsError
from hermes_watch.hermes.home import Home
from hermes_watch.masking import MASK, mask
from hermes_watch.settings import Settings, is_loopback


def serve(settings: Settings) -> None:
    is_token_new = settings.token is None and not is_loopback(settings.host)
    if is_token_new:
        settings = settings.model_copy(update={"token": SecretStr(secrets.token_urlsafe(24))})
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter(settings.token))
    handler.addFilter(_is_not_cancellation)
    logging.basicConfig(handlers=[handler])
    # uvicorn raises the signal again after shutting down, which by default would skip clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        if settings.demo:
            from hermes_watch.demo import demo_home, state_dir_of
            from hermes_watch.demo.machines import MACHINES, answer_for_machines

            home = stack.enter_context(demo_home())
            invented = {"home": home, "state_dir": state_dir_of(home), "keep_transcripts": True}
            settings = settings.model_copy(update=invented | {"machines": MACHINES})
        app = create_app(settings)
        if settings.demo:
            answer_for_machines(app.state.core)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
            ws_max_size=4096,
            # Messages are a few dozen bytes, and a compressor costs each client 300 kB.
            ws_per_message_deflate=False,
        )
        tune_for_serving()
        _greet(settings, listener.getsockname()[1], is_token_new)
        _Server(config).run([listener])
    if sum(not thread.daemon for thread in threading.enumerate()) > 1:
        # All is saved, and Python would wait for a request's thread, even one on a hung mount.
        os._exit(0)


class _Server(uvicorn.Server):
    """uvicorn looks for a signal ten times a second, which would be a fifth of our CPU at rest."""

    _wake: Callable[[], object] | None = None

    async def main_loop(self) -> None:
        signalled = asyncio.Event()
        self._wake = partial(asyncio.get_running_loop().call_soon_threadsafe, signalled.set)
        # Each tick renews the Date header.
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(signalled.wait(), 1)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self._wake:
            self._wake()


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    """uvicorn logs each request that it gives up at shutdown as a crash."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


class _MaskingFormatter(logging.Formatter):
    """This masks each log line, since an exception's message can quote the home."""

    def __init__(self, token: SecretStr | None) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._token = token

    def format(self, record: logging.LogRecord) -> str:
        text = mask(super().format(record))
        return text.replace(self._token.get_secret_value(), MASK) if self._token else text


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=512)
    except OSError as error:
        # Python appends the address to the system's own words.
        reason = (error.strerror or str(error)).partition(" (while")[0]
        flag = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise SettingsError(
            f"cannot serve on {settings.host} port {settings.port}: {reason}. Try another {flag}."
        ) from None
    # asyncio sets this only on sockets that it made; without it a response can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(settings: Settings, port: int, is_token_new: bool) -> None:
    url = f"{settings.url(port)}/"
    home = Home.locate(settings.home)
    typer.echo(f"hermes-watch is at {url}")
    if is_token_new and settings.token:
        typer.echo(f"Token: {settings.token.get_secret_value()}")
        typer.echo(
            f"It is needed because {settings.host} is beyond loopback, and lasts until exit. "
            "To keep one, set HERMES_WATCH_TOKEN."
        )
    if settings.demo:
        typer.echo(f"Showing an invented home in {home.root}, which is removed on exit.")
    elif home.exists:
        typer.echo(f"Reading {home.root}")
    else:
        typer.echo(f"Waiting for a Hermes home at {home.root}. Meanwhile, try --demo.")
    if settings.loaded and os.path.isfile(config := settings.loaded[0].path):
        typer.echo(f"Settings are from {config}")
    if settings.allow_actions:
        typer.echo("Whoever has the token can run and pause jobs, and restart the gateway.")
    if settings.open:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
