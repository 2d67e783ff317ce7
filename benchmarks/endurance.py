"""Whether the server or the browser tab grows, by the server's own verdict on both."""

import time

from benchmarks.load import open_page, repeating
from benchmarks.rig import Rig, print_table
from tests.support.homes import append_trace

MINUTES = 20
WRITES_A_SECOND = 10
CHAT_S = 20
TAB = "tab-1"


def endurance(rig: Rig) -> None:
    def write() -> None:
        rig.tell(f"chat chat-{time.time() // CHAT_S:.0f}")

    def row(name: str, trace: dict[str, object]) -> list[str]:
        sizes = (
            f"{float(str(trace[key])) / 1000:.1f}" for key in ("base_kb", "peak_kb", "last_kb")
        )
        return [name, *sizes, f"{trace['verdict']}{rig.judge(name, trace['verdict'] == 'stable')}"]

    with rig.serve() as server, open_page(server, "/") as page:
        tools, until = page.context.new_cdp_session(page), time.monotonic() + MINUTES * 60
        with repeating(write, 1 / WRITES_A_SECOND):
            while time.monotonic() < until:
                page.wait_for_timeout(10_000)
                tools.send("HeapProfiler.collectGarbage")
                # Not Blink's own heap, where the attached debugger keeps a record of each request.
                used_kb = tools.send("Runtime.getHeapUsage")["usedSize"] // 1024
                append_trace(rig.home, TAB, [(int(time.time()), used_kb)])
        [own] = [t for t in server.items("memwatch", live=True) if t["pid"] == server.process.pid]
        print_table(
            [f"Over {MINUTES} minutes", "First, MB", "Peak", "Last", "Verdict"],
            [
                row("The server's RSS", own),
                row("The tab's JavaScript heap", server.get(f"memwatch/{TAB}")),
            ],
        )
