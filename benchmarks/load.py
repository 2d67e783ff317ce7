"""What the server costs at rest and under a stream of writes, and how it shares itself out."""

import asyncio
import json
import random
import shutil
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx
import psutil
from playwright.sync_api import Page, sync_playwright
from websockets.asyncio.client import connect

from benchmarks.rig import Rig, elapsed_ms, long_conversation, median_of, print_table
from tests.support.browser import NO_OUTSIDE_CALLS
from tests.support.server import Server

# At scale 10 an audit takes over a second, once a minute. A shorter spell would catch all or none.
SPELL_S = 60
# Until the last audit of the write before is over.
_AUDITS_OVER_S = 90
WRITES_A_SECOND = 20
CROWD = 200
_SCRIPT_KB = """performance.getEntriesByType("resource").filter(({name}) => name.endsWith(".js"))
    .reduce((sum, {encodedBodySize}) => sum + encodedBodySize / 1000, 0)"""
# Resolves in the frame after the one that first holds the text.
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
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_OUTSIDE_CALLS
        )
        page = browser.new_page()
        page.goto(server.url + path)
        page.wait_for_timeout(3000)
        yield page


@contextmanager
def repeating(action: Callable[[], object], every_s: float) -> Iterator[None]:
    def repeat() -> None:
        due = time.monotonic()
        while not stop.wait((due := due + every_s) - time.monotonic()):
            action()

    stop = threading.Event()
    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def cpu_percent(server: Server) -> float:
    return psutil.Process(server.process.pid).cpu_percent(SPELL_S)


def to_pixels_ms(rig: Rig, page: Page) -> float:
    text = f"Message {time.time_ns()}"
    page.evaluate(_PAINTED, text)
    page.wait_for_timeout(random.uniform(200, 300))
    started = time.time()
    rig.tell(f"message {text}")
    return float(page.evaluate("window.painted")) - started * 1000


async def crowd_cpu_ms(rig: Rig, server: Server, clients: int, changes: int = 10) -> float:
    """The server's CPU time for one change, which every client then fetches."""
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
    def row(name: str, figure: float, unit: str, most: float | None = None) -> list[str]:
        mark = rig.judge(name, most is None or figure <= most)
        return [name, f"{figure:.1f}{unit}{mark}", f"{most}{unit}" if most else ""]

    def rows() -> Iterator[list[str]]:
        time.sleep(_AUDITS_OVER_S)
        yield row("CPU at rest", cpu_percent(server), "%", 1)
        with open_page(server, "/") as page:
            yield row(
                "JavaScript of the first page, gzipped", page.evaluate(_SCRIPT_KB), " kB", 150
            )
            yield row("CPU at rest, Overview open", cpu_percent(server), "%")
            with repeating(lambda: rig.tell("message"), 1 / WRITES_A_SECOND):
                yield row("CPU at 20 writes a second, Overview open", cpu_percent(server), "%", 15)
        rss_mb = psutil.Process(server.process.pid).memory_info().rss / 1e6
        yield row("RSS after that", rss_mb, " MB", 150 if rig.scale > 1 else 90)
        with open_page(server, "/conversations/benchmark") as page:
            painted = statistics.median(to_pixels_ms(rig, page) for _ in range(30))
        yield row("A new message to changed pixels", painted, " ms", 100)
        for clients in (1, CROWD):
            spent = asyncio.run(crowd_cpu_ms(rig, server, clients))
            yield row(f"CPU for a change that {clients} fetch", spent, " ms")
        yield row("A light request beside whole exports", light_beside_heavy_ms(server), " ms")

    rig.write()
    with rig.serve() as server:
        print_table(["Load", "Measured", "Target"], rows())
