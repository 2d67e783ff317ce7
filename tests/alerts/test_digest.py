"""The digest, printed by the command and sent through Apprise on a clock that the test moves."""

import json
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from hermes_watch.alerts.channels import open_channels
from hermes_watch.alerts.digest import digest_of
from hermes_watch.alerts.digest_sender import DigestSender, last_two_due
from hermes_watch.core.collector import is_partial
from hermes_watch.core.model import Problem
from hermes_watch.demo.files import write, write_memory
from hermes_watch.features.history.snapshots import TAKE_SNAPSHOTS
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.findings.timeline import NOTE_FINDINGS
from hermes_watch.settings import Alerts
from tests.support.commands import run
from tests.support.costs import make_call
from tests.support.findings import DAY_S, HOUR_S, fill_user_memory, tick
from tests.support.homes import write_jobs
from tests.support.server import eventually


@pytest.fixture
def night(home, db, open_core, monkeypatch):
    """A watched night in which memory filled and was mended, and a job failed once."""
    now = time.time()
    for name, age_s, usd in ("before", 30 * HOUR_S, 2), ("last", HOUR_S, 3):
        db.start_session(name, now - age_s - 1, "cli", title="PRIVATE")
        make_call(home, db, name, now - age_s, usd=usd)
    tick(home)
    write_jobs(home)
    for hours, ending in (3, " (FAILED)\n\n## Error\n\nPRIVATE"), (2, "\n\n## Response\n\nPRIVATE"):
        name = f"{datetime.fromtimestamp(now - hours * HOUR_S, UTC):%Y-%m-%d_%H-%M-%S}.md"
        write(home / "cron/output/backup" / name, f"# Cron Job: backup{ending}")
    monkeypatch.setattr("hermes_watch.findings.timeline.BRIEF_S", 0)
    core = open_core(home)
    for chars in 10, 1300, 10:
        fill_user_memory(home, chars)
        core.service(CheckRunner).check_now()
        NOTE_FINDINGS.run(core)
    TAKE_SNAPSHOTS.run(core)
    write_memory(home, "MEMORY.md", ["Tea is PRIVATE\x1b[2J."])
    TAKE_SNAPSHOTS.run(core)
    write(home / "gateway-starts.log", f"{now - 5 * HOUR_S}\n")
    return core


def printed(home, state_dir, *flags):
    result = run("report", "digest", "--home", home, "--state-dir", state_dir, *flags)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.slow
def test_the_command_tells_the_night(home, state_dir, night):
    text = printed(home, state_dir)
    assert [line for line in text.splitlines()[1:-1] if line[0] != " "] == [
        "Now: all clear.",
        "Trouble: 1 began, 1 mended.",
        "Changes: 1.",
        "Spend: $3.00, against $2.00 in the period before (+50%).",
        "Jobs: 1 ok, 1 failed.",
        "Learned: 1 change to memory and skills.",
    ]
    for words in "94% full", "(mended ", "gateway started", "backup: 1 ok", '"Tea is PRIVATE [2J."':
        assert words in text
    assert text.splitlines()[-1].startswith("Before ")
    week = json.loads(printed(home, state_dir, "--period", "week", "--json"))
    assert (week["spend"]["cost_usd"], week["spend_before"]["cost_usd"]) == (5, 0)


def test_what_is_unknown_is_not_all_clear_or_zero(home, state_dir, open_core):
    fill_user_memory(home)
    runner = open_core(home).service(CheckRunner)
    runner.snoozes.set(runner.check_now().findings[0], 1)
    write(home / "state.db", "not a database" * 100)
    write(config := state_dir / "watch.toml", "findings.ignore = ['tool_loop']")
    text = printed(home, state_dir, "--config", config)
    assert "Now: 1 critical, 1 snoozed, not everything was checked." in text
    assert "Spend: unknown." in text
    assert "No server was watching" in text


@pytest.fixture
def sender(home, open_core, receiver):
    def sender(now):
        at = datetime.fromtimestamp(now, UTC).strftime("%H:%M")
        core = open_core(home, alerts={"urls": [receiver.url], "digest_at": at})
        return DigestSender(core, open_channels(core.settings.alerts), "box")

    return sender


@pytest.mark.slow
def test_it_is_sent_once_by_two_instances_and_quotes_nothing(night, sender, receiver):
    now = time.time()
    first, second = sender(now), sender(now)
    for each in first, second, first, sender(now):
        each.step(now)
    assert receiver.titles() == ["Digest from box"]
    assert "Spend: $3.00" in receiver.messages[0]["message"]
    assert "MEMORY.md, 1 added" in receiver.messages[0]["message"]
    assert "PRIVATE" not in str(receiver.messages)
    for each in second, first:
        each.step(now + DAY_S - 61)
        each.step(now + DAY_S)
    assert len(receiver.messages) == 2


def test_a_new_channel_waits_for_the_hour_and_a_missed_hour_is_made_up_once(sender, receiver):
    now = time.time()
    sender(now).step(now + 2 * HOUR_S)
    assert receiver.messages == []
    late = sender(now)
    for _ in range(2):
        late.step(now + 3 * DAY_S + 5 * HOUR_S)
    assert len(receiver.messages) == 1


@pytest.mark.slow
def test_a_refused_digest_is_retried_after_a_restart_and_shortened(night, sender, receiver):
    now, receiver.status = time.time(), 500
    sender(now).step(now)
    receiver.status, receiver.most_chars = 200, 250
    again = sender(now)
    for seconds in 0, 5, 15, 100:
        again.step(now + 2 * HOUR_S + seconds)
    [message] = receiver.messages
    assert "Jobs: 1 ok, 1 failed." in message["message"]


@pytest.mark.slow
def test_a_server_sends_it(home, open_api, receiver):
    open_api(home, alerts={"urls": [receiver.url], "digest_at": f"{datetime.now(UTC):%H:%M}"})
    assert eventually(receiver.titles)[0].startswith("Digest from ")


@pytest.mark.parametrize(
    ("settings", "now", "expected"),
    [
        ({"digest_at": 8}, "03-29T09:00", ("03-28T08:00+00", "03-29T08:00+01")),
        ({"digest_at": "8:30"}, "03-29T08:29", ("03-27T08:30+00", "03-28T08:30+00")),
        ({"digest_at": "01:30"}, "10-25T02:00", ("10-24T01:30+01", "10-25T01:30+01")),
        ({"digest_at": 0, "digest_on": "Monday"}, "03-29T23:59", ("03-16T00+00", "03-23T00+00")),
    ],
)
def test_the_hour_is_that_of_the_zone_when_the_clocks_change(settings, now, expected):
    zone = ZoneInfo("Europe/London")
    moment = datetime.fromisoformat(f"2026-{now}").replace(tzinfo=zone).timestamp()
    due = tuple(datetime.fromisoformat(f"2026-{each}").timestamp() for each in expected)
    assert last_two_due(Alerts(**settings), zone, moment) == due


@pytest.mark.parametrize(
    "line", ["digest_at = 24", "digest_at = '8pm'", "digest_on = 'monday'", "heartbeat_url = 'KEY'"]
)
def test_a_bad_setting_is_named(tmp_path, line):
    write(tmp_path / "watch.toml", f"[alerts]\n{line}")
    result = run("report", "digest", "--config", tmp_path / "watch.toml")
    assert (result.exit_code, f"alerts.{line.split()[0]}" in result.stderr) == (2, True)
    assert "KEY" not in result.output


def test_another_problem_of_a_source_does_not_hide_that_it_is_partly_read(home, open_core):
    core = open_core(home)
    core.service(CheckRunner).alert_problems = [
        Problem(source="state.db", message=kind, kind=kind) for kind in ("partial", "busy")
    ]
    assert is_partial(digest_of(core, None, time.time() - DAY_S, time.time()).problems)
