"""A large home, Hermes's own writer on it, and the tools that every benchmark shares."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from tests.support.hermes import install_hermes, sealed_environment
from tests.support.homes import CHECKOUT
from tests.support.server import Server, eventually, run_server

LONG_TITLE = "The long session"
# These are the routes whose answers rest on a scan of the home.
SCANNED_ROUTES = (
    "conversations", "changes", "system/tools", "costs", "sessions", "cron/runs", "memwatch",
    "logs", "activity", "turns", "findings",
)  # fmt: skip
SCAN_PATIENCE_S = 900
IDLE_BELOW_PERCENT = 10
# A home's history ends on the day it was built, so in time "the last 30 days" would be empty.
HOME_KEEPS_DAYS = 7


def built_home(python: Path, homes: Path, scale: float) -> Path:
    """Returns the home of this scale, which is built first if it is missing or too old."""
    home, draft = homes / f"home-{scale:g}", homes / f"home-{scale:g}-partial"
    log = home / "logs" / "agent.log"
    if not log.exists() or time.time() - log.stat().st_mtime > HOME_KEEPS_DAYS * 86_400:
        for folder in home, draft:
            shutil.rmtree(folder, ignore_errors=True)
        command = [python, "-m", "benchmarks.big_home", draft, f"--scale={scale}"]
        subprocess.run(command, cwd=CHECKOUT, check=True)
        draft.rename(home)
    return home


@dataclass
class Rig:
    scale: float
    programs: Path
    home: Path
    state: Path
    tell: Callable[[str], None]
    missed: list[str] = field(default_factory=list)

    def write(self) -> None:
        """Writes a message and its usage, and waits until both are committed."""
        for what in ("message", "usage", "confirm"):
            self.tell(what)

    def start(self, *flags: str) -> AbstractContextManager[Server]:
        return run_server("--home", self.home, "--state-dir", self.state, *flags)

    @contextmanager
    def serve(self) -> Iterator[Server]:
        """Starts a server, and waits until its scans are over."""
        with self.start() as server:
            wait_until_whole(server)
            wait_until_idle(server)
            yield server

    def judge(self, name: str, met: bool) -> str:
        """Notes a missed target, and returns the mark for its row in the table."""
        if not met:
            self.missed.append(f"{name} at scale {self.scale:g}")
        return "" if met else " **missed**"

    def row(self, name: str, figure: float, unit: str, most: float | None = None) -> list[str]:
        mark = self.judge(name, most is None or figure <= most)
        return [name, f"{figure:.1f}{unit}{mark}", f"{most}{unit}" if most else ""]


@contextmanager
def hermes_writer(python: Path, home: Path) -> Iterator[Callable[[str], None]]:
    """Takes the commands of hermes_writer.py. Only `confirm` waits for Hermes."""

    def tell(command: str) -> None:
        print(command, file=writer.stdin, flush=True)
        if command == "confirm" and writer.stdout:
            assert writer.stdout.readline(), "Hermes's writer has died."

    with (
        sealed_environment(python.parent, home) as environment,
        subprocess.Popen(
            [python, "-m", "benchmarks.hermes_writer", home],
            cwd=CHECKOUT,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as writer,
    ):
        tell("confirm")
        yield tell


@contextmanager
def open_rig(homes: Path, scale: float) -> Iterator[Rig]:
    python = install_hermes() / "python"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(built_home(python, homes, scale), Path(scratch, "home")))
        os.sync()
        with hermes_writer(python, home) as tell:
            yield Rig(scale, python.parent, home, Path(scratch, "state"), tell)


def answers_in_part(server: Server, route: str) -> bool:
    response = server.http.get(f"/api/{route}?limit=1", timeout=SCAN_PATIENCE_S)
    page = response.raise_for_status().json()
    return page.get("partial") or any(each["kind"] == "partial" for each in page["problems"])


def is_partial(server: Server) -> bool:
    return any(answers_in_part(server, route) for route in SCANNED_ROUTES)


def wait_until_whole(server: Server) -> None:
    for route in SCANNED_ROUTES:
        eventually(lambda route=route: not answers_in_part(server, route), SCAN_PATIENCE_S)


def wait_until_idle(server: Server) -> None:
    process = psutil.Process(server.process.pid)
    eventually(lambda: process.cpu_percent(1) < IDLE_BELOW_PERCENT, SCAN_PATIENCE_S)


def month_ago() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86_400))


def long_conversation(server: Server) -> str:
    [found] = server.column("conversations", "id", q=LONG_TITLE)
    return str(found)


def ms_since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def elapsed_ms(http: httpx.Client, url: str) -> float:
    started = time.perf_counter()
    http.get(url).raise_for_status()
    return ms_since(started)


def after_a_write_ms(rig: Rig, http: httpx.Client, url: str) -> float:
    """Asks the moment that the commit returns, so nothing can be made ready beforehand."""
    time.sleep(0.05)
    rig.write()
    return elapsed_ms(http, url)


def median_of(repeats: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(repeats))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
