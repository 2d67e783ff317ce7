"""Whatever is kept between reads must equal what a fresh start would find."""

import json
import time
from contextlib import closing
from itertools import chain, count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.demo.database import StateWriter
from hermes_watch.features.sessions import collector
from hermes_watch.features.sessions.collector import FEW_SESSIONS
from tests.support.app import core_of, run_app
from tests.support.examples import examples
from tests.support.homes import at
from tests.support.server import PATIENCE_S, eventually

pytestmark = pytest.mark.slow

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
TARGETS = ["s0", "s1", f"s{FEW_SESSIONS + 9}", "new0", "new1"]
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


@examples(12)
@given(some_writes)
def test_an_index_that_follows_writes_equals_one_that_is_built_afresh(tmp_path_factory, writes):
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

    folder = tmp_path_factory.mktemp("followed")
    home = folder / "home"
    with closing(StateWriter(home / "state.db")) as db:
        fill(db, FEW_SESSIONS + 10)
        with run_app(home, folder / "kept") as api:
            for _ in chain([None], after_each(db, writes)):
                lists(api)
            assert not core_of(api).scheduler.run_now([collector.AUDIT_SESSIONS], PATIENCE_S)
            kept = lists(api)
        with run_app(home, folder / "afresh") as fresh:
            assert kept == lists(fresh)


@examples(10)
@given(st.lists(st.sampled_from([1, 1, 2, 45, "compact", "undo", "delete"]), max_size=8))
def test_a_transcript_that_is_followed_equals_one_read_afresh(tmp_path_factory, steps):
    def views(api):
        return [api.get("conversations/s0/messages", view=v) for v in ("history", "context")]

    def say(messages):
        for _ in range(messages):
            number = next(clock)
            db.add_message("s0", LONG_AGO + 5 * number, ("user", "assistant")[number % 2], "Again")

    home, clock = tmp_path_factory.mktemp("home"), count()
    last = "id = (SELECT max(id) FROM messages)"
    with closing(StateWriter(home / "state.db")) as db, run_app(home, f"{home}-kept") as api:
        fill(db, 1)
        say(8)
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
        with run_app(home, f"{home}-fresh") as fresh:
            assert views(api) == views(fresh)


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
    fill(db, FEW_SESSIONS + 1)
    server = serve()
    assert server.get("sessions", limit=1000)["total"] == FEW_SESSIONS + 1
    with server.listen() as client:
        db.connection.execute("BEGIN")
        db.add_message("s9", time.time(), "user", "Hello")
        db.connection.execute("UPDATE sessions SET title = 'Renamed' WHERE id = 's5'")
        db.connection.execute("COMMIT")
        client.until("sessions", lambda: server.get("sessions/s5")["title"] == "Renamed")


def test_a_first_scan_lists_the_newest_at_once_and_says_that_it_is_partial(
    home, db, open_api, may_scan
):
    fill(db, 2 * FEW_SESSIONS)
    api = open_api(home)
    first = api.get("conversations", limit=3)
    assert [problem["kind"] for problem in first["problems"]] == ["partial"]
    assert first["total"] < FEW_SESSIONS
    may_scan.set()
    eventually(lambda: not api.problems("conversations"))
    whole = api.get("conversations", limit=3)
    assert (whole["items"], whole["total"]) == (first["items"], 2 * FEW_SESSIONS)


def test_a_restart_parses_only_what_changed_meanwhile(home, db, state_dir, open_api, monkeypatch):
    fill(db, 2 * FEW_SESSIONS)
    with run_app(home, state_dir) as api:
        api.get("sessions")
    db.connection.execute("UPDATE sessions SET title = 'Renamed' WHERE id = 's5'")
    db.connection.execute("DELETE FROM sessions WHERE id = 's6'")
    parsed, parse = [], collector.session_rows
    monkeypatch.setattr(
        collector, "session_rows", lambda lines, *rest: parsed.extend(lines) or parse(lines, *rest)
    )
    sessions = open_api(home).by("id", "sessions", limit=1000)
    assert (len(parsed), sessions["s5"]["title"], "s6" in sessions) == (1, "Renamed", False)


def test_a_restart_on_many_sessions_reads_the_new_and_leaves_the_idle_to_the_audit(
    home, db, state_dir, open_api, monkeypatch
):
    monkeypatch.setattr(collector, "MANY_SESSIONS", FEW_SESSIONS)
    fill(db, 2 * FEW_SESSIONS)
    with run_app(home, state_dir) as api:
        api.get("sessions")
    db.connection.execute("UPDATE sessions SET title = 'Renamed' WHERE id = 's5'")
    db.connection.execute("DELETE FROM sessions WHERE id = 's6'")
    db.start_session("new", time.time(), "cli")
    with monkeypatch.context() as no_audit:
        no_audit.setattr(collector, "_finds_changes", lambda *_: 1 / 0)
        api = open_api(home)
        sessions = api.by("id", "sessions", limit=1000)
        assert ("new" in sessions, "s6" in sessions) == (True, False)
        assert sessions["s5"]["title"] != "Renamed"
    eventually(lambda: api.get("sessions/s5")["title"] == "Renamed")
