"""Talking to hermes-watch as its users do."""

import json
import select
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.support.forked import ForkedCommand

# Only a failing test waits this long.
PATIENCE_S = 60
MOST_PAGES = 1000
COMMAND = sys.executable, "-m", "hermes_watch"


def eventually(condition, patience_s=PATIENCE_S):
    deadline, pause_s = time.monotonic() + patience_s, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.1)
    return result


@contextmanager
def repeating(action, every_s):
    def repeat():
        due = time.monotonic()
        while not stop.wait((due := due + every_s) - time.monotonic()):
            action()

    stop = threading.Event()
    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def read_line(process, patience_s=PATIENCE_S):
    """Returns the next line of a process that prints whole lines, and one at a time."""
    assert select.select([process.stdout], [], [], patience_s)[0], "The process printed nothing."
    return process.stdout.readline()


def end(process):
    """Asks a process to stop. One that does not is killed, and fails the test."""
    process.terminate()
    try:
        return process.wait(PATIENCE_S)
    finally:
        process.kill()


class Api:
    def __init__(self, http):
        self.http = http

    def get(self, route, **query):
        response = self.http.get(f"/api/{route}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def items(self, route, **query):
        return self.get(route, **query)["items"]

    def pages(self, route, **query):
        """Follows `next` to the last page, and fails if the pages never end."""
        for _ in range(MOST_PAGES):
            yield (page := self.get(route, **query))
            if page["next"] is None:
                return
            query["cursor"] = page["next"]
        raise AssertionError(f"The pages of {route} never end.")

    def column(self, route, field, **query):
        return [item[field] for item in self.items(route, **query)]

    def by(self, field, route, **query):
        return {item[field]: item for item in self.items(route, **query)}

    def problems(self, route, **query):
        return {p["source"]: p["kind"] for p in self.get(route, **query)["problems"]}

    def wait_for_checks(self, patience_s=PATIENCE_S):
        """A server answers after five seconds, also while its first round of checks goes on."""

        def have_ended():
            return "unfinished" not in [u["reason"] for u in self.get("findings")["unchecked"]]

        eventually(have_ended, patience_s)


class Listener:
    """A client that, like the page, fetches only when it is told to."""

    def __init__(self, socket):
        self.socket = socket

    def until(self, topic, is_fresh, patience_s=PATIENCE_S):
        deadline = time.monotonic() + patience_s
        while (left_s := deadline - time.monotonic()) > 0:
            message = json.loads(self.socket.recv(left_s))
            assert message["type"] == "changed"
            if topic in message["topics"] and is_fresh():
                return
        raise TimeoutError(f"No message about {topic} led to a fresh answer.")

    def until_quiet(self, seconds):
        """Discards messages until none has come for this long."""
        eventually(lambda: not self.topics_within(seconds))

    def topics_within(self, seconds):
        """Without `memwatch`, which the sampler changes every second."""
        topics, deadline = set(), time.monotonic() + seconds
        with suppress(TimeoutError):
            while (left_s := deadline - time.monotonic()) > 0:
                topics.update(json.loads(self.socket.recv(left_s))["topics"])
        return topics - {"memwatch"}


class Server(Api):
    def __init__(self, process, url, http):
        super().__init__(http)
        self.process, self.url = process, url

    @contextmanager
    def listen(self, path="/ws", **options):
        with connect(f"ws{self.url.removeprefix('http')}{path}", proxy=None, **options) as socket:
            yield Listener(socket)

    def sees(self, path):
        """The path in the server's own mounts."""
        return Path(f"/proc/{self.process.pid}/root{path}")

    def stop(self):
        return end(self.process)


def plain_client(url, **options):
    """Without certificates, whose loading would be timed as part of a server's start."""
    # uvicorn closes an idle connection after five seconds, and a request at that moment is reset.
    limits = httpx.Limits(keepalive_expiry=2)
    return httpx.Client(base_url=url, trust_env=False, verify=False, limits=limits, **options)


@contextmanager
def run_server(*flags, command=COMMAND, log=None, may_fork=False, **options):
    """`log` is a file for its standard error. Only a plain command can be forked."""

    def start(errors):
        if may_fork and command == COMMAND and not options:
            return ForkedCommand(arguments, errors)
        return subprocess.Popen(
            [*command, *arguments], stdout=subprocess.PIPE, stderr=errors, text=True, **options
        )

    arguments = ["--port", "0", *map(str, flags)]
    with (
        log.open("w") if log else nullcontext(options.pop("stderr", None)) as errors,
        start(errors) as process,
    ):
        try:
            greeting = read_line(process, 2 * PATIENCE_S)
            assert greeting.startswith("hermes-watch is at "), greeting
            url = greeting.split()[-1].rstrip("/")
            with plain_client(url, timeout=PATIENCE_S) as http:
                http.get("/healthz").raise_for_status()
                yield Server(process, url, http)
        finally:
            end(process)


@contextmanager
def run_demo(*flags, **options):
    """Waits for the first scan, which on a busy machine outlasts the patience of one request."""
    with run_server("--demo", *flags, **options) as server:
        server.wait_for_checks(5 * PATIENCE_S)
        yield server


def remove_in_use(folder):
    """A server can add or remove a file of its own, such as a journal, while the folder goes."""

    def is_removed():
        with suppress(OSError):
            shutil.rmtree(folder)
            return True
        return False

    eventually(is_removed)
