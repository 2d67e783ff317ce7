"""The scan for tool calls on a large home, which it only reads, and the routes that rest on it."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.costs import rss_mb
from benchmarks.rig import cached_home
from tests.support.hermes import install_hermes
from tests.support.server import Server, eventually, run_server

ROUTES = "changes", "system/tools", "system", "cron/runs", "logs", "logs/groups"
REQUESTS = 30


def request_ms(server: Server, route: str) -> float:
    started = time.perf_counter()
    server.get(route)
    return (time.perf_counter() - started) * 1000


def time_scan(server: Server) -> str:
    """Until the history is whole, asking for another route meanwhile."""
    started, waits_ms = time.perf_counter(), []
    while server.get("changes", until="2000-01-01")["partial"]:
        waits_ms.append(request_ms(server, "memory"))
        time.sleep(0.5)
    took = f"{time.perf_counter() - started:.1f} s"
    if not waits_ms:
        return took
    median, slowest = statistics.median(waits_ms), max(waits_ms)
    return f"{took}; /api/memory meanwhile: median {median:.0f} ms, slowest {slowest:.0f}"


def measure(home: Path, state_dir: Path) -> None:
    flags = "--home", home, "--state-dir", state_dir
    with run_server(*flags) as server:
        print(f"First start: {time_scan(server)}; {rss_mb(server)}", flush=True)
    with run_server(*flags) as server:
        print(f"Restart: {time_scan(server)}", flush=True)
        eventually(lambda: not server.get("costs/latency", until="2000-01-01")["partial"], 600)
        calls = sum(server.column("system/tools", "calls", days=36_500))
        stored_mb = server.get("system")["dashboard"]["store_bytes"] / 2**20
        changes = server.get("changes")["total"]
        print(f"{calls:,} calls, {changes:,} changes, store.db {stored_mb:.0f} MB")
        for route in ROUTES:
            first, *rest = (request_ms(server, route) for _ in range(REQUESTS + 1))
            print(f"/api/{route}: first {first:.0f} ms, then median {statistics.median(rest):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, nargs="+", default=[1])
    for scale in parser.parse_args().scale:
        print(f"\nScale {scale:g}")
        with tempfile.TemporaryDirectory() as state_dir:
            measure(cached_home(install_hermes() / "python", scale), Path(state_dir))


if __name__ == "__main__":
    main()
