"""What the server costs at rest and under a stream of writes, and whether it grows."""

import asyncio
import json
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import psutil
from playwright.sync_api import Page, sync_playwright
from websockets.asyncio.client import connect

from benchmarks.rig import (
    Rig,
    elapsed_ms,
    long_conversation,
    median_of,
    print_table,
    wait_until_idle,
)
from tests.support.browser import NO_OUTSIDE_CALLS, find_chromium
from tests.support.homes import append_trace
from tests.support.server import Server, repeating

# Some of the server's jobs run once a minute, so a shorter spell would catch all of them or none.
SPELL_S = 60
# The figure for an open page at rest has no target, and its requests repeat within this time.
PAGE_SPELL_S = 15
# The work that follows a start is over after this long.
CALM_AFTER_S = 10
# The leak verdict needs ten minutes of samples.
ENDURANCE_S = 630
CHAT_S = 10
TAB_TRACE = "tab-1"
WRITES_A_SECOND = 20
CROWD = 200
_SCRIPT_KB = """performance.getEntriesByType("resource").filter(({name}) => name.endsWith(".js"))
    .reduce((sum, {encodedBodySize}) => sum + encodedBodySize / 1000, 0)"""
# The promise resolves in the frame after the one that first holds the text.
_PAINTED = """text => { window.painted = new Promise(done => {
    const watch = new MutationObserver(() => {
        if (!document.querySelector("main").textContent.includes(text)) return;
        watch.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(Date.now())));
    });
    watch.observe(document.body, {subtree: true, childList: true, characterData: true});
}) }"""


@contextmanager
def open_page(server: Server, path: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=NO_OUTSIDE_CALLS)
        page = browser.new_page()
        page.goto(server.url + path)
        page.wait_for_timeout(3000)
        yield page


def cpu_percent(server: Server, spell_s: float = SPELL_S) -> float:
    return psutil.Process(server.process.pid).cpu_percent(spell_s)


def to_pixels_ms(rig: Rig, page: Page) -> float:
    text = f"Message {time.time_ns()}"
    page.evaluate(_PAINTED, text)
    page.wait_for_timeout(random.uniform(200, 300))
    started = time.time()
    rig.tell(f"message {text}")
    return float(page.evaluate("window.painted")) - started * 1000


async def crowd_cpu_ms(rig: Rig, server: Server, clients: int, changes: int = 10) -> float:
    """Returns the server's CPU time for one change, which every client then fetches."""
    host, port = server.url.removeprefix("http://").split(":")
    request = f"GET /api/conversations?limit=20 HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()

    async def follow() -> None:
        reader, writer = await asyncio.open_connection(host, port)
        async with connect(f"ws://{host}:{port}/ws", proxy=None) as socket:
            await barrier.wait()
            for number in range(changes):
                body = b""
                while f'"message_count":{known + number + 1},'.encode() not in body:
                    if "conversations" in json.loads(await socket.recv())["topics"]:
                        writer.write(request)
                        head = (await reader.readuntil(b"\r\n\r\n")).lower()
                        length = head.split(b"content-length:")[1].split()[0]
                        body = await reader.readexactly(int(length))
                await barrier.wait()
        writer.close()

    known = server.get("conversations/benchmark")["message_count"]
    barrier, process = asyncio.Barrier(clients + 1), psutil.Process(server.process.pid)
    async with asyncio.TaskGroup() as group:
        for _ in range(clients):
            group.create_task(follow())
        await barrier.wait()
        before = sum(process.cpu_times()[:2])
        for _ in range(changes):
            await asyncio.sleep(0.1)
            rig.tell("message")
            await barrier.wait()
        return (sum(process.cpu_times()[:2]) - before) * 1000 / changes


def light_beside_heavy_ms(server: Server) -> float:
    export = f"{server.url}/api/conversations/{long_conversation(server)}/export?format=json"

    def light() -> float:
        time.sleep(0.02)
        return elapsed_ms(server.http, "/api/memory")

    with httpx.Client(trust_env=False) as other, repeating(lambda: other.get(export), 0):
        return median_of(50, light)


def load(rig: Rig) -> None:
    def rows() -> Iterator[list[str]]:
        time.sleep(CALM_AFTER_S)
        yield rig.row("CPU at rest", cpu_percent(server), "%", 1)
        with open_page(server, "/") as page:
            yield rig.row(
                "JavaScript of the first page, gzipped", page.evaluate(_SCRIPT_KB), " kB", 150
            )
            # The first Overview has each conversation's prompt size read, once.
            wait_until_idle(server)
            yield rig.row("CPU at rest, Overview open", cpu_percent(server, PAGE_SPELL_S), "%")
            with repeating(lambda: rig.tell("message"), 1 / WRITES_A_SECOND):
                busy = cpu_percent(server)
            yield rig.row("CPU at 20 writes a second, Overview open", busy, "%", 15)
        rss_mb = psutil.Process(server.process.pid).memory_info().rss / 1e6
        yield rig.row("RSS after that", rss_mb, " MB", 110)
        with open_page(server, "/conversations/benchmark") as page:
            painted = statistics.median(to_pixels_ms(rig, page) for _ in range(21))
        yield rig.row("A new message to changed pixels", painted, " ms", 100)
        for clients in (1, CROWD):
            spent = asyncio.run(crowd_cpu_ms(rig, server, clients))
            yield rig.row(f"CPU for a change that {clients} fetch", spent, " ms")
        yield rig.row("A light request beside whole exports", light_beside_heavy_ms(server), " ms")

    rig.write()
    with rig.serve() as server:
        print_table(["Load", "Measured", "Target"], rows())


def endurance(rig: Rig) -> None:
    """Asks for the server's own leak verdict on itself and on a browser tab."""

    def write() -> None:
        rig.tell(f"chat chat-{time.time() // CHAT_S:.0f}")

    def row(name: str, trace: dict) -> list[str]:
        sizes = (f"{trace[key] / 1000:.1f}" for key in ("base_kb", "peak_kb", "last_kb"))
        return [name, *sizes, f"{trace['verdict']}{rig.judge(name, trace['verdict'] == 'stable')}"]

    # A first scan would be part of the trace, so it is left to a server of its own.
    if not rig.state.exists():
        with rig.serve():
            pass
    with rig.serve() as server, open_page(server, "/") as page:
        tools, until = page.context.new_cdp_session(page), time.monotonic() + ENDURANCE_S
        with repeating(write, 1 / WRITES_A_SECOND):
            while time.monotonic() < until:
                page.wait_for_timeout(5000)
                tools.send("HeapProfiler.collectGarbage")
                # Blink's own heap is left out, since the debugger records each request there.
                used_kb = tools.send("Runtime.getHeapUsage")["usedSize"] // 1024
                append_trace(rig.home, TAB_TRACE, [(int(time.time()), used_kb)])
        [own] = [t for t in server.items("memwatch", live=True) if t["pid"] == server.process.pid]
        print_table(
            [f"Over {ENDURANCE_S / 60:.0f} minutes", "First, MB", "Peak", "Last", "Verdict"],
            [
                row("The server's RSS", own),
                row("The tab's JavaScript heap", server.get(f"memwatch/{TAB_TRACE}")),
            ],
        )
