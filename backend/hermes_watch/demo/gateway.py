"""The demo's stand-in for a gateway: a real process, so the sampler has something to measure."""

import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from hermes_watch.demo import content, files, jobs, lessons, system
from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.history import code_folder
from hermes_watch.demo.tui import Tui
from hermes_watch.demo.turns import DemoContext, DemoConversation


def _conversations(demo: DemoContext, rng: random.Random) -> Iterator[None]:
    chats = [task for task in content.TASKS if task.project is None]
    while True:
        conversation = DemoConversation(demo, rng.choice(chats), content.MAIN_MODEL)
        # This memory grows with each turn and is then given back, as a real agent's does.
        held = []
        for _ in conversation.steps(tool_calls=rng.randrange(8, 20)):
            held.append(os.urandom(rng.randrange(2**18, 2**20)))
            yield


def run(home: Path, stop: threading.Event) -> None:
    rng, now = random.Random(), int(time.time())
    system.announce_gateway(home, now)
    demo = DemoContext(home, StateWriter(home / "state.db"), code_folder(home), time.time, rng)
    tui = Tui(51902, now - 2700, leak_mb_per_hour=64, mounts_rows=True)
    traced_until = tui.started_at
    conversations = _conversations(demo, rng)
    for second in count():
        now = int(time.time())
        tui.append(home, range(max(traced_until, now - 2700), now + 1), rng)
        traced_until = now + 1
        if second % 2 == 0:
            next(conversations)
        if second % 90 == 5:
            lessons.learn_in_passing(demo, second // 90)
        if second == 20:
            files.write_memory(home, "USER.md", [*content.USER_FACTS, content.FACT_BY_HAND])
        if second % 15 == 5:
            files.use_skill(home, now, rng)
            jobs.tick(home, now)
        if stop.wait(1):
            return


def main(home: Path) -> None:
    stop = threading.Event()

    def wait_for_parent() -> None:
        sys.stdin.read()
        stop.set()

    threading.Thread(target=wait_for_parent, daemon=True).start()
    with subprocess.Popen(content.MCP_SERVER, stdin=subprocess.PIPE):
        run(home, stop)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
