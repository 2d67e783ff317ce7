"""Times a real server over 2.5 million samples in 200 traces."""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil

from hermes_watch.demo.tui import Tui
from tests.support.server import Server, run_server

TRACES, SAMPLES = 200, 2_500_000
# The longest is all that the sampler keeps of one process: 14 days.
SHORTEST, LONGEST = 1000, 14 * 86_400
CHART_TARGET_MS = 30


def build(home: Path) -> list[tuple[Tui, int]]:
    """Returns each trace with its length, shortest first."""
    rng, others = random.Random(1), TRACES - 2
    usual = (SAMPLES - SHORTEST - LONGEST) / others
    lengths = [round(usual * (0.2 + 1.6 * n / (others - 1))) for n in range(others)]
    traces = []
    for pid, length in enumerate([SHORTEST, *lengths, LONGEST], 1000):
        tui = Tui(pid, int(time.time()) - 86_400 - length, leak_mb_per_hour=20 * (pid % 4 == 0))
        tui.append(home, range(tui.started_at, tui.started_at + length), rng)
        traces.append((tui, length))
    return traces


def ms_of(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def report(name: str, times_ms: list[float]) -> float:
    print(f"| {name} | {len(times_ms)} | {median(times_ms):,.0f} | {max(times_ms):,.0f} |")
    return median(times_ms)


def route(tui: Tui) -> str:
    return f"memwatch/{time.strftime('%Y-%m-%dT%H%M', time.gmtime(tui.started_at))}-{tui.pid}"


def time_charts(server: Server, traces: list[tuple[Tui, int]]) -> float:
    def chart(tui: Tui) -> None:
        server.http.get(f"/api/{route(tui)}/series").raise_for_status()

    longest, length = traces[-1]
    *others, cold = (ms_of(chart, tui) for tui, _ in traces)
    first = report("Chart of each other trace, the first time", others)
    report(f"Chart of {length:,} samples, the first time", [cold])
    again = [ms_of(chart, longest) for _ in range(30)]
    return max(first, report(f"Chart of {length:,} samples, again", again))


def time_appends(server: Server, home: Path, tui: Tui, length: int) -> None:
    times_ms, rng = [], random.Random(2)
    for added in range(100):
        t = tui.started_at + length + added
        tui.append(home, range(t, t + 1), rng)
        times_ms.append(ms_of(server.get, route(tui)))
    assert server.get(route(tui))["samples"] == length + len(times_ms)
    report(f"Figures after a new sample, on {length:,}", times_ms)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "hermes")
        traces = build(home)
        print("| Step | Times | Median ms | Slowest |\n|---|--:|--:|--:|")
        for start in ("first start", "restart"):
            began = time.perf_counter()
            with run_server("--home", home, "--state-dir", Path(folder, "state")) as server:
                report(f"`/healthz`, {start}", [(time.perf_counter() - began) * 1000])
                report(f"Fleet table, {start}", [ms_of(server.get, "memwatch")])
                if start == "first start":
                    continue
                process = psutil.Process(server.process.pid)
                resting_mb = process.memory_info().rss / 2**20
                chart_ms = time_charts(server, traces)
                for tui, length in (traces[0], traces[-1]):
                    time_appends(server, home, tui, length)
                holding_mb = process.memory_info().rss / 2**20
        print(f"\nRSS: {resting_mb:.0f} MB with the fleet, {holding_mb:.0f} MB at the end.")
    sys.exit(chart_ms > CHART_TARGET_MS)


if __name__ == "__main__":
    main()
