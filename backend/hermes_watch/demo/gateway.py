"""The demo's stand-in for a gateway: a real process, so the sampler has something to measure."""

import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from hermes_watch.demo import content, files, incidents, jobs, lessons, system
from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.history import code_folder
from hermes_watch.demo.tui import Tui
from hermes_watch.demo.turns import DemoContext, DemoConversation, Script

# The live chat is hurried, so that there is always something to watch.
_LONGEST_CHAT_STEP_S = 4
# The approval has waited long enough to be a finding when the demo opens.
_HEAD_START_S = 75
# That turn is older than this process, so after five silent minutes it would count as interrupted.
_FIRST_APPROVAL_S = 280


class _Player:
    """Plays a script on a clock of its own, which follows the real one."""

    def __init__(
        self, demo: DemoContext, script: Callable[[DemoContext], Script], started_at: float
    ) -> None:
        self._at = started_at
        rng = random.Random(script.__name__)
        self._script = script(replace(demo, clock=lambda: self._at, rng=rng))

    def catch_up(self, now: float) -> None:
        # The time that a machine spent asleep is not made up for.
        self._at = max(self._at, now - _HEAD_START_S)
        while self._at <= now:
            self._at += next(self._script)


def _conversations(demo: DemoContext) -> Script:
    chats, rng = [task for task in content.TASKS if task.project is None], demo.rng
    while True:
        conversation = DemoConversation(demo, rng.choice(chats), content.MAIN_MODEL)
        # This memory grows with each turn and is then given back, as a real agent's does.
        held = []
        for seconds in conversation.steps(tool_calls=rng.randrange(8, 20)):
            held.append(os.urandom(rng.randrange(2**18, 2**20)))
            yield min(seconds, _LONGEST_CHAT_STEP_S)


def _approvals(demo: DemoContext) -> Script:
    yield from incidents.free_disk_space(demo, _FIRST_APPROVAL_S)
    while True:
        yield from incidents.free_disk_space(demo, 0.9 * content.APPROVAL_TIMEOUT_S)


def run(home: Path, stop: threading.Event) -> None:
    rng, now = random.Random(0), int(time.time())
    system.announce_gateway(home, now)
    writer = StateWriter(home / "state.db")
    demo = DemoContext(home, writer, code_folder(home), time.time, rng, plugin_since=0)
    tui = Tui(51902, now - 2700, leak_mb_per_hour=64, mounts_rows=True)
    traced_until = tui.started_at
    players = (
        _Player(demo, _approvals, now - _HEAD_START_S),
        _Player(demo, _conversations, now),
        _Player(demo, lessons.learn_in_passing, now),
    )
    for second in count():
        now = int(time.time())
        tui.append(home, range(max(traced_until, now - 2700), now + 1), rng)
        traced_until = now + 1
        for player in players:
            player.catch_up(time.time())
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
