"""From a write to a client that fetches only when told to. The server is a separate process."""

import math
import os
import signal
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from hermes_watch.core.commit_poller import CALM_TICK_S, HOLD_S, RECHECK_AFTER_S, CommitPoller
from hermes_watch.demo.database import StateWriter, declare_project
from hermes_watch.demo.files import write, write_memory
from tests.support.homes import (
    LIST_ROUTES,
    append_trace,
    at,
    job,
    write_jobs,
    write_skill,
)
from tests.support.server import PATIENCE_S, eventually, remove_in_use

NOON = at("2026-01-05T12:00")


def entries(server, profile="default"):
    stores = [store for store in server.items("memory") if store["profile"] == profile]
    return stores[0]["entries"] if stores else None


def open_files(server, home):
    paths = (Path(file.path) for file in psutil.Process(server.process.pid).open_files())
    return [path for path in paths if path.is_relative_to(home)]


@pytest.mark.parametrize("flags", [(), ("--poll",)], ids=["events", "polling"])
def test_each_source_announces_its_topic_from_an_empty_home(home, serve, flags):
    server = serve(*flags)
    assert server.get("status")["watching"] == ("polling" if flags else "events")
    for route in LIST_ROUTES:
        server.get(route)
    with server.listen() as client:
        write_memory(home, "MEMORY.md", ["one"])
        client.until("memory", lambda: entries(server) == ["one"])
        write_skill(home, "deep/down/new")
        client.until("skills", lambda: server.column("skills", "name") == ["new"])
        write_jobs(home, job("a"))
        client.until("cron", lambda: server.column("cron", "name") == ["a"])
        write(home / "cron/output/a/2026-01-05_12-00-00.md", "Done.")
        client.until("cron", lambda: server.column("cron", "output_files") == [1])
        declare_project(home / "projects.db", "Tides", ["/nowhere"])
        client.until("projects", lambda: server.column("projects", "name") == ["Tides"])
        append_trace(home, "boot-7", [(NOON, 1), (NOON + 1, 2)])
        client.until("memwatch", lambda: "boot-7" in server.column("memwatch", "id"))
        with closing(StateWriter(home / "state.db")) as db:
            db.start_session("s", NOON, "cli", input_tokens=5)
            client.until("costs", lambda: server.column("costs", "input_tokens") == [5])


def test_only_the_topics_that_changed_are_announced(home, db, server):
    with server.listen() as client:
        # The first round of checks announces the findings, so it must be over.
        server.wait_for_checks()
        client.until_quiet(0.5)
        write(home / "SOUL.md", "Be brief.")
        write(home / "hermes-agent/main.py", "")
        write(home / "cache/unrelated.json", "")
        first = eventually(lambda: client.topics_within(0.1))
        assert first | client.topics_within(1) == {"memory"}


def test_quick_edits_of_one_size_all_arrive(home, server):
    write_memory(home, "MEMORY.md", ["000"])
    with server.listen() as client:
        for number in range(1, 40):
            (home / "memories/MEMORY.md").write_text(f"{number:03}")
            client.until("memory", lambda n=number: entries(server) == [f"{n:03}"])


@pytest.mark.parametrize("journal_mode", ["wal", "delete"])
def test_every_commit_arrives_and_no_write_fails(home, server, journal_mode):
    with closing(StateWriter(home / "state.db", journal_mode)) as db, server.listen() as client:
        for count in range(1, 60):
            db.start_session(f"s{count}", NOON, "cli")
            client.until("sessions", lambda n=count: server.get("sessions")["total"] == n)


@pytest.mark.parametrize("follows_another", [False, True])
def test_a_commit_that_shows_after_the_poller_arrives(home, db, server, follows_another):
    """A slow fsync looks like this: the frames are in the WAL, and only the index changes later."""
    index = home / "state.db-shm"
    with server.listen() as client, index.open("r+b", buffering=0) as file:
        if follows_another:
            db.connection.execute("UPDATE schema_version SET version = 21")
            client.until("sessions", lambda: server.get("sessions"))
        before = file.read(96)
        server.process.send_signal(signal.SIGSTOP)
        db.start_session("slow", NOON, "cli")
        after = index_header(file, replace_with=before)
        server.process.send_signal(signal.SIGCONT)
        if "sessions" in client.topics_within(HOLD_S + 0.3):
            assert server.get("sessions")["total"] == 0
        index_header(file, replace_with=after)
        client.until("sessions", lambda: server.get("sessions")["total"] == 1)


def test_only_a_database_that_was_written_lately_can_have_a_commit_under_way(home, db):
    poller = CommitPoller(home / "state.db")
    assert poller.was_written_lately()
    for file in home.glob("state.db*"):
        os.utime(file, (NOON, NOON))
    assert not poller.was_written_lately()


def test_the_poller_sees_a_commit_without_an_event_and_then_lets_go(home, db):
    poller = CommitPoller(home / "state.db")
    os.utime(home / "state.db-wal", (time.time() + 60,) * 2)
    assert (poller.renew(now=0), poller.poll(now=0.01)) == (True, False)
    db.start_session("s", NOON, "cli")
    assert (poller.poll(now=0.02), poller.poll(now=0.03)) == (True, False)
    assert poller.tick_s(now=0.03) == CALM_TICK_S
    assert (poller.poll(now=HOLD_S), poller.recheck_due(now=HOLD_S)) == (False, False)
    db.close()
    assert not (home / "state.db-wal").exists()
    assert [poller.recheck_due(now) for now in RECHECK_AFTER_S] == [True] * len(RECHECK_AFTER_S)
    assert poller.tick_s(now=60) == math.inf


def test_a_write_that_we_hear_of_late_is_announced_and_nothing_is_held(home, db, monkeypatch):
    os.utime(home / "state.db-wal", (NOON, NOON))
    clock = SimpleNamespace(time=lambda: NOON + HOLD_S + 0.001)
    monkeypatch.setattr("hermes_watch.core.commit_poller.time", clock)
    poller = CommitPoller(home / "state.db")
    assert (poller.renew(now=0), poller.writer_may_exit(now=0.1)) == (True, True)
    db.close()
    assert not (home / "state.db-wal").exists()


def index_header(file, replace_with):
    file.seek(0)
    header = file.read(len(replace_with))
    file.seek(0)
    file.write(replace_with)
    return header


def test_a_file_that_is_never_quiet_is_still_announced(home, server):
    stop = threading.Event()

    def keep_writing():
        while not stop.wait(0.002):
            write(home / "SOUL.md", str(time.time()))

    writer = threading.Thread(target=keep_writing)
    with server.listen() as client:
        writer.start()
        try:
            for _ in range(3):
                client.until("memory", lambda: server.get("memory")["souls"])
        finally:
            stop.set()
            writer.join(PATIENCE_S)


def test_a_home_and_a_profile_that_appear_later_come_alive(home, serve):
    later = home / "not" / "yet"
    server = serve("--home", later)
    assert server.get("status")["home_exists"] is False
    with server.listen() as client:
        write_memory(later, "MEMORY.md", ["born"])
        client.until("memory", lambda: entries(server) == ["born"])
        for entry in ("hired", "promoted"):
            write_memory(later / "profiles/work", "MEMORY.md", [entry])
            client.until("memory", lambda e=entry: entries(server, "work") == [e])
        remove_in_use(later / "profiles/work")
        client.until("status", lambda: server.get("status")["profiles"] == ["default"])


def test_a_folder_or_database_that_is_replaced_is_still_followed(home, server):
    with server.listen() as client:
        for name in ("first", "second", "third"):
            remove_in_use(home)
            write_memory(home, "MEMORY.md", [name])
            client.until("memory", lambda n=name: entries(server) == [n])
            with closing(StateWriter(home / "state.db")) as db:
                db.start_session(name, NOON, "cli")
                client.until("sessions", lambda n=name: server.column("sessions", "id") == [n])


def test_an_edit_through_a_link_arrives(home, tmp_path, serve):
    write(tmp_path / "dotfiles/SOUL.md", "old")
    (home / "SOUL.md").symlink_to(tmp_path / "dotfiles/SOUL.md")
    server = serve()
    with server.listen() as client:
        write(tmp_path / "dotfiles/SOUL.md", "newer")
        client.until("memory", lambda: server.get("memory")["souls"][0]["text"] == "newer")


def test_at_rest_no_descriptor_is_held_and_reads_cause_no_messages(home, db, server):
    with server.listen() as client:
        db.start_session("s", NOON, "cli")
        client.until("sessions", lambda: server.get("sessions")["total"])
        # The first round of checks announces the findings, so it must be over.
        server.wait_for_checks()
        eventually(lambda: not open_files(server, home))
        client.until_quiet(RECHECK_AFTER_S[0] + 0.5)
        for route in LIST_ROUTES:
            server.get(route)
        assert client.topics_within(1) == set()
    eventually(lambda: not open_files(server, home))
    assert db.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)


def test_an_edit_of_an_idle_session_arrives_while_another_never_rests(db, server):
    with db.connection:
        db.connection.execute("BEGIN")
        for number in range(400):
            db.start_session(f"s{number}", NOON, "cli")
    server.get("sessions")

    def write_and_look(title):
        with db.connection:
            db.connection.execute("BEGIN")
            db.connection.execute("UPDATE sessions SET title = ? WHERE id = 's7'", [title])
            db.add_message("s399", time.time(), "user", "More")
        return server.get("sessions/s7")["title"] == title

    eventually(lambda: write_and_look("during a stream"))
    with server.listen() as client:
        write_and_look("as the last write")
        client.until("sessions", lambda: server.get("sessions/s7")["title"] == "as the last write")
