"""The ledger on a large home: with no log, and with a line in its log for every call."""

import argparse
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import httpx
import psutil

from benchmarks.rig import cached_home, hermes_writer
from tests.support.costs import call_line
from tests.support.hermes import install_hermes
from tests.support.homes import append_log
from tests.support.server import Server, run_server

MONTH_AGO = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86_400))
REQUESTS = {
    "An empty route": "/healthz",
    "30 days by day": f"/api/costs?since={MONTH_AGO}",
    "30 days by project": f"/api/costs?since={MONTH_AGO}&by=project",
    "All time by day": "/api/costs",
    "All time, 20 costliest conversations": "/api/costs?by=conversation&limit=20",
    "Budgets": "/api/costs/budgets",
    "Cron jobs": "/api/costs/cron",
}
# Time for a write to commit before it is asked for.
COMMIT_S = 0.1


def write_log(home: Path) -> int:
    """Divides each session's sums evenly between its replies."""
    lines, replies = [], defaultdict(list)
    with closing(sqlite3.connect(home / "state.db")) as db:
        for session_id, at in db.execute(
            "SELECT session_id, timestamp FROM messages WHERE role = 'assistant'"
        ):
            replies[session_id].append(at)
        for session_id, model, provider, calls, prompt, output, cached in db.execute(
            "SELECT id, model, billing_provider, api_call_count, "
            "input_tokens + cache_read_tokens + cache_write_tokens, output_tokens, "
            "cache_read_tokens FROM sessions"
        ):
            for number, at in enumerate(replies[session_id][:calls], 1):
                tokens = prompt // calls, output // calls, cached // calls
                lines.append(call_line(session_id, at, model, provider, number, *tokens))
    append_log(home, *sorted(lines))
    return len(lines)


def time_scan(server: Server) -> str:
    """Until the figures are whole, asking for another route meanwhile."""
    started, waits_ms = time.perf_counter(), []
    while server.get("costs/latency", until="2000-01-01")["partial"]:
        asked = time.perf_counter()
        server.get("memory")
        waits_ms.append((time.perf_counter() - asked) * 1000)
        time.sleep(0.2)
    took = f"{time.perf_counter() - started:.1f} s"
    if not waits_ms:
        return took
    median, slowest = statistics.median(waits_ms), max(waits_ms)
    return f"{took}; /api/memory meanwhile: median {median:.0f} ms, slowest {slowest:.0f}"


def time_answers(http: httpx.Client, route: str, write: Callable[[], None], writes: int) -> str:
    """Each is the first answer after a write."""
    times_ms, answers = [], set()
    for _ in range(writes + 1):
        write()
        time.sleep(COMMIT_S)
        asked = time.perf_counter()
        answers.add(http.get(route).raise_for_status().content)
        times_ms.append((time.perf_counter() - asked) * 1000)
    first, *later = times_ms
    median = statistics.median(later)
    return f"median {median:.1f} ms, first {first:.0f}, {len(answers) - 1} of {writes} changed"


def rss_mb(server: Server) -> str:
    return f"RSS {psutil.Process(server.process.pid).memory_info().rss / 2**20:.0f} MB"


def measure(python: Path, home: Path, state_dir: Path, logged: bool, writes: int) -> None:
    print(f"\n{write_log(home) if logged else 0:,} logged calls", flush=True)
    flags = "--home", home, "--state-dir", state_dir
    with run_server(*flags) as server:
        print(f"First start: {time_scan(server)}; {rss_mb(server)}", flush=True)
    with hermes_writer(python, home) as tell_hermes, run_server(*flags) as server:
        print(f"Restart: {time_scan(server)}; {rss_mb(server)}", flush=True)

        def call() -> None:
            if logged:
                line = call_line("benchmark", time.time(), "benchmark", prompt=1, output=0)
                append_log(home, line)
            tell_hermes("usage")

        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
            for name, route in REQUESTS.items():
                print(f"{name}: {time_answers(http, route, call, writes)}", flush=True)
        stored_mb = sum(file.stat().st_size for file in state_dir.rglob("*")) / 2**20
        print(f"{rss_mb(server)}, state folder {stored_mb:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, nargs="+", default=[1])
    parser.add_argument("--writes", type=int, default=50)
    arguments = parser.parse_args()
    python = install_hermes() / "python"
    for scale in arguments.scale:
        print(f"\nScale {scale:g}")
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(shutil.copytree(cached_home(python, scale), Path(scratch, "home")))
            for logged in False, True:
                measure(python, home, Path(scratch, f"state-{logged}"), logged, arguments.writes)


if __name__ == "__main__":
    main()
