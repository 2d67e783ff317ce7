"""Whatever is asked of it, and whoever runs it, the home stays as it was."""

import shutil
import subprocess
import sys
import time
from contextlib import closing

import pytest

from hermes_watch.demo.database import StateWriter
from tests.support.confined import as_another_user, with_mount
from tests.support.full_home import build_full_home, leaving_unchanged
from tests.support.homes import fingerprint
from tests.support.routes import visit_every_route
from tests.support.server import eventually, run_server

DIE_AFTER = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.executescript(sys.argv[2])
os._exit(0)
"""
RENAME = "UPDATE sessions SET title = 'Only in the WAL'"
HALF_DONE = "PRAGMA cache_size = 1; BEGIN; UPDATE messages SET content = hex(zeroblob(50000))"


def crash_after(home, sql):
    subprocess.run([sys.executable, "-c", DIE_AFTER, home / "state.db", sql], check=True)


@pytest.mark.slow
def test_every_route_leaves_the_home_and_its_repositories_byte_identical(home, state_dir):
    build_full_home(home)
    with closing(StateWriter(home / "profiles/work/state.db", "delete")) as db:
        db.start_session("old", time.time() - 9000, "cli")
        db.add_message("old", time.time() - 9000, "user", "Hello")
    with leaving_unchanged(home, state_dir) as server:
        eventually(lambda: "dashboard" in server.column("memwatch", "role"))
        visit_every_route(server.http, with_choices=True)


def test_a_wal_that_a_crash_left_is_read_and_not_checkpointed(home, api):
    crash_after(build_full_home(home), RENAME)
    before = fingerprint(home)
    assert set(api.column("sessions", "title")) == {"Only in the WAL"}
    changed = {path.name for path, _ in fingerprint(home).items() ^ before.items()}
    assert changed <= {"state.db-shm"}


@pytest.mark.slow
def test_a_journal_that_a_crash_left_is_named_and_left_for_hermes_to_roll_back(home, api):
    crash_after(build_full_home(home, "delete"), HALF_DONE)
    before = fingerprint(home)
    [problem] = api.get("sessions")["problems"]
    assert "in the middle of a write" in problem["message"]
    assert fingerprint(home) == before
    with closing(StateWriter(home / "state.db")) as hermes:
        hermes.end_session("chat", time.time(), "cli_close")
    assert (api.get("sessions")["total"], api.problems("sessions")) == (2, {})


@pytest.mark.slow
def test_a_read_only_mount_serves_every_route_and_follows_a_writer(home, state_dir):
    command = with_mount("--bind", "-o", "ro", build_full_home(home), home)
    with run_server("--home", home, "--state-dir", state_dir, command=command) as server:
        with pytest.raises(OSError, match="Read-only"):
            server.sees(home / "probe").touch()
        visit_every_route(server.http)
        with server.listen() as client, closing(StateWriter(home / "state.db")) as hermes:
            hermes.start_session("new", time.time(), "cli")
            client.until("sessions", lambda: "new" in server.column("sessions", "id"))
        crash_after(home, RENAME)
        eventually(lambda: set(server.column("sessions", "title")) == {"Only in the WAL"})
        assert server.problems("sessions") == {}


@pytest.mark.slow
def test_another_user_creates_no_side_file_even_where_it_could(home, state_dir):
    command = as_another_user()
    build_full_home(home)
    for name in "crashed", "copied":
        (profile := home / "profiles" / name).mkdir(parents=True)
        shutil.copy(home / "state.db", profile)
        crash_after(profile, RENAME)
    (home / "profiles/copied/state.db-shm").unlink()
    state_dir.mkdir()
    for path in state_dir, home, *home.rglob("*"):
        path.chmod(0o777)
    with leaving_unchanged(home, state_dir, command) as server:
        visit_every_route(server.http)
        assert server.problems("sessions") == {"profiles/copied/state.db": "unreadable"}
        assert set(server.column("sessions", "title", profile="crashed")) == {"Only in the WAL"}
