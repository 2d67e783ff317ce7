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

HERE = Path(__file__).parent
LONG_TITLE = "The long session"
_SETTLED_BELOW_PERCENT = 10


def cached_home(python: Path, scale: float) -> Path:
    home = CHECKOUT / ".cache" / f"home-{scale:g}"
    if not home.exists():
        partial = home.with_name(f"{home.name}-partial")
        shutil.rmtree(partial, ignore_errors=True)
        subprocess.run([python, HERE / "big_home.py", partial, f"--scale={scale}"], check=True)
        partial.rename(home)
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
        """A message and its usage, both committed."""
        for what in ("message", "usage", "confirm"):
            self.tell(what)

    def start(self) -> AbstractContextManager[Server]:
        return run_server("--home", self.home, "--state-dir", self.state)

    @contextmanager
    def serve(self) -> Iterator[Server]:
        """A server whose first scans are over."""
        with self.start() as server:
            settle(server)
            yield server

    def judge(self, name: str, met: bool) -> str:
        """A mark for the table."""
        if not met:
            self.missed.append(f"{name} at scale {self.scale:g}")
        return "" if met else " **missed**"


@contextmanager
def hermes_writer(python: Path, home: Path) -> Iterator[Callable[[str], None]]:
    """Takes the commands of hermes_writer.py. Only `confirm` waits for Hermes."""

    def tell(command: str) -> None:
        print(command, file=writer.stdin, flush=True)
        if command == "confirm" and writer.stdout:
            writer.stdout.readline()

    with (
        sealed_environment(python.parent, home) as environment,
        subprocess.Popen(
            [python, HERE / "hermes_writer.py", home / "state.db"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as writer,
    ):
        tell("confirm")
        yield tell


@contextmanager
def open_rig(scale: float) -> Iterator[Rig]:
    python = install_hermes() / "python"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(cached_home(python, scale), Path(scratch, "home")))
        os.sync()
        with hermes_writer(python, home) as tell:
            yield Rig(scale, python.parent, home, Path(scratch, "state"), tell)


def settle(server: Server) -> None:
    def is_settled() -> bool:
        routes = "conversations", "costs", "memwatch", "changes", "findings"
        partial = any("partial" in server.problems(route).values() for route in routes)
        return not partial and process.cpu_percent(1) < _SETTLED_BELOW_PERCENT

    process = psutil.Process(server.process.pid)
    eventually(is_settled, patience_s=900)


def long_conversation(server: Server) -> str:
    [found] = server.column("conversations", "id", q=LONG_TITLE)
    return str(found)


def elapsed_ms(http: httpx.Client, url: str) -> float:
    started = time.perf_counter()
    http.get(url).raise_for_status()
    return (time.perf_counter() - started) * 1000


def after_a_write_ms(rig: Rig, http: httpx.Client, url: str) -> float:
    """Asked the moment that the commit returns, so nothing can be made ready beforehand."""
    time.sleep(0.15)
    rig.write()
    return elapsed_ms(http, url)


def median_of(repeats: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(repeats))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
