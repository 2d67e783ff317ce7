"""An agent's writes, through Hermes's own SessionDB. Runs in Hermes's Python.

Each line of input is a command. Each write is answered with a line of JSON, and so is the end.
"""

import json
import random
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import hermes_state

WRITES_PER_SESSION = 25
PAUSE_S = 0.004

path, journal_mode, seed = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
if journal_mode == "delete":
    # What Hermes falls back to on a file system that cannot keep a WAL.
    hermes_state.apply_wal_with_fallback = lambda *_, **__: "delete"
database = hermes_state.SessionDB(db_path=path)
rng = random.Random(seed)


def text():
    words = (f"word{rng.randrange(3000)}" for _ in range(rng.choice([5, 5, 20, 20, 60, 400])))
    return " ".join(["the", *words])


def session_writes():
    while True:
        session = f"soak_{rng.getrandbits(48):012x}"
        yield database.create_session, (session, "cli"), {"model": "soak", "system_prompt": text()}
        for step in range(WRITES_PER_SESSION - 3):
            if step % 3 == 2:
                usage = {"input_tokens": rng.randrange(9000), "output_tokens": rng.randrange(900)}
                yield database.update_token_counts, (session,), {"model": "soak", **usage}
            else:
                yield (
                    database.append_message,
                    (session, ("user", "assistant")[step % 3], text()),
                    {},
                )
        yield database.set_session_title, (session, f"About {session}"), {}
        yield database.end_session, (session, "cli_close"), {}


def report(kind, function, *arguments, **options):
    started, error = time.perf_counter(), None
    try:
        function(*arguments, **options)
    except sqlite3.Error as failure:
        error = f"{function.__name__}: {failure}"
    ms = (time.perf_counter() - started) * 1000
    print(json.dumps({"kind": kind, "ms": ms, "error": error}), flush=True)


def write(count):
    for _ in range(int(count)):
        function, arguments, options = next(writes)
        report("write", function, *arguments, **options)
        time.sleep(PAUSE_S)


def checkpoint():
    if database._conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("a reader held it up for over a second")


def prune():
    """The older half of the sessions that have ended."""
    starts = sorted(row[0] for row in database._conn.execute("SELECT started_at FROM sessions"))
    database.prune_sessions(older_than_days=(time.time() - starts[len(starts) // 2]) / 86_400)


def back_up(target):
    with closing(sqlite3.connect(target)) as copy:
        database._conn.backup(copy)


def spill():
    """Leaves a transaction half on disk, for the kill that follows."""
    database._conn.execute("PRAGMA cache_size = 1")
    database._conn.execute("BEGIN IMMEDIATE")
    database._conn.execute("UPDATE messages SET content = 'never committed'")


writes = session_writes()
chores = {each.__name__: each for each in (checkpoint, prune, back_up, spill, database.vacuum)}
for line in sys.stdin:
    name, *given = json.loads(line)
    write(*given) if name == "write" else report(name, chores[name], *given)
    print("null", flush=True)
database.close()
