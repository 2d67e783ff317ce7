"""What `--keep-transcripts` costs. It ends by pruning some of the home, so it runs last."""

import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial

import psutil

from benchmarks.rig import (
    SCAN_PATIENCE_S,
    Rig,
    elapsed_ms,
    median_of,
    print_table,
    wait_until_idle,
    wait_until_whole,
)
from tests.support.server import Server, eventually

PRUNED_CONVERSATIONS, REPEATS = 500, 9


def transcripts(rig: Rig) -> None:
    # The index is built first, so that the figures are those of the copy alone.
    with rig.serve():
        pass
    with rig.start("--keep-transcripts") as server:
        rows = [*_first_copy(rig, server), *_after_a_prune(rig, server)]
    print_table(["With --keep-transcripts", "Measured", "Target"], rows)


def _first_copy(rig: Rig, server: Server) -> Iterator[list[str]]:
    process, started = psutil.Process(server.process.pid), time.monotonic()
    rss_mb, answers_ms = [], []
    wait_until_whole(server)

    def is_copied() -> bool:
        time.sleep(0.5)
        rss_mb.append(process.memory_info().rss / 1e6)
        answers_ms.append(elapsed_ms(server.http, "/api/conversations?limit=20"))
        return not server.get("transcripts")["problems"]

    eventually(is_copied, 2 * SCAN_PATIENCE_S)
    kept = server.get("transcripts")
    yield rig.row("The first copy", time.monotonic() - started, " s")
    yield rig.row("Its CPU time, with the server's start", sum(process.cpu_times()[:2]), " s")
    yield rig.row("The highest RSS meanwhile", max(rss_mb), " MB", 110)
    yield rig.row("The median list meanwhile", sorted(answers_ms)[len(answers_ms) // 2], " ms")
    yield rig.row(f"The copies of {kept['sessions']:,} sessions", kept["size_bytes"] / 1e6, " MB")
    yield rig.row("state.db", (rig.home / "state.db").stat().st_size / 1e6, " MB")


def _after_a_prune(rig: Rig, server: Server) -> Iterator[list[str]]:
    oldest = server.column(
        "conversations", "started_at", sort="started_at", order="asc", limit=PRUNED_CONVERSATIONS
    )
    rig.tell(f"prune {datetime.fromisoformat(oldest[-1]).timestamp()}")
    rig.tell("confirm")
    eventually(lambda: server.items("conversations", removed=True, limit=1), SCAN_PATIENCE_S)
    wait_until_idle(server)
    [removed] = server.column("conversations", "id", removed=True, sort="total_tokens", limit=1)
    for name, url in {
        "A list of removed conversations": "/api/conversations?removed=true&limit=20",
        "A page of the largest one's messages": f"/api/conversations/{removed}/messages",
        "A search for a common word": "/api/search?q=docker",
        "A search that finds nothing": "/api/search?q=marmalade",
    }.items():
        yield rig.row(name, median_of(REPEATS, partial(elapsed_ms, server.http, url)), " ms")
    yield rig.row("The copies after that", server.get("transcripts")["size_bytes"] / 1e6, " MB")
