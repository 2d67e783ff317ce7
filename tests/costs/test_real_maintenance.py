"""The real Hermes's maintenance commands, one after another, beside a running dashboard."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.support.app import run_app
from tests.support.costs import call_line, costs
from tests.support.hermes import HERMES_PATIENCE_S
from tests.support.homes import append_log

# This prices the one call that only the log still knows of.
PRICES = {"logged": {"input": 1000, "output": 0}}
SPEND = """
import sys
from pathlib import Path
from hermes_state import SessionDB
path, session_id, usd = sys.stdin.read().split()
database = SessionDB(db_path=Path(path) / "state.db")
database.create_session(session_id, "cli")
database.update_token_counts(
    session_id, model="large", input_tokens=1000, api_call_count=1, estimated_cost_usd=float(usd)
)
database.end_session(session_id, "cli_close")
database.close()
"""
LEAVE_WAL = """
import os, sys
from hermes_state import SessionDB
database = SessionDB()
for number in range(int(sys.stdin.read())):
    database.create_session(name := os.urandom(8).hex(), "cli")
    database.append_message(name, "user", "Only in the WAL. " * 500)
os._exit(0)
"""


def run(hermes, *arguments):
    process = hermes.start(*map(str, arguments), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = process.communicate(timeout=HERMES_PATIENCE_S)[0].decode()
    assert process.returncode == 0, output


def test_no_command_changes_what_was_spent(hermes, home, tmp_path):
    def spend(profile, session_id, usd):
        hermes.python(SPEND, f"{profile} {session_id} {usd}")

    def spent(api):
        return pytest.approx(costs(api, by="profile"))

    profiles, backup, exported = home / "profiles", tmp_path / "all.zip", tmp_path / "work.tar.gz"
    spend(home, "old", 1)
    append_log(home, call_line("old", time.time(), "logged", output=0))
    run(hermes, "sessions", "prune", "--older-than", "0", "--yes")
    run(hermes, "profile", "create", "work", "--clone-all", "--no-alias")
    with run_app(home, None, prices=PRICES) as api:
        assert "API call" in (profiles / "work/logs/agent.log").read_text()
        assert (api.get("sessions")["total"], spent(api)) == (0, {"default": 1})
        expected = {"default": 1, "work": 2}
        spend(profiles / "work", "report", 2)
        run(hermes, "backup", "--output", backup)
        assert spent(api) == expected

        spend(profiles / "work", "report", 3)
        expected["work"] = 5
        assert spent(api) == expected
        run(hermes, "import", backup, "--force")
        assert api.column("sessions", "input_tokens", profile="work") == [1000]
        assert spent(api) == expected

        run(hermes, "profile", "export", "work", "--output", exported)
        run(hermes, "profile", "rename", "work", "job")
        expected["job"] = expected.pop("work")
        assert spent(api) == expected
        run(hermes, "profile", "import", exported, "--name", "work")
        assert spent(api) == expected
        spend(profiles / "work", "report", 7)
        expected["work"] = 7
        assert spent(api) == expected

        run(hermes, "profile", "delete", "job", "--yes")
        expected["job (deleted)"] = expected.pop("job")
        assert spent(api) == expected
    for logs in list(home.rglob("logs")):
        shutil.rmtree(logs)
    moved = home.rename(tmp_path / "moved")
    with run_app(moved, None, prices=PRICES) as api:
        assert spent(api) == expected


def test_the_documented_remedies_for_a_wal_that_was_left_work(hermes, home, tmp_path):
    def restored():
        run(hermes, "import", backup, "--force")
        with closing(sqlite3.connect(f"file:{home}/state.db?mode=ro", uri=True)) as database:
            try:
                [(check,)] = database.execute("PRAGMA integrity_check(1)")
                return check, database.execute("SELECT count(*) FROM sessions").fetchone()[0]
            except sqlite3.DatabaseError as error:
                return str(error)

    backup = tmp_path / "all.zip"
    hermes.python(LEAVE_WAL, "3")
    run(hermes, "backup", "--output", backup)
    hermes.python(LEAVE_WAL, "20")
    assert (home / "state.db-wal").stat().st_size
    assert restored() != ("ok", 3)
    for ending in "wal", "shm":
        (home / f"state.db-{ending}").unlink()
    assert restored() == ("ok", 3)

    hermes.python(LEAVE_WAL, "20")
    run(hermes, "sessions", "stats")
    assert restored() == ("ok", 3)
