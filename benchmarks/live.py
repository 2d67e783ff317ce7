"""From a write to fresh data at a WebSocket client.

The client fetches only when a message names its topic. Each write waits for the one before it
to arrive, so that a later write cannot hide a lost one.
"""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from benchmarks.rig import Rig, month_ago, ms_since, print_table
from hermes_watch.demo.files import write_memory
from tests.support.homes import append_trace
from tests.support.server import Listener, Server

MEDIAN_MS, TAIL_MS = 30, 150
LOST_AFTER_S = 2
WRITES = 100
# After this long without a write, the server has let go of the database.
REST_S = 2


@dataclass(frozen=True)
class Scenario:
    name: str
    topic: str
    write: Callable[[], object]
    read: Callable[[], object]
    """It gives another value after each write."""
    pause_s: float = 0.05
    writes: int = WRITES


def scenarios(rig: Rig, server: Server) -> list[Scenario]:
    home, numbers = rig.home, count(int(time.time()))
    append_trace(home, "benchmark-1", [(next(numbers), 1), (next(numbers), 1)])

    def edit_memory() -> None:
        write_memory(home, "MEMORY.md", [str(next(numbers))])

    def entries() -> object:
        return server.items("memory")[0]["entries"]

    def message() -> None:
        rig.tell("message")

    def message_counts() -> object:
        return server.column("conversations", "message_count", limit=20)

    def usage() -> None:
        rig.tell("usage")

    def spent(**period: str) -> object:
        return server.get("costs", **period)["overall"]["total_tokens"]

    return [
        Scenario("Memory edit", "memory", edit_memory, entries),
        Scenario("Memory edit, straight after another", "memory", edit_memory, entries, 0),
        Scenario("New message", "conversations", message, message_counts),
        Scenario(
            "New message, straight after another", "conversations", message, message_counts, 0
        ),
        Scenario("New message, after a rest", "conversations", message, message_counts, REST_S, 10),
        Scenario("Usage, in 30 days of costs", "costs", usage, lambda: spent(since=month_ago())),
        Scenario("Usage, in 180 days of costs", "costs", usage, spent),
        Scenario(
            "Trace sample",
            "memwatch",
            lambda: append_trace(home, "benchmark-1", [(next(numbers), 1)]),
            lambda: server.get("memwatch/benchmark-1")["samples"],
        ),
    ]


def latencies_ms(scenario: Scenario, client: Listener) -> Iterator[float | None]:
    """Yields the time of each write, or None for one that was lost."""
    seen = scenario.read()

    def is_fresh() -> bool:
        nonlocal seen
        before, seen = seen, scenario.read()
        return seen != before

    for _ in range(scenario.writes):
        if scenario.pause_s:
            # The pause is uneven, so that writes do not fall in step with the watcher's timers.
            client.topics_within(scenario.pause_s * random.uniform(0.6, 1.4))
        started = time.perf_counter()
        scenario.write()
        try:
            client.until(scenario.topic, is_fresh, LOST_AFTER_S)
            yield ms_since(started)
        except TimeoutError:
            seen = scenario.read()
            yield None


def live(rig: Rig) -> None:
    def row(scenario: Scenario) -> list[str]:
        results = list(latencies_ms(scenario, client))
        arrived = [ms for ms in results if ms is not None] or [float("inf")] * 2
        median, lost = statistics.median(arrived), results.count(None)
        tail = statistics.quantiles(arrived, n=100, method="inclusive")[-1]
        mark = rig.judge(scenario.name, median <= MEDIAN_MS and tail <= TAIL_MS and not lost)
        return [scenario.name + mark, str(len(results)), f"{median:.0f}", f"{tail:.0f}", str(lost)]

    with rig.serve() as server, server.listen() as client:
        headings = ["Write to fresh data", "Writes", "Median ms", "99th percentile", "Lost"]
        print_table(headings, map(row, scenarios(rig, server)))
