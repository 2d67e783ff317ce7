"""Our own state folder: full, damaged, cut off by a kill, or shared."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from hermes_watch.core.private_files import replacing
from hermes_watch.demo.files import write_memory
from tests.support.app import run_app
from tests.support.confined import with_mount
from tests.support.costs import make_call, wait_for_save
from tests.support.full_home import build_full_home
from tests.support.routes import visit_every_route
from tests.support.server import PATIENCE_S, eventually, remove_in_use

pytestmark = pytest.mark.slow

TOKENS_PER_CALL = 1100


def spend(home, db, name):
    db.start_session(name, at := time.time() - 5, "cli")
    make_call(home, db, name, at)


def tokens(api):
    return api.get("costs")["overall"]["total_tokens"]


def tokens_kept(home, store, scratch):
    """What a copy of the store knows once Hermes has pruned everything, its log included."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    shutil.copy(store, scratch)
    with closing(sqlite3.connect(home / "state.db")) as connection:
        connection.executescript("DELETE FROM sessions; DELETE FROM session_model_usage")
    (home / "logs/agent.log").unlink()
    with run_app(home, scratch) as api:
        return tokens(api)


def stored_calls(store):
    """None while it is locked, or has no tables yet."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM ledger_calls").fetchone()[0]
    return None


def fill(path):
    with pytest.raises(OSError, match="No space"), path.open("ab") as file:
        file.write(bytes(2**22))


def test_a_full_disk_is_named_and_what_it_held_up_is_saved_later(
    home, db, state_dir, serve, tmp_path
):
    state_dir.mkdir()
    log = tmp_path / "log"
    server = serve(command=with_mount("-t", "tmpfs", "-o", "size=2m", "small", state_dir), log=log)
    store, filler = (server.sees(state_dir / name) for name in ("store.db", "filler"))
    spend(home, db, "before")
    eventually(lambda: tokens(server) == TOKENS_PER_CALL and store.exists())
    # The index moves to a temporary file, which leaves its room to the store.
    fill(filler)
    spend(home, db, "first")
    eventually(lambda: tokens(server) == 2 * TOKENS_PER_CALL)
    assert not store.with_name("index.db").exists()
    fill(filler)
    spend(home, db, "during")
    [problem] = eventually(lambda: server.get("costs")["problems"])
    assert (problem["source"], "full" in problem["message"]) == (str(state_dir / "store.db"), True)
    assert tokens(server) == 3 * TOKENS_PER_CALL
    filler.unlink()
    eventually(lambda: not server.problems("costs") and server.get("status")["sampler"]["running"])
    psutil.Process(server.process.pid).suspend()
    try:
        assert tokens_kept(home, store, tmp_path / "copy") == 3 * TOKENS_PER_CALL
    finally:
        server.process.kill()
    assert len(log.read_text().splitlines()) <= 1


@pytest.mark.parametrize("damage", ["garbage", "torn", "file as state folder"])
def test_every_route_works_without_the_store_and_again_once_it_is_removed(
    home, state_dir, open_api, damage
):
    with run_app(build_full_home(home), state_dir) as api:
        expected = tokens(api)
    store = state_dir / "store.db"
    match damage:
        case "garbage":
            store.write_bytes(b"not a database\n" * 900)
        case "torn":
            store.write_bytes(store.read_bytes()[:8192])
        case _:
            shutil.rmtree(state_dir)
            state_dir.touch()
    api = open_api(home)
    visit_every_route(api.http)
    assert (tokens(api), [*api.problems("costs")]) == (expected, [str(store)])
    remove_in_use(state_dir) if state_dir.is_dir() else state_dir.unlink()
    write_memory(home, "MEMORY.md", ["Mended."])
    eventually(lambda: not api.problems("changes"))
    eventually(lambda: not api.problems("costs"))
    assert tokens(api) == expected


def test_a_kill_in_the_middle_of_a_write_loses_nothing(
    home, db, state_dir, serve, open_api, tmp_path
):
    server, store = serve(), state_dir / "store.db"
    spend(home, db, "pruned")
    eventually(lambda: tokens(server) == TOKENS_PER_CALL and stored_calls(store) == 1)
    db.connection.executescript("DELETE FROM sessions; DELETE FROM session_model_usage")
    (home / "logs/agent.log").unlink()
    # Our read keeps the server's next write from committing, so the kill is sure to fall in it.
    with closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM ledger_calls").fetchall()
        spend(home, db, "cut off")
        eventually(lambda: server.get("status") and store.with_name("store.db-journal").exists())
        server.process.kill()
        server.process.wait(PATIENCE_S)
    restarted = open_api(home)
    assert (tokens(restarted), restarted.problems("costs")) == (2 * TOKENS_PER_CALL, {})
    wait_for_save(restarted)
    assert tokens_kept(home, store, tmp_path / "copy") == 2 * TOKENS_PER_CALL


def test_two_instances_on_one_state_folder_count_everything_once(
    home, db, state_dir, serve, tmp_path
):
    write_memory(home, "MEMORY.md", ["First."])
    servers = [serve(log=tmp_path / f"log-{number}") for number in range(2)]
    for number in range(1, 6):
        spend(home, db, f"session-{number}")
        write_memory(home, "MEMORY.md", ["First.", *map(str, range(number))])
        for server in servers:
            eventually(lambda s=server, n=number: tokens(s) == n * TOKENS_PER_CALL)
            server.get("changes")
    eventually(lambda: servers[0].items("changes") == servers[1].items("changes"))
    assert 4 <= servers[0].get("changes")["total"] <= 5
    for number, server in enumerate(servers):
        assert (server.problems("costs"), server.problems("changes"), server.stop()) == ({}, {}, 0)
        assert (tmp_path / f"log-{number}").read_text() == ""
    assert tokens_kept(home, state_dir / "store.db", tmp_path / "copy") == 5 * TOKENS_PER_CALL


def test_a_draft_that_fails_leaves_the_old_file_and_takes_no_room(state_dir):
    with replacing(path := state_dir / "books/one") as file:
        file.write(b"old")
    with suppress(OSError), replacing(path) as file:
        file.write(b"half")
        raise OSError
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], b"old")
