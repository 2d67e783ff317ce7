"""Turns that stall or keep failing, and approvals that expire."""

import os
import time

import pytest

from hermes_watch.demo.files import write_json
from tests.support.findings import DAY_S, HOUR_S, age_of, ago, found, log, only
from tests.support.turns import TIMED_OUT, Chat


def waiting(home, db, minutes, tool=None):
    beat = {"updated_at": ago(0), "start_time": time.time() - DAY_S}
    write_json(home / "state/gateway.heartbeat", beat)
    chat = Chat(home, db, ago_s=minutes * 60 + 11, source="telegram")
    chat.ask("Build it")
    if tool:
        chat.call((tool, {"command": "make"}))
    return chat


@pytest.mark.parametrize(
    ("tool", "minutes", "patient"),
    [
        (None, 11, {"model": {"base_url": "http://localhost:11434/v1"}}),
        (None, 20, {"providers": {"p": {"models": {"m": {"stale_timeout_seconds": 1500}}}}}),
        ("terminal", 13, {"terminal": {"timeout": 3600}}),
        ("browser_click", 35, {"agent": {"gateway_timeout": 7200}}),
    ],
)
def test_a_turn_stalls_by_hermes_s_own_timeouts(home, db, api, tool, minutes, patient):
    waiting(home, db, minutes, tool)
    finding = only(api, "turn_stalled")
    assert (finding["facts"]["waits_on"], age_of(finding)) == ("tool" if tool else "model", minutes)
    write_json(home / "config.yaml", patient)
    assert found(api) == []


@pytest.mark.parametrize(("tool", "minutes"), [(None, 9), ("terminal", 10), ("clarify", 90)])
def test_a_slow_step_or_a_question_to_the_user_is_no_stall(home, db, api, tool, minutes):
    waiting(home, db, minutes, tool)
    assert api.column("turns", "ended_at") == [None]
    assert found(api) == []


def fail(chat, turns, reason="empty_response_exhausted"):
    for _ in range(turns):
        chat.ask("Go")
        chat.end(reason)


@pytest.mark.slow
def test_turns_that_keep_failing_count_until_one_completes(home, db, api):
    chat = Chat(home, db, source="telegram")
    fail(chat, 2)
    fail(chat, 3, "interrupted_by_user")
    assert found(api) == []
    fail(chat, 1)
    finding = only(api, "turns_failing")
    assert (finding["severity"], finding["facts"]["turns"], age_of(finding)) == ("critical", 3, 60)
    other = Chat(home, db, "other", 600)
    other.ask("Hello")
    other.answer()
    assert found(api) == [("turns_failing", "warning", "s")]
    chat.ask("Again")
    chat.answer()
    assert found(api) == []


def test_failed_turns_are_left_to_the_finding_that_names_their_cause(home, db, api):
    fail(Chat(home, db, "cron_a_1", source="cron"), 3)
    assert found(api) == []
    log(home, 60, "Agent error in session agent:main:telegram", "ERROR", times=3)
    assert found(api) == [("turns_failing", "critical", "turns")]
    log(home, 60, "Primary provider auth failed: No key — trying fallback")
    only(api, "credentials_unusable")


def test_an_expired_approval_counts_until_the_user_is_back(home, db, api):
    for session, ago_s, result in (
        ("old", 2 * DAY_S, TIMED_OUT),
        ("denied", 9 * HOUR_S, {"exit_code": -1, "error": "BLOCKED: Command denied by user."}),
        ("s", 8 * HOUR_S, TIMED_OUT),
    ):
        chat = Chat(home, db, session, ago_s, "telegram")
        chat.ask("Clean up")
        chat.run("terminal", result, 60, command="rm -r old")
        chat.answer()
    finding = only(api, "approval_expired")
    assert (finding["subject"], finding["detail"], age_of(finding)) == ("s", "rm -r old", 480)
    chat.ask("Never mind")
    chat.answer()
    assert found(api) == []


@pytest.mark.parametrize("logs", [True, False])
def test_replies_that_are_all_cut_off_are_one_failed_turn_of_unknown_cost(home, db, api, logs):
    db.connection.execute("ALTER TABLE messages ADD COLUMN finish_reason")
    chat = Chat(home, db)
    chat.logs = logs
    for _ in range(3):
        chat.ask("Go")
        for attempt in range(4):
            if attempt:
                chat.write("user", "[System: The previous response was cut off by a network error]")
            chat.now += 1
            chat.write("assistant", "", finish_reason="length")
    turns = [(t["prompt"], t["state"], t["cost_usd"], t["model_s"]) for t in api.items("turns")]
    assert turns == [("Go", "failed", None, None)] * 3
    assert only(api, "turns_failing")["detail"] == "finish_reason=length"


@pytest.mark.parametrize(
    ("error", "state", "reason"),
    [({"status_code": 401}, "failed", "HTTP 401"), (None, "interrupted", None)],
)
def test_a_turn_that_logs_nothing_fails_by_its_saved_request(home, db, api, error, state, reason):
    for name in "abc":
        chat = Chat(home, db, name)
        chat.logs = False
        chat.ask("Go")
        write_json(home / f"sessions/request_dump_{name}_20260105_120000_1.json", {"error": error})
        db.end_session(name, chat.now + 1, "agent_close")
    assert [(t["state"], t["reason"]) for t in api.items("turns")] == [(state, reason)] * 3
    assert api.column("findings", "kind") == ["turns_failing"] * bool(error)


def test_a_quiet_log_hides_no_failure_of_a_chat_that_goes_on(home, db, api):
    chat = Chat(home, db, source="telegram")
    chat.logs = False
    for number in range(3):
        dump = home / f"sessions/request_dump_s_20260105_12000{number}_1.json"
        write_json(dump, {"error": {"status_code": 404}})
        os.utime(dump, (chat.now + 11,) * 2)
        chat.ask("Go")
    assert only(api, "turns_failing")["detail"] == "HTTP 404"
    chat.ask("Again")
    chat.answer()
    assert (found(api), api.column("turns", "state")) == ([], ["completed", *["failed"] * 3])
