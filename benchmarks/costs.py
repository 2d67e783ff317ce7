"""The ledger on a large home whose log has a line for every call."""

import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.live import Scenario, cached_home, hermes_writer, latencies_ms
from tests.support.costs import call_line
from tests.support.hermes import install_hermes
from tests.support.homes import append_log
from tests.support.server import run_server

WRITES = 100
VIEWS = ("day", "model", "project", "conversation")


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


def main() -> None:
    python = install_hermes() / "python"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(cached_home(python, 1), Path(scratch, "home")))
        flags = "--home", home, "--state-dir", Path(scratch, "state")
        print(f"{write_log(home):,} logged calls")
        for name in ("with an empty store", "after a restart"):
            with run_server(*flags) as server:
                started = time.perf_counter()
                server.get("costs")
                print(f"First answer {name}: {time.perf_counter() - started:.1f} s")
        with (
            hermes_writer(python, home) as tell_hermes,
            run_server(*flags) as server,
            server.listen() as client,
        ):

            def call() -> None:
                line = call_line("benchmark", time.time(), "benchmark", prompt=1, output=0)
                append_log(home, line)
                tell_hermes("usage")

            for by in VIEWS:

                def recorded(by: str = by) -> object:
                    limit = 1000 if by == "day" else 100
                    return server.get("costs", by=by, limit=limit)["recorded"]

                results = list(latencies_ms(Scenario(by, "costs", call, recorded), client, WRITES))
                median = statistics.median(ms for ms in results if ms is not None)
                print(f"A call, by {by}: median {median:.0f} ms, {results.count(None)} lost")
            rss_mb = psutil.Process(server.process.pid).memory_info().rss / 2**20
            store_mb = Path(scratch, "state/store.db").stat().st_size / 2**20
            print(f"RSS {rss_mb:.0f} MB, store {store_mb:.1f} MB")


if __name__ == "__main__":
    main()
