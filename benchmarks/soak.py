"""Hermes's own SessionDB writes and does its chores, while clients ask for every route.

The same seeded writes are made twice, without hermes-watch and with it, in each journal mode.
"""

import argparse
import json
import os
import platform
import random
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from pathlib import Path

import httpx
import psutil

from tests.support.full_home import furnish
from tests.support.hermes import install_hermes
from tests.support.routes import every_request, operations
from tests.support.server import PATIENCE_S, Server, run_server

JOURNAL_MODES = "wal", "delete"
# Beyond the size of the database, all of which a VACUUM passes through the WAL.
WAL_ALLOWANCE_BYTES = 16 * 2**20
# 404: the item was pruned since it was listed. 503: a single item's source cannot be read just now.
EXPECTED_STATUSES = 200, 404, 503
HERE = Path(__file__).parent


@dataclass
class Outcome:
    write_ms: list[float] = field(default_factory=list)
    chores: Counter[str] = field(default_factory=Counter)
    statuses: Counter[int] = field(default_factory=Counter)
    routes_served: set[str] = field(default_factory=set)
    peak_wal_bytes: int = 0
    peak_database_bytes: int = 0
    faults: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, python: Path, database: Path, journal_mode: str, outcome: Outcome) -> None:
        self._command = [python, HERE / "soak_writer.py", database, journal_mode]
        self._database, self._outcome, self._seeds = database, outcome, count()
        self._backup = database.parent.with_name("backup.db")
        self._start()

    def do(self, *command: object, stop_after: int | None = None) -> None:
        assert self._process.stdout
        print(json.dumps(command), file=self._process.stdin, flush=True)
        outcome = self._outcome
        for line in islice(iter(self._process.stdout.readline, "null\n"), stop_after):
            assert line, "The writer has died."
            result = json.loads(line)
            outcome.write_ms += [result["ms"]] * (result["kind"] == "write")
            outcome.faults += filter(None, [result["error"]])
            outcome.peak_wal_bytes = max(outcome.peak_wal_bytes, self._size("-wal"))
            outcome.peak_database_bytes = max(outcome.peak_database_bytes, self._size(""))

    def chores(self) -> dict[str, Callable[[], None]]:
        return {
            "backup": lambda: self.do("back_up", str(self._backup)),
            "checkpoint": lambda: self.do("checkpoint"),
            "kill while writing": self._kill_while_writing,
            "prune": lambda: self.do("prune"),
            "VACUUM": lambda: self.do("vacuum"),
            "kill in a transaction": self._kill_in_a_transaction,
            "restore": self._restore,
        }

    def close(self) -> None:
        self._process.communicate()

    def _kill_while_writing(self) -> None:
        self.do("write", 1000, stop_after=5)
        time.sleep(random.uniform(0, 0.01))
        self._kill()

    def _kill_in_a_transaction(self) -> None:
        self.do("spill")
        self._kill()

    def _kill(self) -> None:
        self._process.kill()
        self.close()
        self._start()

    def _restore(self) -> None:
        """As Hermes restores a snapshot: the file alone, whatever side files lie there."""
        self.close()
        self._backup.replace(self._database)
        self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [*self._command, str(next(self._seeds))],
            env={"HERMES_HOME": str(self._database.parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def _size(self, suffix: str) -> int:
        with suppress(FileNotFoundError):
            return os.path.getsize(f"{self._database}{suffix}")
        return 0


@contextmanager
def clients_on_every_route(server: Server, clients: int, outcome: Outcome) -> Iterator[None]:
    """Each asks again as soon as it is answered, and makes at least one whole round."""
    stop, routes = threading.Event(), operations()

    def visit() -> list[tuple[str, str, int]]:
        answers: list[tuple[str, str, int]] = []
        with httpx.Client(base_url=server.url, trust_env=False, timeout=PATIENCE_S) as http:
            for rounds, route in enumerate(cycle(random.sample([*routes], len(routes)))):
                if urls := every_request(http, {route: routes[route]})[route]:
                    url = random.choice(urls)
                    answers.append((route, url, http.get(url).status_code))
                if stop.is_set() and rounds >= len(routes):
                    break
        return answers

    with ThreadPoolExecutor(clients) as pool, server.listen(max_queue=None):
        visits = [pool.submit(visit) for _ in range(clients)]
        try:
            yield
        finally:
            stop.set()
    for route, url, status in (answer for each in visits for answer in each.result()):
        outcome.statuses[status] += 1
        outcome.routes_served |= {route} if status == 200 else set()
        # Hermes's own policy has no preview for a conversation that was pruned since it was listed.
        is_expected = status in EXPECTED_STATUSES or (status == 422 and route.endswith("/preview"))
        outcome.faults += [f"{url} gave {status}"] * (not is_expected)


def stored(database: Path) -> tuple[str, dict[str, tuple[object, ...]]]:
    """The integrity check's verdict, and each session with its messages."""
    messages = "SELECT content FROM messages WHERE session_id = ? ORDER BY id"
    sessions = "SELECT id, title, message_count, input_tokens, output_tokens FROM sessions"
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchone()[0], {
            name: (*facts, [text for (text,) in connection.execute(messages, [name])])
            for name, *facts in connection.execute(sessions).fetchall()
        }


def differences(server: Server, sessions: dict[str, tuple[object, ...]]) -> list[str]:
    page, fields = server.get("sessions", limit=5000), ("title", "message_count")
    served = {
        item["id"]: (
            *(item[name] for name in fields),
            item["input_tokens"] or 0,
            item["output_tokens"] or 0,
            server.column(f"conversations/{item['id']}/messages", "content"),
        )
        for item in page["items"]
    }
    found = [f"{problem['source']}: {problem['message']}" for problem in page["problems"]]
    found += [
        f"{name} differs" for name in {*served, *sessions} if served.get(name) != sessions.get(name)
    ]
    recorded = server.get("costs")["recorded"]["input_tokens"]
    if recorded != (expected := sum(session[2] for session in sessions.values())):
        found.append(f"{recorded} input tokens are served as recorded, and not {expected}")
    return found


def held_open(server: Server, home: Path) -> list[str]:
    paths = (file.path for file in psutil.Process(server.process.pid).open_files())
    return [f"{path} is held open" for path in paths if Path(path).is_relative_to(home)]


def lasting(faults: Callable[[], list[str]]) -> list[str]:
    """Those that have not gone after a while."""
    deadline = time.monotonic() + PATIENCE_S
    while (found := faults()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return found


def soak(python: Path, journal_mode: str, writes: int, chores: int, clients: int | None) -> Outcome:
    """With `clients` None, hermes-watch is not started."""
    outcome = Outcome()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        home, log = scratch / "home", scratch / "log"
        furnish(home)
        writer = Writer(python, home / "state.db", journal_mode, outcome)
        stack.callback(writer.close)
        writer.do("write", stint := -(-writes // (chores + 2)))
        with ExitStack() as load:
            if clients is not None:
                flags = "--home", home, "--state-dir", scratch / "state"
                server = stack.enter_context(run_server(*flags, log=log))
            if clients:
                load.enter_context(clients_on_every_route(server, clients, outcome))
            for name, chore in islice(cycle(writer.chores().items()), chores):
                writer.do("write", stint)
                chore()
                outcome.chores[name] += 1
            writer.do("write", stint)
        integrity, sessions = stored(home / "state.db")
        outcome.faults += [f"Integrity: {integrity}"] * (integrity != "ok")
        if outcome.peak_wal_bytes > outcome.peak_database_bytes + WAL_ALLOWANCE_BYTES:
            outcome.faults.append(f"The WAL grew to {outcome.peak_wal_bytes:,} bytes")
        if clients is not None:
            outcome.faults += lasting(lambda: differences(server, sessions))
            outcome.faults += lasting(lambda: held_open(server, home))
            outcome.faults += filter(None, [log.read_text()])
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writes", type=int, default=10_000)
    parser.add_argument("--chores", type=int, default=28)
    parser.add_argument("--clients", type=int, default=3)
    parser.add_argument("--journal-mode", nargs="+", choices=JOURNAL_MODES, default=JOURNAL_MODES)
    given, faults = parser.parse_args(), []
    python = install_hermes() / "python"
    print(f"{platform.platform()}, {os.cpu_count()} cores, SQLite {sqlite3.sqlite_version}\n")
    print("| Journal | hermes-watch | Writes | Median ms | 99th percentile | Slowest ", end="")
    print("| Peak WAL MB | Answers | Routes | Faults | Load |\n|---|---|" + "--:|" * 9)
    for journal_mode in given.journal_mode:
        for clients in None, given.clients:
            outcome = soak(python, journal_mode, given.writes, given.chores, clients)
            ms, beside = outcome.write_ms, "off" if clients is None else f"{clients} clients"
            print(
                f"| {journal_mode} | {beside} | {len(ms):,} | {statistics.median(ms):.1f} "
                f"| {statistics.quantiles(ms, n=100)[-1]:.0f} | {max(ms):.0f} "
                f"| {outcome.peak_wal_bytes / 1e6:.1f} | {dict(outcome.statuses)} "
                f"| {len(outcome.routes_served)} | {len(outcome.faults)} "
                f"| {psutil.getloadavg()[0]:.1f} |",
                flush=True,
            )
            faults += [f"{journal_mode}, {beside}: {fault}" for fault in outcome.faults]
    if faults:
        raise SystemExit("\n".join(f"{n} x {fault}" for fault, n in Counter(faults).items()))


if __name__ == "__main__":
    main()
