"""From a write to fresh data at a WebSocket client, and what the server costs at rest.

The client fetches only when a message names its topic. Each write waits for the one before it
to arrive, so that a later write cannot hide a lost one.
"""

import argparse
import os
import platform
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

from hermes_watch.demo.files import write_memory
from hermes_watch.live.lease import HOLD_S
from tests.support.hermes import install_hermes
from tests.support.homes import CHECKOUT, LIST_ROUTES, append_trace
from tests.support.server import Listener, Server, run_server

TARGET_MS = 50
LOST_AFTER_S = 2
IDLE_S = 30
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Scenario:
    name: str
    topic: str
    write: Callable[[], object]
    read: Callable[[], object]
    """Gives another value after each write."""
    pause_s: float = 0.1
    share_of_writes: float = 1


def scenarios(home: Path, server: Server, tell_hermes: Callable[[str], None]) -> list[Scenario]:
    numbers = count(int(time.time()))
    append_trace(home, "benchmark-1", [(next(numbers), 1), (next(numbers), 1)])

    def edit_memory() -> None:
        write_memory(home, "MEMORY.md", [str(next(numbers))])

    def entries() -> object:
        return server.items("memory")[0]["entries"]

    def message() -> None:
        tell_hermes("message")

    def message_counts() -> object:
        return server.column("sessions", "message_count", limit=20)

    def usage() -> None:
        tell_hermes("usage")

    def spent(**period: str) -> object:
        return server.get("costs", **period)["overall"]

    month_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86_400))
    return [
        Scenario("Memory edit", "memory", edit_memory, entries),
        Scenario("Memory edit, straight after another", "memory", edit_memory, entries, 0),
        Scenario("New message", "sessions", message, message_counts),
        Scenario("New message, straight after another", "sessions", message, message_counts, 0),
        Scenario("New message, after a rest", "sessions", message, message_counts, 2 * HOLD_S, 0.2),
        Scenario("Usage, in 30 days of costs", "costs", usage, lambda: spent(since=month_ago)),
        Scenario("Usage, in 180 days of costs", "costs", usage, spent),
        Scenario(
            "Trace sample",
            "memwatch",
            lambda: append_trace(home, "benchmark-1", [(next(numbers), 1)]),
            lambda: server.get("memwatch/benchmark-1")["samples"],
        ),
    ]


def latencies_ms(scenario: Scenario, client: Listener, writes: int) -> Iterator[float | None]:
    """None for a write that was lost."""
    seen = scenario.read()

    def is_fresh() -> bool:
        nonlocal seen
        before, seen = seen, scenario.read()
        return seen != before

    for _ in range(max(2, round(writes * scenario.share_of_writes))):
        if scenario.pause_s:
            # Uneven, so that writes do not fall in step with the watcher's timers.
            client.topics_within(scenario.pause_s * random.uniform(0.6, 1.4))
        started = time.perf_counter()
        scenario.write()
        try:
            client.until(scenario.topic, is_fresh, LOST_AFTER_S)
            yield (time.perf_counter() - started) * 1000
        except TimeoutError:
            seen = scenario.read()
            yield None


def cached_home(python: Path, scale: float) -> Path:
    home = CHECKOUT / ".cache" / f"home-{scale:g}"
    if not home.exists():
        partial = home.with_name(f"{home.name}-partial")
        shutil.rmtree(partial, ignore_errors=True)
        subprocess.run([python, HERE / "big_home.py", partial, f"--scale={scale}"], check=True)
        partial.rename(home)
    return home


@contextmanager
def hermes_writer(python: Path, home: Path) -> Iterator[Callable[[str], None]]:
    with subprocess.Popen(
        [python, HERE / "hermes_writer.py", home / "state.db"],
        env={"HERMES_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout
        process.stdout.readline()
        yield lambda command: print(command, file=process.stdin, flush=True)


def measure(python: Path, scale: float, writes: int) -> bool:
    """Prints a table, and tells whether every row met the target."""
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(cached_home(python, scale), Path(scratch, "home")))
        os.sync()
        with (
            hermes_writer(python, home) as tell_hermes,
            run_server("--home", home, "--state-dir", Path(scratch, "state")) as server,
            server.listen() as client,
        ):
            totals = {route: server.get(route)["total"] for route in LIST_ROUTES}
            print(f"\nScale {scale:g}: {totals['sessions']:,} sessions\n")
            print("| Write | Writes | Median ms | 95th percentile | Slowest | Lost |")
            print("|---|--:|--:|--:|--:|--:|")
            for scenario in scenarios(home, server, tell_hermes):
                results = list(latencies_ms(scenario, client, writes))
                arrived = [ms for ms in results if ms is not None] or [float("inf")] * 2
                median, lost = statistics.median(arrived), results.count(None)
                tail = statistics.quantiles(arrived, n=20, method="inclusive")[-1]
                figures = f"{median:.0f} | {tail:.0f} | {max(arrived):.0f} | {lost}"
                print(f"| {scenario.name} | {len(results)} | {figures} |", flush=True)
                met &= median <= TARGET_MS and not lost
            process = psutil.Process(server.process.pid)
            process.cpu_percent()
            client.topics_within(IDLE_S)
            cpu, rss_mb = process.cpu_percent(), process.memory_info().rss / 2**20
            print(f"\nAt rest for {IDLE_S} s: {cpu:.1f}% of a core, RSS {rss_mb:.0f} MB")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, nargs="+", default=[0.1, 1])
    parser.add_argument("--writes", type=int, default=100)
    arguments = parser.parse_args()
    python = install_hermes() / "python"
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    results = [measure(python, scale, arguments.writes) for scale in arguments.scale]
    if not all(results):
        raise SystemExit(f"Missed: a median of {TARGET_MS} ms or less, with no write lost.")


if __name__ == "__main__":
    main()
