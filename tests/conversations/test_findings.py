"""Conversations that are full, or that go round in a loop."""

import json
import random
import time

import pytest

from hermes_watch.demo.files import write_json
from hermes_watch.findings.runner import CheckRunner
from tests.support.app import run_core
from tests.support.costs import call_line
from tests.support.findings import DAY_S, HOUR_S, age_of, begin, call_tool, found, only, prompt
from tests.support.homes import append_log

LOOP = [("tool_loop", "warning", "s")]


@pytest.fixture
def window(home):
    write_json(home / "config.yaml", {"model": {"default": "large", "context_length": 100_000}})


@pytest.mark.usefixtures("window")
def test_context_is_high_from_four_fifths_of_the_window(home, db, api):
    begin(db)
    for tokens, severities in (79_999, []), (80_000, ["warning"]), (95_000, ["critical"]), (9, []):
        prompt(home, tokens)
        assert found(api) == [("context_high", severity, "s") for severity in severities]


@pytest.mark.usefixtures("window")
def test_a_full_conversation_that_will_not_go_on_is_quiet(home, db, api):
    ages = {"ended": 60, "deleted": 60, "old": 3 * DAY_S, "run": HOUR_S, "open": DAY_S}
    for name, age_s in ages.items():
        begin(db, name, age_s, "cron" if name == "run" else "cli")
        db.add_message(name, time.time() - age_s, "assistant", "Done.")
        prompt(home, 90_000, name, age_s)
    assert api.column("findings", "subject") == ["deleted", "ended", "open"]
    db.end_session("ended", time.time(), "cli_close")
    db.connection.execute("DELETE FROM sessions WHERE id = 'deleted'")
    assert api.column("findings", "subject") == ["open"]


@pytest.mark.usefixtures("window")
def test_a_conversation_stops_counting_with_the_clock_alone(home, db, api, monkeypatch):
    begin(db)
    prompt(home, 90_000)
    assert only(api, "context_high")["link"] == "/conversations/s?of=default"
    later = time.time() + 3 * DAY_S
    monkeypatch.setattr(time, "time", lambda: later)
    assert found(api) == []


def test_a_huge_conversation_needs_no_window_to_be_found(home, db, api):
    begin(db)
    prompt(home, 199_000)
    assert found(api) == []
    prompt(home, 240_000)
    assert only(api, "never_compacted")["facts"]["window_tokens"] is None
    db.compact("s", time.time() - 4, 0, 0, "Earlier")
    prompt(home, 240_000, age_s=1)
    assert found(api) == []


def test_compactions_are_a_loop_only_in_quick_succession(db, api):
    def compact(age_s):
        db.add_message("s", time.time() - age_s - 1, "assistant", f"Reply {age_s}")
        db.compact("s", time.time() - age_s, 0, 0, f"Summary {age_s}")

    begin(db, age_s=DAY_S)
    for age_s in 2 * HOUR_S, 1800, 1200, 600:
        compact(age_s)
    assert found(api) == []
    compact(10)
    assert only(api, "compaction_loop")["facts"]["compactions"] == 4


@pytest.mark.slow
def test_a_chain_of_rotated_sessions_is_one_loop(db, api):
    begin(db, "s0", 900)
    for number in range(1, 5):
        when = time.time() - 900 + number * 100
        db.end_session(f"s{number - 1}", when, "compression")
        db.start_session(f"s{number}", when, "telegram", parent_session_id=f"s{number - 1}")
        db.add_message(f"s{number}", when, "user", f"Go on {number}")
        assert found(api) == [("compaction_loop", "warning", "s0")] * (number == 4)


@pytest.mark.slow
def test_the_same_call_five_times_is_a_loop_until_the_turn_ends(db, api):
    begin(db)
    for count in range(1, 6):
        assert found(api) == []
        call_tool(db, "s", result=f"same\n\n[Tool loop warning: count={count}]", command="ls")
    finding = only(api, "tool_loop")
    assert (finding["facts"]["tools"], finding["facts"]["repeats"]) == (["terminal"], 5)
    assert "Secret" not in finding["message"]
    db.add_message("s", time.time(), "assistant", "I give up.")
    assert found(api) == []


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda n: {"name": ["read_file", "patch"][n % 2]}, LOOP),
        (lambda n: {"command": f"try {n}", "result": json.dumps({"exit_code": 1})}, LOOP),
        (lambda n: {"command": f"cat {n}"}, []),
        (lambda n: {"command": "make status", "result": f"{n}% done"}, []),
        (lambda n: {"command": f"try {n}", "result": json.dumps({"exit_code": n % 4})}, []),
        (lambda _: {"name": "process", "action": "poll"}, []),
        (lambda _: {"name": "process_manage", "action": "wait"}, []),
        (lambda _: {"age_s": HOUR_S}, []),
    ],
    ids=["ping-pong", "all fail", "other files", "progress", "some fail", "poll", "wait", "over"],
)
def test_a_loop_is_told_from_work(db, api, call, expected):
    begin(db, age_s=2 * HOUR_S)
    for number in range(12):
        call_tool(db, "s", **call(number))
    assert found(api) == expected


@pytest.mark.slow
@pytest.mark.usefixtures("window")
def test_what_is_kept_between_writes_equals_a_fresh_reading(home, db, open_api):
    limits = {"tool_repeats": 2, "compactions": 2}
    rng, kept, seen = random.Random(0), open_api(home, findings=limits), set()
    execute = db.connection.execute

    def delete(name):
        execute("DELETE FROM messages WHERE session_id = ?", [name])
        execute("DELETE FROM sessions WHERE id = ?", [name])

    writes = [
        lambda name: [call_tool(db, name, age_s=0) for _ in range(2)],
        lambda name: prompt(home, rng.choice([100, 90_000]), name, 0),
        lambda name: db.compact(name, time.time(), 0, 0, str(rng.random())),
        lambda name: db.add_message(name, time.time(), "assistant", "Done."),
        lambda name: db.end_session(name, rng.choice([None, time.time()]), "cli_close"),
        delete,
    ]
    for step in range(40):
        name = rng.choice("abc")
        if not execute("SELECT 1 FROM sessions WHERE id = ?", [name]).fetchone():
            begin(db, name, 0)
        rng.choices(writes, weights=[3, 3, 3, 1, 1, 1])[0](name)
        with run_core(home, home.parent / f"fresh-{step}", findings=limits) as core:
            fresh = core.service(CheckRunner).check_now().findings
        assert kept.column("findings", "message") == [finding.message for finding in fresh]
        seen.update(finding.kind for finding in fresh)
    assert len(seen) > 1


def test_a_long_loop_is_counted_whole_or_says_at_least(db, api):
    begin(db)
    for more, said in (85, " 85 times"), (300, " at least 300 times"):
        with db.connection:
            db.connection.execute("BEGIN")
            for _ in range(more):
                call_tool(db, "s")
        assert said in only(api, "tool_loop")["message"]


def test_a_large_prompt_is_dated_from_the_first_call_that_was(home, db, open_api):
    begin(db, age_s=3010)
    for tokens, age_s in (150_000, 3000), (210_000, 1800), (220_000, 5):
        prompt(home, tokens, age_s=age_s)
    # The log's zone is found from the times of the messages.
    db.add_message("s", time.time() - 5, "assistant", "Done.")
    assert age_of(only(open_api(home), "never_compacted")) == 30


def test_a_sum_of_several_prompts_does_not_date_a_large_one(home, db, open_api):
    begin(db, age_s=3010)
    summed = call_line("s", time.time() - 3000, prompt=400_000).rstrip()
    append_log(home, f"{summed} in_summed=server_tools\n")
    prompt(home, 210_000, age_s=1800)
    db.add_message("s", time.time() - 1800, "assistant", "Done.")
    assert age_of(only(open_api(home), "never_compacted")) == 30
