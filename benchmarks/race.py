"""hermes-watch against Hermes's own `hermes dashboard`, in turns, on the same home."""

import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, repeat
from statistics import median

import httpx

from benchmarks.rig import (
    Rig,
    after_a_write_ms,
    elapsed_ms,
    is_partial,
    long_conversation,
    month_ago,
    ms_since,
    print_table,
    wait_until_idle,
    wait_until_whole,
)
from hermes_watch.demo.files import write_json
from tests.support.hermes import sealed_environment
from tests.support.server import Server, plain_client

OUR_LIST, PEER_LIST = "/api/conversations?limit=20", "/api/sessions?limit=20&order=recent"
# Each target says how many times faster than Hermes we must be, at scale 1 and at scale 10.
LIST, COSTS, SEARCH, LIST_DURING_SCAN, NO_SLOWER = (5, 20), (10, 50), (5, 20), (3, 10), (1, 1)
WHOLE_AFTER_RESTART_S = 3
STARTS, EARLY_LISTS = 5, 8
# One of Hermes's answers can take seconds, so a slow row stops early, after its fewest pairs.
MOST_PAIRS, FEWEST_PAIRS, ROW_S = 21, 7, 10


@contextmanager
def run_peer(rig: Rig) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    command = [rig.programs / "hermes", "dashboard", f"--port={port}", "--no-open", "--skip-build"]
    with (
        sealed_environment(rig.programs, rig.home) as environment,
        subprocess.Popen(
            command,
            env=environment | {"HERMES_DASHBOARD_SESSION_TOKEN": token},
            stdout=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            url, headers = f"http://127.0.0.1:{port}", {"X-Hermes-Session-Token": token}
            with plain_client(url, headers=headers, timeout=120) as http:
                yield http
        finally:
            process.terminate()


def peer_start_ms(rig: Rig) -> float:
    started = time.perf_counter()
    with run_peer(rig) as peer:
        assert len(peer.get(PEER_LIST).json()["sessions"]) == 20
        return ms_since(started)


@contextmanager
def timed_start(rig: Rig, times_ms: list[float]) -> Iterator[Server]:
    """Starts a server, and adds the time until its first list to `times_ms`."""
    started = time.perf_counter()
    with rig.start() as server:
        assert len(server.http.get(OUR_LIST).json()["items"]) == 20
        times_ms.append(ms_since(started))
        yield server


def lists_during_scan_ms(rig: Rig, server: Server, most: int, pause_s: float) -> list[float]:
    """Times the list after a write, at least once, and for as long as some answer is partial."""
    times_ms = [after_a_write_ms(rig, server.http, OUR_LIST)]
    while len(times_ms) < most and is_partial(server):
        time.sleep(pause_s)
        times_ms.append(after_a_write_ms(rig, server.http, OUR_LIST))
    return times_ms


def in_turns_ms(
    rig: Rig, server: Server, peer: httpx.Client, urls: Iterator[tuple[str, str]]
) -> tuple[list[float], list[float]]:
    """Returns our times and Hermes's. The first pair of answers is not measured."""
    our_url, peer_url = next(urls)
    elapsed_ms(server.http, our_url), elapsed_ms(peer, peer_url)
    ours, peers, deadline = [], [], time.monotonic() + ROW_S
    while len(ours) < (MOST_PAIRS if time.monotonic() < deadline else FEWEST_PAIRS):
        our_url, peer_url = next(urls)
        ours.append(after_a_write_ms(rig, server.http, our_url))
        peers.append(after_a_write_ms(rig, peer, peer_url))
    return ours, peers


def race(rig: Rig) -> None:
    def compare(
        name: str, targets: tuple[int, int], ours: Sequence[float], peers: Sequence[float]
    ) -> None:
        ratio, target = median(peers) / median(ours), targets[rig.scale >= 10]
        times = f"{median(ours):,.1f}", f"{median(peers):,.1f}"
        rows.append([name, *times, f"{ratio:.1f}{rig.judge(name, ratio >= target)}", str(target)])

    # With no fresh price cache, Hermes would try to fetch one for every session.
    prices = {"any/model": {"context_length": 1, "pricing": {"prompt": "0", "completion": "0"}}}
    write_json(rig.home / "cache" / "openrouter_model_metadata.json", prices)
    rows, first_starts, restarts, peer_starts, early_lists, whole_s = [], [], [], [], [], []
    # These two starts are not measured. They fill Python's bytecode cache and the page cache.
    with timed_start(rig, []):
        peer_start_ms(rig)
    for _ in range(STARTS):
        shutil.rmtree(rig.state, ignore_errors=True)
        with timed_start(rig, first_starts) as server:
            early_lists += lists_during_scan_ms(rig, server, EARLY_LISTS, pause_s=0)
        peer_starts.append(peer_start_ms(rig))
    compare("First start to the first list", NO_SLOWER, first_starts, peer_starts)

    shutil.rmtree(rig.state, ignore_errors=True)
    started = time.perf_counter()
    with timed_start(rig, []) as server:
        all_lists = lists_during_scan_ms(rig, server, most=3000, pause_s=0.2)
        first_scan_s = ms_since(started) / 1000
        wait_until_idle(server)
        long = f"{long_conversation(server)}/messages?limit=200&offset="
        pages = [(f"/api/conversations/{long}{n}", f"/api/sessions/{long}{n}")
                 for n in range(0, 2800, 200)]  # fmt: skip
        costs = f"/api/costs?since={month_ago()}", "/api/analytics/usage?days=30"
        search = "/api/search?q=docker", "/api/sessions/search?q=docker"
        with run_peer(rig) as peer:
            our_lists, peer_lists = in_turns_ms(rig, server, peer, repeat((OUR_LIST, PEER_LIST)))
            compare("20 conversations by last activity", LIST, our_lists, peer_lists)
            # Hermes's times are those from after our scan, which would have slowed it too.
            compare("The list early in the first scan", LIST_DURING_SCAN, early_lists, peer_lists)
            compare("The list throughout the first scan", LIST_DURING_SCAN, all_lists, peer_lists)
            for name, targets, urls in [
                ("30 days of costs", COSTS, repeat(costs)),
                ("Search for a common word", SEARCH, repeat(search)),
                ("200 messages of the long transcript", NO_SLOWER, repeat(pages[0])),
                ("200 messages that were not just shown", NO_SLOWER, cycle(pages[1:])),
            ]:
                compare(name, targets, *in_turns_ms(rig, server, peer, urls))

    for _ in range(STARTS):
        rig.write()
        started = time.perf_counter()
        with timed_start(rig, restarts) as server:
            wait_until_whole(server)
            whole_s.append(ms_since(started) / 1000)
    compare("Restart to the first list", NO_SLOWER, restarts, peer_starts)

    print_table(["After a write", "Ours, ms", "Hermes's, ms", "Times faster", "Target"], rows)
    state_mb = sum(file.stat().st_size for file in rig.state.rglob("*")) / 1e6
    rows = [
        rig.row("First start until no answer is partial", first_scan_s, " s"),
        rig.row("Slowest list meanwhile", max(all_lists), " ms"),
        rig.row("Restart until no answer is partial", median(whole_s), " s", WHOLE_AFTER_RESTART_S),
        rig.row("State folder", state_mb, " MB"),
    ]
    print_table(["Scans", "Measured", "Target"], rows)
