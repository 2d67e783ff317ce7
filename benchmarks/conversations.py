"""How soon a page of the longest conversation, and a search, answer on a large home."""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.live import cached_home, hermes_writer
from tests.support.hermes import install_hermes
from tests.support.server import Server, run_server

TARGET_MS = 20


def elapsed_ms(server: Server, url: str) -> float:
    started = time.perf_counter()
    server.http.get(url).raise_for_status()
    return (time.perf_counter() - started) * 1000


def measure(python: Path, home: Path, state: Path, repeats: int) -> bool:
    """Prints a table, and tells whether every row that has a target met it."""
    met = True
    with (
        hermes_writer(python, home) as tell_hermes,
        run_server("--home", home, "--state-dir", state) as server,
        server.listen() as client,
    ):
        started = time.perf_counter()
        [longest] = server.items("conversations", q="The long session")
        print(f"The first list took {time.perf_counter() - started:.1f} s.\n")
        messages = f"/api/conversations/{longest['id']}/messages?limit=100"
        rows = {
            f"The last 100 of {longest['message_count']:,} messages": f"{messages}&order=desc",
            "100 from their middle": f"{messages}&offset=1500",
            "Search for a common word": "/api/search?q=docker",
            "Search for a rare word": "/api/search?q=zebrafinch",
            "Search for two words": "/api/search?q=docker+timeout",
        }
        untargeted = {
            "Search for two Chinese characters that occur nowhere": "/api/search?q=部署",
            "50 conversations by last activity": "/api/conversations?limit=50",
            "50 conversations by context": "/api/conversations?limit=50&sort=context_tokens",
        }
        print("| Request | First, ms | Median | Median just after a write |\n|---|--:|--:|--:|")
        for name, url in (rows | untargeted).items():
            first, *warm = (elapsed_ms(server, url) for _ in range(repeats + 1))
            after_write = []
            for _ in range(repeats):
                client.topics_within(0.1)
                tell_hermes("message")
                client.until("conversations", lambda: True)
                after_write.append(elapsed_ms(server, url))
            medians = statistics.median(warm), statistics.median(after_write)
            print(f"| {name} | {first:.0f} | {medians[0]:.0f} | {medians[1]:.0f} |", flush=True)
            met &= name not in rows or medians[0] <= TARGET_MS
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=10, help="10 needs 8 GB of disk")
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    python = install_hermes() / "python"
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        shutil.copytree(cached_home(python, arguments.scale), home)
        os.sync()
        if not measure(python, home, Path(scratch, "state"), arguments.repeats):
            raise SystemExit(f"Missed: a median of {TARGET_MS} ms or less.")


if __name__ == "__main__":
    main()
