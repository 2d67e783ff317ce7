"""Runs the server until it is interrupted."""

import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress

import typer
import uvicorn

from hermes_watch.app import create_app
from hermes_watch.cli.tuning import tune_for_serving
from hermes_watch.hermes.home import Home
from hermes_watch.settings import Settings, SettingsError


def serve(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn raises the signal again after shutting down, which by default would skip clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        if settings.demo:
            from hermes_watch.demo import demo_home

            home = stack.enter_context(demo_home())
            # Its own state folder too: invented processes must not join real history.
            settings = settings.model_copy(
                update={"home": home, "state_dir": home.parent / "state"}
            )
        config = uvicorn.Config(
            create_app(settings),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
            ws_max_size=4096,
            # Messages are a few dozen bytes, and a compressor costs each client 300 kB.
            ws_per_message_deflate=False,
        )
        tune_for_serving()
        _greet(settings, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=512)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise SettingsError(
            f"cannot serve on {settings.host} port {settings.port}: {reason}. Try another --port."
        ) from None
    # asyncio sets this only on sockets that it made; without it a response can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(settings: Settings, port: int) -> None:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = f"http://{host}:{port}{settings.base_path}/"
    home = Home.locate(settings.home)
    typer.echo(f"hermes-watch is at {url}")
    if settings.demo:
        typer.echo(f"Showing an invented home in {home.root}, which is removed on exit.")
    elif home.exists:
        typer.echo(f"Reading {home.root}")
    else:
        typer.echo(f"Waiting for a Hermes home at {home.root}. Meanwhile, try --demo.")
    if settings.open:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
