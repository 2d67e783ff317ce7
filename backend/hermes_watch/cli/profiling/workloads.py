"""Each built-in scenario is a program here, which checks its own result and prints one metric."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import psutil
from websockets.sync.client import connect

from hermes_watch.cli.profiling import fixtures
from hermes_watch.cli.profiling.measure import measure
from hermes_watch.demo.database import StateWriter

WRITES = 100
_TIMEOUT_S = 0.5
# This program ignores SIGTERM, and has a child in a session of its own.
_STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.fork() or os.setsid()
time.sleep(600)
"""


def _get(address: str, path: str) -> Any:
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        _expect(f"the status of {path}", response.status, 200)
        return json.load(response)


@contextmanager
def _serve(home: Path) -> Iterator[str]:
    """Starts a server on the home, and yields its address."""
    state_dir = home.with_name("state")
    command = [sys.executable, "-m", "hermes_watch", "--port", "0", "--state-dir", str(state_dir)]
    # The user's own config would send alerts about this home.
    command += "--config", os.devnull
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            server = urlsplit(process.stdout.readline().split()[-1]).netloc
            _get(server, "/healthz")
            yield server
        finally:
            process.terminate()


def _expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"Expected {what} to be {wanted}, and found {found}.")


def _ms_since(began: float) -> float:
    return (time.perf_counter() - began) * 1000


def startup(home: Path) -> str:
    began = time.perf_counter()
    with _serve(home) as server:
        _get(server, "/api/sessions")
        return f"ready_ms={_ms_since(began):.1f}"


def trace_parsing(home: Path) -> str:
    with _serve(home) as server:
        began = time.perf_counter()
        traces = _get(server, "/api/memwatch?profile=default")["items"]
        elapsed_ms = _ms_since(began)
    samples = sum(trace["samples"] for trace in traces)
    _expect("the samples", samples, fixtures.TRACES * fixtures.SAMPLES_PER_TRACE)
    return f"samples_per_s={samples / elapsed_ms * 1000:.0f}"


def heavy_transcript(home: Path) -> str:
    route = f"/api/conversations/{fixtures.HEAVY_SESSION}/messages?limit=200"
    with _serve(home) as server:
        began = time.perf_counter()
        page = _get(server, route)
        messages = len(page["items"])
        while page["next"]:
            page = _get(server, f"{route}&cursor={page['next']}")
            messages += len(page["items"])
        elapsed_ms = _ms_since(began)
    _expect("the messages", messages, fixtures.HEAVY_MESSAGES)
    return f"messages_per_s={messages / elapsed_ms * 1000:.0f}"


def write_stream(home: Path) -> str:
    latencies_ms = []
    with (
        closing(StateWriter(home / "state.db")) as writer,
        _serve(home) as server,
        connect(f"ws://{server}/ws", proxy=None) as socket,
    ):
        writer.start_session("stream", time.time(), "cli")
        for written in range(1, WRITES + 1):
            began = time.perf_counter()
            writer.add_message("stream", time.time(), "user", f"Message {written}")
            while not (
                "sessions" in json.loads(socket.recv())["topics"]
                and _get(server, "/api/sessions/stream")["message_count"] == written
            ):
                pass
            latencies_ms.append(_ms_since(began))
    return f"write_to_client_ms={median(latencies_ms):.1f}"


def timeout_cleanup(_: Path) -> str:
    began = time.perf_counter()
    outcome = measure([sys.executable, "-c", _STUBBORN], os.environ, sys.stderr.buffer, _TIMEOUT_S)
    cleanup_ms = _ms_since(began) - _TIMEOUT_S * 1000
    _expect("timed_out", outcome.timed_out, True)
    _expect("the processes left", psutil.Process().children(recursive=True), [])
    return f"cleanup_ms={cleanup_ms:.1f}"


if __name__ == "__main__":
    workloads = startup, trace_parsing, heavy_transcript, write_stream, timeout_cleanup
    [workload] = (each for each in workloads if each.__name__ == sys.argv[1])
    print(workload(Path(os.environ["HERMES_HOME"])))
