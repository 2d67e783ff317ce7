import time
from contextlib import closing

import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.features.conversations.query import querying_conversations
from hermes_watch.hermes.processes.monitor import AgentProcess
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.homes import append_log, at, log_line

DAY = at("2026-01-05T12:00")


@pytest.fixture
def three(db):
    db.start_session("old", DAY, "cli", title="Fix the 100% bug", cwd="/code/tides", archived=1)
    db.add_usage("old", DAY, "large", Counters(1, 100, cost_usd=2))
    db.start_session("child", DAY + 86_400, "subagent", title="audit", parent_session_id="old")
    db.add_usage("child", DAY + 86_400, "local", Counters(1, 900))
    db.start_session("new", DAY + 2 * 86_400, "telegram")
    db.add_usage("new", DAY + 2 * 86_400, "small", Counters(1, 10, cost_usd=1))
    db.add_usage("new", DAY + 2 * 86_400, "large", Counters(1, 10, cost_usd=0.5))


@pytest.mark.usefixtures("three")
@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({}, ["new", "child", "old"]),
        ({"sort": "started_at", "order": "asc"}, ["old", "child", "new"]),
        ({"sort": "total_tokens"}, ["child", "old", "new"]),
        ({"sort": "cost_usd"}, ["old", "new", "child"]),
        ({"sort": "cost_usd", "order": "asc"}, ["new", "old", "child"]),
        ({"sort": "title", "order": "asc"}, ["child", "old", "new"]),
        ({"source": "telegram"}, ["new"]),
        ({"model": "large"}, ["new", "old"]),
        ({"parent_id": "old"}, ["child"]),
        ({"archived": False}, ["new", "child"]),
        ({"q": "TIDES 100%"}, ["old"]),
        ({"q": "' OR 1=1 --"}, []),
        ({"since": "2026-01-06", "until": "2026-01-06"}, ["child"]),
        ({"project": "none"}, ["new"]),
    ],
)
def test_sorting_and_filtering(api, query, ids):
    assert api.column("sessions", "id", **query) == ids


@pytest.mark.slow
def test_paging_repeats_and_skips_nothing_while_sessions_arrive(db, api):
    for number in range(600):
        db.start_session(f"s{number}", DAY + number // 3, "cli")
    seen = []
    for page in api.pages("sessions", limit=77):
        seen += [session["id"] for session in page["items"]]
        db.start_session(f"late{len(seen)}", DAY + 1000, "cli")
    assert sorted(seen) == sorted(f"s{number}" for number in range(600))


def test_profiles_are_merged_and_can_share_an_id(home, db, api):
    db.start_session("same", DAY, "cli", title="at home")
    with closing(StateWriter(home / "profiles/work/state.db")) as work:
        work.start_session("same", DAY + 1, "cli", title="at work")
    assert api.column("sessions", "profile") == ["work", "default"]
    assert api.get("sessions/same", profile="work")["title"] == "at work"


def test_an_untitled_session_shows_the_users_words_and_never_an_injected_turn(db, api):
    openings = {
        "plain": "  Plan\nthe trip ",
        "long": "word " * 100,
        "structured": '\0json:[{"type": "text", "text": "What is this?"}]',
        "injected": "[IMPORTANT: You are running as a scheduled cron job.]",
    }
    for session_id, text in openings.items():
        db.start_session(session_id, DAY, "cli")
        db.add_message(session_id, DAY, "user", text)
    assert {s["id"]: s["preview"] for s in api.items("sessions")} == {
        "plain": "Plan the trip",
        "long": "word " * 23 + "word…",
        "structured": "What is this?",
        "injected": None,
    }


def test_values_left_by_a_recovery_become_unknown(db, api):
    db.start_session("odd", "yesterday", "cli", title=b"\xff\xfe", input_tokens=-5, ended_at=1e300)
    db.add_message("odd", "noon", "user", "Hello")
    [session] = api.items("sessions")
    assert session["started_at"] is session["last_active_at"] is session["ended_at"] is None


def test_edits_and_deletions_are_noticed(db, api):
    for name in ("kept", "pruned"):
        db.start_session(name, DAY, "cli", title="Before")
    assert api.column("sessions", "title") == ["Before", "Before"]
    db.connection.executescript(
        "DELETE FROM sessions WHERE id = 'pruned'; UPDATE sessions SET title = 'After'"
    )
    assert api.column("sessions", "title") == ["After"]


def test_running_needs_an_unfinished_recent_turn(db, api):
    now = time.time()
    last_messages = {
        "in a tool": (now, "assistant", "", "terminal"),
        "thinking": (now, "user", "Go"),
        "answered": (now, "assistant", "Done."),
        "crashed long ago": (now - 3600, "user", "Go"),
        "ended": (now, "user", "Go"),
    }
    for session_id, message in last_messages.items():
        db.start_session(session_id, now - 7200, "cli")
        db.add_message(session_id, *message)
    db.end_session("ended", now, "cli_close")
    db.start_session("just reset", now, "cli")
    running = api.items("sessions", running=True)
    assert {s["id"]: s["current_tool"] for s in running} == {
        "in a tool": "terminal",
        "thinking": None,
    }


@pytest.mark.parametrize(
    ("silent_s", "role", "started_s_ago", "exited", "evidence"),
    [
        (600, "cli", 700, False, "process"),
        (10, "cli", 700, True, None),
        (600, "gateway", 700, False, None),
        (600, "cli", 100, False, None),
        (10, "gateway", 700, False, "recent_activity"),
    ],
)
def test_only_a_process_that_could_have_written_the_turn_is_evidence(
    home, db, open_core, silent_s, role, started_s_ago, exited, evidence
):
    now = time.time()
    db.start_session("s", now - 650, "cli")
    db.add_message("s", now - silent_s, "user", "Go")
    core = open_core(home)
    exited_at = now if exited else None
    core.processes.agents = [AgentProcess(7, role, "default", now - started_s_ago, exited_at)]
    with querying_conversations(core, None) as query:
        assert query.find("s").facts().evidence == evidence


def test_a_turn_that_the_log_says_has_failed_is_not_running(home, db, api):
    db.start_session("s", time.time(), "cli")
    db.add_message("s", time.time(), "user", "Go")
    start = log_line("s", "conversation turn: session=s history=0 msg='Go'")
    failure = log_line("s", "Non-retryable client error: Error code: 401", level="ERROR")
    for lines, running in (([start], True), ([failure], False), ([start], True)):
        append_log(home, *lines)
        assert api.column("sessions", "running") == [running]


def test_usage_that_the_provider_did_not_report_is_unknown(db, api):
    for session_id, role in (("answered", "assistant"), ("unanswered", "user")):
        db.start_session(session_id, DAY, "cli")
        db.add_message(session_id, DAY, role, "Hello")
    usage = {s["id"]: (s["total_tokens"], s["cost_usd"]) for s in api.items("sessions")}
    assert usage == {"answered": (None, None), "unanswered": (0, 0)}


def test_an_unexpired_turn_lease_is_evidence(db, api):
    db.connection.execute("CREATE TABLE session_turn_leases (conversation_id, holder, expires_at)")
    for session_id, left_s in (("held", 60), ("lapsed", -60)):
        db.start_session(session_id, DAY, "cli")
        db.connection.execute(
            "INSERT INTO session_turn_leases VALUES (?, 'pid=7:x', ?)",
            (session_id, time.time() + left_s),
        )
    evidence = {s["id"]: s["running_evidence"] for s in api.items("sessions")}
    assert evidence == {"held": "lease", "lapsed": None}
