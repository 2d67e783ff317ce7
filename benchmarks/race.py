"""hermes-watch against Hermes's own `hermes dashboard`, in turns, on the same home."""

import secrets
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

import httpx

from benchmarks.rig import Rig, after_a_write_ms, elapsed_ms, long_conversation, print_table
from hermes_watch.demo.files import write_json
from tests.support.hermes import sealed_environment
from tests.support.server import plain_client

OUR_LIST, PEER_LIST = "/api/conversations?limit=20", "/api/sessions?limit=20&order=recent"
REPEATS, STARTS = 21, 7


@contextmanager
def run_peer(rig: Rig) -> Iterator[httpx.Client]:
    # With no fresh price cache it would try to fetch one for every session.
    prices = {"any/model": {"context_length": 1, "pricing": {"prompt": "0", "completion": "0"}}}
    write_json(rig.home / "cache" / "openrouter_model_metadata.json", prices)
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
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            url, headers = f"http://127.0.0.1:{port}", {"X-Hermes-Session-Token": token}
            with plain_client(url, headers=headers, timeout=120) as http:
                yield http
        finally:
            process.terminate()


def race(rig: Rig) -> None:
    def row(
        name: str, wanted: tuple[float, float], ours: Callable[[], float],
        peers: Callable[[], float], repeats: int,
    ) -> list[str]:  # fmt: skip
        pairs = [(ours(), peers()) for _ in range(repeats)]
        ratio = statistics.median(peer_ms / our_ms for our_ms, peer_ms in pairs)
        target = wanted[rig.scale >= 10]
        medians = [f"{statistics.median(side):,.1f}" for side in zip(*pairs, strict=True)]
        return [name, *medians, f"{ratio:.1f}{rig.judge(name, ratio >= target)}", f"{target or ''}"]

    def our_start_ms(first: bool) -> float:
        if first:
            shutil.rmtree(rig.state, ignore_errors=True)
        started = time.perf_counter()
        with rig.start() as server:
            assert len(server.http.get(OUR_LIST).json()["items"]) == 20
            return (time.perf_counter() - started) * 1000

    def peer_start_ms() -> float:
        started = time.perf_counter()
        with run_peer(rig) as peer:
            assert len(peer.get(PEER_LIST).json()["sessions"]) == 20
            return (time.perf_counter() - started) * 1000

    def rows() -> Iterator[list[str]]:
        # Once unmeasured, for Python's bytecode and the page cache.
        our_start_ms(first=True), peer_start_ms()
        name = "First start to the first list"
        yield row(name, (1.5, 2), lambda: our_start_ms(first=True), peer_start_ms, STARTS)
        with rig.serve() as server, run_peer(rig) as peer:
            long = long_conversation(server)
            month_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86_400))
            for name, wanted, our_url, peer_url in [
                ("20 conversations by last activity", (5, 20), OUR_LIST, PEER_LIST),
                ("30 days of costs", (10, 50), f"/api/costs?since={month_ago}",
                 "/api/analytics/usage?days=30"),
                ("Search for a common word", (5, 20), "/api/search?q=docker",
                 "/api/sessions/search?q=docker"),
                ("200 messages of the long transcript", (3, 3),
                 f"/api/conversations/{long}/messages?limit=200",
                 f"/api/sessions/{long}/messages?limit=200"),
            ]:  # fmt: skip
                elapsed_ms(server.http, our_url), elapsed_ms(peer, peer_url)
                yield row(
                    name,
                    wanted,
                    lambda url=our_url: after_a_write_ms(rig, server.http, url),
                    lambda url=peer_url: after_a_write_ms(rig, peer, url),
                    REPEATS,
                )
            # More pages than we remember, so each of them is built.
            ours, peers = cycle(range(200, 2800, 200)), cycle(range(200, 2800, 200))
            page = f"{long}/messages?limit=200&offset="
            yield row(
                "200 messages that were not shown before",
                (0, 0),
                lambda: after_a_write_ms(
                    rig, server.http, f"/api/conversations/{page}{next(ours)}"
                ),
                lambda: after_a_write_ms(rig, peer, f"/api/sessions/{page}{next(peers)}"),
                REPEATS,
            )
        name = "Restart to the first list"
        yield row(name, (1.5, 2), lambda: our_start_ms(first=False), peer_start_ms, STARTS)

    print_table(["After a write", "Ours, ms", "Hermes's, ms", "Times faster", "Target"], rows())
