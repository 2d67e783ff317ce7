"""Conversations, the provider and spend."""

import json
import random
import time
from datetime import UTC, datetime

import pytest

from hermes_watch.app import create_hub, create_inspector
from hermes_watch.demo.files import write_json
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.settings import Settings
from tests.support.costs import call_line, make_call
from tests.support.findings import call_tool, found, only
from tests.support.homes import append_log, log_line

HOUR_S, DAY_S = 3600, 86_400
LOOP = [("tool_loop", "warning", "s")]


def begin(db, session_id="s", age_s=60, source="telegram"):
    db.start_session(session_id, time.time() - age_s, source, model="large", title="Secret plans")
    db.add_message(session_id, time.time() - age_s, "user", "Go")


def prompt(home, tokens, session_id="s", age_s=5):
    append_log(home, call_line(session_id, time.time() - age_s, prompt=tokens))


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


def test_a_chain_of_rotated_sessions_is_one_loop(db, api):
    begin(db, "s0", 900)
    for number in range(1, 5):
        when = time.time() - 900 + number * 100
        db.end_session(f"s{number - 1}", when, "compression")
        db.start_session(f"s{number}", when, "telegram", parent_session_id=f"s{number - 1}")
        db.add_message(f"s{number}", when, "user", f"Go on {number}")
        assert found(api) == [("compaction_loop", "warning", "s0")] * (number == 4)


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
        (lambda _: {"age_s": HOUR_S}, []),
    ],
    ids=["ping-pong", "all fail", "other files", "progress", "some fail", "polling", "long over"],
)
def test_a_loop_is_told_from_work(db, api, call, expected):
    begin(db, age_s=2 * HOUR_S)
    for number in range(12):
        call_tool(db, "s", **call(number))
    assert found(api) == expected


@pytest.mark.usefixtures("window")
@pytest.mark.parametrize("seed", range(3))
def test_what_is_kept_between_writes_equals_a_fresh_reading(home, db, open_api, seed):
    limits = {"tool_repeats": 2, "compactions": 2}
    rng, kept, seen = random.Random(seed), open_api(home, findings=limits), set()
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
    for _ in range(40):
        name = rng.choice("abc")
        if not execute("SELECT 1 FROM sessions WHERE id = ?", [name]).fetchone():
            begin(db, name, 0)
        rng.choices(writes, weights=[3, 3, 3, 1, 1, 1])[0](name)
        settings = Settings(home=home, state_dir=home.parent / "fresh", findings=limits)
        fresh = create_inspector(create_hub(settings), settings).inspect().findings
        assert kept.column("findings", "message") == [finding.message for finding in fresh]
        seen.update(finding.kind for finding in fresh)
    assert len(seen) > 1


def fail(home, times, summary="HTTP 500: Internal server error", age_s=60):
    message = (
        "API call failed (attempt 1/3) error_type=InternalServerError thread=Thread-4 (run_agent):1"
        f" provider=custom base_url=http://127.0.0.1:1/v1 model=large summary={summary}"
    )
    when = f"{datetime.fromtimestamp(time.time() - age_s, UTC):%Y-%m-%d %H:%M:%S}"
    append_log(home, *[log_line("s", message, when, "WARNING")] * times)


def test_a_provider_is_down_after_five_failures_and_flaky_after_ten(home, api):
    fail(home, 20, age_s=HOUR_S)
    fail(home, 20, "HTTP 400: maximum context length exceeded")
    fail(home, 4)
    assert found(api) == []
    fail(home, 1)
    assert found(api) == [("provider_errors", "critical", "custom")]
    prompt(home, 100, age_s=50)
    assert found(api) == []
    fail(home, 5, age_s=40)
    prompt(home, 100)
    assert found(api) == [("provider_errors", "warning", "custom")]


def test_a_refused_key_counts_at_once(home, api):
    fail(home, 1, "HTTP 401: Incorrect key sk-abcdefghijklmnop")
    finding = only(api, "provider_errors")
    assert (finding["facts"]["refused"], finding["command"]) == (True, "hermes auth list")
    assert "abcdefgh" not in str(finding)


def spend(home, db, name, age_s, usd):
    db.start_session(name, time.time() - age_s - 1, "cli")
    make_call(home, db, name, time.time() - age_s, usd, logged=False)


def test_a_spike_is_three_times_a_busy_hour(home, db, api):
    for days in range(1, 6):
        spend(home, db, f"day {days}", days * DAY_S + 2 * HOUR_S, 1)
    spend(home, db, "busy", 120, 2.9)
    assert found(api) == []
    spend(home, db, "runaway", 60, 0.2)
    assert only(api, "spend_spike")["facts"] == {"hours": 1, "spent_usd": 3.1, "usual_usd": 1}


def test_a_slow_runaway_is_a_spike_of_the_day(home, db, api):
    for days in range(2, 7):
        spend(home, db, f"day {days}", days * DAY_S, 1)
    for hours in range(12):
        spend(home, db, f"hour {hours}", hours * HOUR_S + 1800, 1)
    assert only(api, "spend_spike")["facts"]["hours"] == 24


@pytest.mark.parametrize(
    ("usual_usd", "usd"), [(None, 50), (0.01, 1.9)], ids=["no history", "small change"]
)
def test_a_first_day_or_small_change_is_no_spike(home, db, api, usual_usd, usd):
    for days in range(1, 6) if usual_usd else ():
        spend(home, db, f"day {days}", days * DAY_S, usual_usd)
    spend(home, db, "now", 60, usd)
    assert found(api) == []


@pytest.mark.parametrize(("usd", "severities"), [(7.9, []), (8, ["warning"]), (11, ["critical"])])
def test_a_budget_warns_as_it_nears_and_is_critical_once_passed(
    home, db, open_api, usd, severities
):
    spend(home, db, "s", 0, usd)
    api = open_api(home, budgets={"daily_usd": 10})
    # Whether it is on course to be exceeded depends on the time of day.
    grave = [finding for finding in found(api) if finding[1] != "info"]
    assert grave == [("over_budget", severity, "daily") for severity in severities]


def test_much_unpriced_usage_is_a_note_until_it_is_priced(home, db, api, open_api):
    def use(tokens):
        db.add_usage("s", time.time() - 30, "home-made", Counters(1, tokens))

    begin(db)
    use(999_000)
    assert found(api) == []
    use(1000)
    assert found(api) == [("unpriced_usage", "info", "home-made")]
    assert found(open_api(home, budgets={"monthly_usd": 10}))[0][1] == "warning"
    assert found(open_api(home, prices={"home-made": {"input": 0, "output": 0}})) == []
