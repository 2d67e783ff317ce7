"""Whatever is kept between reads must equal what a fresh start would find."""

import json
import shutil
import time
from contextlib import closing
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_watch.demo.database import StateWriter
from hermes_watch.hermes.patched import Patched
from hermes_watch.hermes.sessions import reader as session_reader
from hermes_watch.hermes.sessions.reader import CHUNK_ROWS, MANY_SESSIONS, read_sessions
from tests.support.costs import call_line
from tests.support.homes import append_log, at
from tests.support.server import eventually

LONG_AGO = at("2026-01-05T12:00")
START = "INSERT INTO sessions (id, source, started_at, parent_session_id) VALUES"
WRITES = {
    "message": "INSERT INTO messages (session_id, role, timestamp) VALUES (:id, 'user', :now)",
    "rename": "UPDATE sessions SET title = coalesce(title, id) || 'x' WHERE id = :id",
    "spend": "UPDATE sessions SET estimated_cost_usd = coalesce(estimated_cost_usd, 0) + 0.5, "
    "input_tokens = input_tokens + 9, cost_status = 'estimated' WHERE id = :id",
    "auxiliary call": "INSERT OR IGNORE INTO session_model_usage "
    "(session_id, task, model, input_tokens) VALUES (:id, 'title', 'small', 5)",
    "start": f"{START} (:new, 'x', :now, NULL)",
    "start a child": f"{START} (:new, 'cli', :now, :id)",
    "adopt": "UPDATE sessions SET parent_session_id = 's1' WHERE id = :id",
    "compact": "UPDATE sessions SET ended_at = :now, end_reason = 'compression' WHERE id = :id",
    "delegate": "INSERT INTO sessions (id, source, started_at, parent_session_id, input_tokens, "
    "model_config) VALUES (:new, 'cli', :now, :id, 7, json_object('_delegate_from', :id))",
    "drop messages": "DELETE FROM messages WHERE session_id = :id",
    "prune": "DELETE FROM sessions WHERE id = :id",
    "vacuum": "VACUUM",
}
TARGETS = ["s0", "s1", f"s{CHUNK_ROWS + 9}", "new0", "new1"]
some_writes = st.lists(
    st.tuples(st.sampled_from(list(WRITES)), st.sampled_from(TARGETS)), max_size=12
)


def fill(db, sessions):
    db.connection.execute("PRAGMA synchronous = OFF")
    db.connection.execute("BEGIN")
    for number in range(sessions):
        db.start_session(f"s{number}", LONG_AGO + number, "cli")
    db.connection.execute("COMMIT")


def after_each(db, writes):
    for number, (write, target) in enumerate(writes):
        values = {"id": target, "new": f"new{number}", "now": time.time()}
        yield db.connection.execute(WRITES[write], values)


@pytest.mark.slow
@settings(max_examples=40, deadline=None)
@given(some_writes)
def test_the_short_cut_after_one_write_equals_a_full_read(tmp_path_factory, writes):
    path = tmp_path_factory.mktemp("home") / "state.db"
    with closing(StateWriter(path)) as db:
        fill(db, CHUNK_ROWS + 10)
        table = read_sessions(path)
        for _ in after_each(db, writes):
            table = read_sessions(path, table, thorough=False)
            assert table == read_sessions(path)


@pytest.mark.slow
@settings(max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
@given(some_writes)
def test_lists_kept_in_order_equal_those_of_a_fresh_start(
    tmp_path_factory, open_api, state_dir, writes
):
    def lists(api):
        return [
            api.get(route, sort=sort, limit=8, **query)
            for route, sort, query in [
                ("sessions", "last_active_at", {}),
                ("sessions", "title", {"order": "asc"}),
                ("conversations", "cost_usd", {}),
                ("conversations", "started_at", {"order": "asc"}),
                ("conversations", "last_active_at", {"subagents": False, "source": "cli"}),
            ]
        ]

    home = tmp_path_factory.mktemp("home")
    with closing(StateWriter(home / "state.db")) as db:
        fill(db, CHUNK_ROWS + 10)
        api = open_api(home)
        kept = lists(api)
        for _ in after_each(db, writes):
            kept = lists(api)
        shutil.rmtree(state_dir / "sessions")
        assert kept == lists(open_api(home))


@pytest.mark.slow
@settings(max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([1, 1, 2, 45, "compact", "undo", "delete"]), max_size=8))
def test_a_transcript_that_is_followed_equals_one_read_afresh(tmp_path_factory, open_api, steps):
    def views(api):
        return [api.get("conversations/s0/messages", view=v) for v in ("history", "context")]

    def say(messages):
        for _ in range(messages):
            number = next(clock)
            db.add_message("s0", LONG_AGO + 5 * number, ("user", "assistant")[number % 2], "Again")

    home, clock = tmp_path_factory.mktemp("home"), count()
    last = "id = (SELECT max(id) FROM messages)"
    with closing(StateWriter(home / "state.db")) as db:
        fill(db, 1)
        say(8)
        api = open_api(home)
        for step in [*steps, 1]:
            views(api)
            if step == "compact":
                db.compact("s0", LONG_AGO + 5 * next(clock), 1, 2, f"Summary {next(clock)}")
            elif step == "undo":
                db.connection.execute(f"UPDATE messages SET active = 0 WHERE {last}")
            elif step == "delete":
                db.connection.execute(f"DELETE FROM messages WHERE {last}")
            else:
                say(step)
        assert views(api) == views(open_api(home))


@given(st.lists(st.tuples(st.integers(0, 600), st.sampled_from([1, 2, 300]), st.booleans())))
def test_each_snapshot_of_a_patched_map_stays_equal_to_a_plain_copy(edits):
    snapshots = [(Patched(), {})]
    for value, (first, size, drops) in enumerate(edits):
        patched, plain = snapshots[-1]
        fresh = dict.fromkeys(map(str, range(first, first + size)), value % 2)
        gone = list(plain)[:drops]
        kept = {key: value for key, value in (plain | fresh).items() if key not in gone}
        snapshots.append((patched.edited(fresh, gone), kept))
        assert (snapshots[-1][0] == patched) == (kept == plain)
    for patched, plain in snapshots:
        assert [(key, patched[key]) for key in patched] == [*patched.items()] == [*plain.items()]
        assert (len(patched), "0" in patched) == (len(plain), "0" in plain)


def test_a_message_that_is_edited_in_place_is_built_again(db, api):
    fill(db, 1)
    db.add_message("s0", LONG_AGO, "user", "Before")
    assert api.column("conversations/s0/messages", "content") == ["Before"]
    db.connection.execute("UPDATE messages SET content = 'After'")
    assert api.column("conversations/s0/messages", "content") == ["After"]


def test_a_call_that_was_shown_gains_the_subagent_that_it_starts(db, api):
    def subagents():
        return api.items("conversations/s0/messages")[0]["tool_calls"][0]["subagent_ids"]

    fill(db, 1)
    call = {"id": "c", "function": {"name": "delegate_task", "arguments": "{}"}}
    db.add_message("s0", LONG_AGO, "assistant", "", tool_calls=json.dumps([call]))
    assert subagents() == []
    db.start_session("child", LONG_AGO + 1, "subagent", parent_session_id="s0")
    assert subagents() == ["child"]


def test_a_listed_row_follows_messages_that_are_replaced_by_as_many(db, api):
    def context_tokens():
        return api.column("conversations", "context_tokens")

    fill(db, 1)
    db.add_message("s0", LONG_AGO, "user", "word" * 10)
    assert context_tokens() == [10]
    db.connection.executescript(
        "INSERT INTO messages (session_id, role, timestamp, content) "
        "SELECT session_id, role, timestamp, content || content FROM messages;"
        "DELETE FROM messages WHERE id = (SELECT min(id) FROM messages)"
    )
    assert context_tokens() == [20]


def test_an_edit_of_an_idle_session_is_found_beside_an_active_one(db, serve):
    fill(db, MANY_SESSIONS + 1)
    server = serve()
    assert server.get("sessions", limit=1000)["total"] == MANY_SESSIONS + 1
    with server.listen() as client:
        db.connection.execute("BEGIN")
        db.add_message("s9", time.time(), "user", "Hello")
        db.connection.execute("UPDATE sessions SET title = 'Renamed' WHERE id = 's5'")
        db.connection.execute("COMMIT")
        client.until("sessions", lambda: server.get("sessions/s5")["title"] == "Renamed")


def test_the_first_look_at_a_large_database_is_marked_partial(home, db, api):
    route = "conversations"
    fill(db, MANY_SESSIONS + 1)
    old = (call_line("s0", LONG_AGO, "model") for _ in range(3000))
    append_log(home, *old, call_line(f"s{MANY_SESSIONS}", LONG_AGO, "model", prompt=1234))
    first = api.get(route, limit=3)
    assert first["items"][0]["context_tokens"] == 1234
    assert [problem["kind"] for problem in first["problems"]] == ["partial"]
    eventually(lambda: not api.problems(route, limit=3))
    whole = api.get(route, limit=3)
    assert (whole["items"], whole["total"]) == (first["items"], MANY_SESSIONS + 1)


def test_a_restart_parses_only_what_changed_meanwhile(home, db, open_api, monkeypatch):
    fill(db, 2 * CHUNK_ROWS)
    open_api(home).get("sessions")
    db.connection.execute("UPDATE sessions SET title = 'Renamed' WHERE id = 's5'")
    db.connection.execute("DELETE FROM sessions WHERE id = 's6'")
    parsed, parse = [], session_reader.session_rows
    monkeypatch.setattr(
        session_reader,
        "session_rows",
        lambda lines, *rest: parsed.extend(lines) or parse(lines, *rest),
    )
    sessions = open_api(home).by("id", "sessions", limit=1000)
    assert (len(parsed), sessions["s5"]["title"], "s6" in sessions) == (1, "Renamed", False)


def test_a_damaged_snapshot_is_replaced_by_a_scan(home, db, open_api, state_dir):
    fill(db, 2 * CHUNK_ROWS)
    before = open_api(home).get("sessions")
    [snapshot] = (state_dir / "sessions").iterdir()
    snapshot.write_bytes(snapshot.read_bytes()[:-100])
    assert open_api(home).get("sessions") == before
