"""How often a writer that exits beside the server leaves rows in a WAL, as it never does alone."""

import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from benchmarks.rig import Rig, print_table
from hermes_watch.hermes.files import stamp
from tests.support.hermes import sealed_environment
from tests.support.homes import CHECKOUT
from tests.support.server import Listener, Server

EXITS, MOST_PERCENT, LOST_AFTER_S = 100, 1, 2
PROFILE = "exits"
_numbers = count(1)


@contextmanager
def exiting_writer(programs: Path, profile: Path) -> Iterator[Callable[[float], bool]]:
    """Gives a function that runs the writer with a wait, and tells whether it left a WAL."""

    def leaves_wal(wait_s: float) -> bool:
        print(f"exit-{next(_numbers)}", wait_s, file=writer.stdin, flush=True)
        assert writer.stdout
        assert writer.stdout.readline(), "Hermes's writer has died."
        return bool((found := stamp(profile / "state.db-wal")) and found.size)

    command = [programs / "python", "-m", "benchmarks.exiting_writer", profile / "state.db"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        sealed_environment(programs, profile) as environment,
        subprocess.Popen(command, cwd=CHECKOUT, env=environment, text=True, **pipes) as writer,
    ):
        yield leaves_wal


def count_exits(
    server: Server, leaves_wal: Callable[[float], bool], wait: Callable[[], float], has_client: bool
) -> tuple[int, int]:
    """Returns how many exits left a WAL, and how many commits were missed."""

    def messages() -> int:
        return sum(server.column("sessions", "message_count", profile=PROFILE, limit=5000))

    left, missed, before = 0, 0, messages()
    with ExitStack() as stack:
        client: Listener | None = stack.enter_context(server.listen()) if has_client else None
        for number in range(1, EXITS + 1):
            left += leaves_wal(wait())
            try:
                if client:
                    client.until(
                        "sessions", lambda n=number: messages() == before + n, LOST_AFTER_S
                    )
            except TimeoutError:
                missed += 1
            # The pause is uneven, so that exits do not fall in step with the server's timers.
            (client.topics_within if client else time.sleep)(random.uniform(0.01, 0.3))
    return left, max(missed, before + EXITS - messages())


def exits(rig: Rig) -> None:
    """It has a profile of its own, since the rig's writer keeps the default one's WAL alive."""
    cases: list[tuple[str, Callable[[], float], bool, bool]] = [
        ("0.3 s after the write", lambda: 0.3, False, True),
        ("0.3 s after, with a client", lambda: 0.3, True, True),
        ("0.15 to 1 s after, with a client", lambda: random.uniform(0.15, 1), True, False),
    ]

    def row(name: str, wait: Callable[[], float], has_client: bool, has_target: bool) -> list[str]:
        left, missed = count_exits(server, leaves_wal, wait, has_client)
        is_met = not missed and (not has_target or 100 * left <= MOST_PERCENT * EXITS)
        return [name + rig.judge(f"Exit {name}", is_met), str(EXITS), str(left), str(missed)]

    (profile := rig.home / "profiles" / PROFILE).mkdir(parents=True)
    with exiting_writer(rig.programs, profile) as leaves_wal:
        assert not leaves_wal(0.3), "The writer leaves a WAL even without us."
        with rig.serve() as server:
            headings = ["A writer exits", "Exits", "Left a WAL", "Commits missed"]
            print_table(headings, (row(*case) for case in cases))
    shutil.rmtree(profile)
