"""What is left of a conversation without any option, and the notice before Hermes prunes."""

import sqlite3
import time
from contextlib import closing

import pytest

from hermes_watch.demo.files import write
from tests.support.app import run_app
from tests.support.costs import call_line
from tests.support.homes import append_log, epoch_s
from tests.support.transcripts import DAY_S, catch_up, chat, remove

PRUNES = "sessions:\n  auto_prune: true\n"


@pytest.mark.slow
def test_its_page_has_what_we_knew_and_when_it_went(home, db, state_dir):
    chat(db, "s", "Hello", "Hi", title="Tides", cwd="/code")
    chat(db, "helper", "Look", source="subagent", parent_session_id="s")
    chat(db, "stays", "Hello")
    with run_app(home, state_dir) as api:
        before = api.get("conversations/s")
        assert (before["removed_at"], before["kept_transcript"]) == (None, None)
        removed_at = time.time()
        remove(db, "helper", "s")
        after = api.get("conversations/s")
        same = (
            "title source cwd model started_at last_active_at cost_usd total_tokens tree subagents"
        )
        assert [after[name] for name in same.split()] == [before[name] for name in same.split()]
        assert removed_at <= epoch_s(after["removed_at"]) <= time.time()
        assert (after["kept_transcript"], after["removed_not_before"]) == ("none", None)
        assert after["message_count"] is after["context_tokens"] is None
        assert api.get("conversations/helper")["parent_title"] == "Tides"
        assert api.problems("conversations/s/messages") == {"s": "missing"}
        assert "no copy" in api.http.get("/api/conversations/s/export").text
        assert api.column("conversations", "id") == ["stays"]
        for query, expected in [
            ({"sort": "title"}, ["s", "helper"]),
            ({"subagents": False, "sort": "cost_usd", "min_cost_usd": 0.5}, ["s"]),
            ({"q": "TIDES", "model": "large", "sort": "risk"}, ["s"]),
            ({"model": "small"}, []),
            ({"running": True}, []),
        ]:
            assert api.column("conversations", "id", removed=True, **query) == expected
        assert api.http.get("/api/conversations/never").status_code == 404
    assert not (state_dir / "transcripts.db").exists()
    (state_dir / "index.db").unlink()
    with run_app(home, state_dir) as api:
        assert api.get("conversations/s")["removed_at"] == after["removed_at"]
        chat(db, "s", "Restored")
        assert api.get("conversations/s")["removed_at"] is None
        assert api.column("conversations", "id", removed=True) == ["helper"]


def test_a_removal_that_nobody_watched_is_given_as_a_span(home, db, state_dir):
    last_active_at = chat(db, "s", "Hello", age_days=100)
    with run_app(home, state_dir) as api:
        catch_up(api)
    remove(db, "s")
    (state_dir / "index.db").unlink()
    append_log(home, call_line("only-logged", time.time() - DAY_S))
    with run_app(home, state_dir) as api:
        found = api.get("conversations/s")
        assert epoch_s(found["removed_not_before"]) == pytest.approx(last_active_at, abs=1)
        assert api.get("conversations/only-logged")["api_calls"] == 1


def test_a_damaged_database_has_not_lost_its_sessions(home, db, state_dir):
    chat(db, "s", "Hello")
    db.close()
    with run_app(home, state_dir) as api:
        catch_up(api)
    (state_dir / "index.db").unlink()
    (home / "state.db").write_bytes(b"not a database" * 100)
    with run_app(home, state_dir) as api:
        assert api.items("conversations", removed=True) == []
        assert "could not be read" in api.http.get("/api/conversations/s").json()["detail"]


def notices(api):
    return [each["facts"] for each in api.items("findings") if each["kind"] == "prune_coming"]


@pytest.mark.slow
def test_the_notice_comes_once(home, db, state_dir):
    started_at = chat(db, "soon", "Hello", age_days=85)
    chat(db, "later", "Hello", age_days=80)
    db.start_session("open", time.time() - 99 * DAY_S, "telegram", message_count=1)
    with run_app(home, state_dir) as api:
        assert notices(api) == []
        write(home / "config.yaml", PRUNES)
        [facts] = notices(api)
        assert (facts["sessions"], facts["retention_days"]) == (1, 90)
        assert epoch_s(facts["first_at"]) == pytest.approx(started_at + 90 * DAY_S)
    # Six days on, the first has gone and the next is due within a week.
    remove(db, "soon")
    db.connection.execute(f"UPDATE sessions SET started_at = started_at - {6 * DAY_S}")
    with closing(sqlite3.connect(state_dir / "store.db")) as store, store:
        store.execute(f"UPDATE notices SET told_at = told_at - {6 * DAY_S}")
    with run_app(home, state_dir) as api:
        assert notices(api) == []


@pytest.mark.parametrize(
    ("config", "settings", "expected"),
    [
        ("", {}, [1]),
        ("sessions:\n  auto_prune: false", {}, []),
        ("sessions:\n  retention_days: '365'", {}, []),
        ("", {"keep_transcripts": True}, []),
        ("", {"keep_transcripts": True, "transcripts": {"max_age_days": 30}}, [1]),
    ],
)
def test_newer_hermes_prunes_by_default(home, db, open_api, config, settings, expected):
    db.connection.executescript(
        "ALTER TABLE sessions ADD last_activity_at REAL; ALTER TABLE sessions ADD pinned INTEGER;"
        "UPDATE schema_version SET version = 33"
    )
    chat(db, "old", "Hello", age_days=88)
    chat(db, "pinned", "Hello", age_days=88, pinned=1)
    chat(db, "used", "Hello", age_days=88, last_activity_at=time.time() - DAY_S)
    write(home / "config.yaml", config)
    assert [facts["sessions"] for facts in notices(open_api(home, **settings))] == expected
