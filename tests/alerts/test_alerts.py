"""Alerts, through Apprise to a receiver on loopback."""

import json
import time

import pytest
from apprise.plugins.custom_json import NotifyJSON

from hermes_watch.alerts.channels import open_channels
from hermes_watch.alerts.sender import Alerter
from hermes_watch.demo.files import write
from hermes_watch.findings.runner import CheckRunner
from tests.support.commands import run
from tests.support.findings import call_tool, failed_job, fill_user_memory, tick
from tests.support.homes import job, write_jobs, write_skill
from tests.support.receiver import SECRET
from tests.support.server import eventually

OPENED, CLEARED = "Warning on box: memory_full", "Cleared on box: memory_full"


class Watch:
    """One run of the server's alerting, on a clock that the test moves."""

    def __init__(self, core):
        self.runner, alerts = core.service(CheckRunner), core.settings.alerts
        self.alerter, self.now = Alerter(open_channels(alerts), alerts, core.store, "box"), 0

    def passes(self, seconds):
        report, end = self.runner.check_now(), self.now + seconds
        for self.now in range(self.now, end + 1):  # noqa: B020
            self.alerter.step(report, self.now)


@pytest.fixture
def start_watch(home, open_core, receiver):
    def start_watch(**alerts):
        alerts = {"urls": [receiver.url]} | alerts
        return Watch(open_core(home, alerts=alerts))

    return start_watch


@pytest.fixture
def watch(start_watch):
    return start_watch()


def configure(tmp_path, urls, rest=""):
    write(tmp_path / "watch.toml", f"[alerts]\nurls = {json.dumps(urls)}\n{rest}")
    return tmp_path / "watch.toml"


def test_a_server_with_no_page_open_tells_once_across_a_restart(
    home, state_dir, tmp_path, serve, receiver
):
    rest = "open_after_s = 0\nclear_after_s = 0\ndashboard_url = 'https://box.example/hermes/'"
    config = configure(tmp_path, [receiver.url], rest)
    server = serve("--config", config)
    fill_user_memory(home)
    [message] = eventually(lambda: receiver.messages)
    assert message["type"] == "warning"
    assert message["message"].splitlines() == [
        "USER.md is 94% full: 1,300 of 1,375 characters.",
        "Ask the agent to consolidate it, or raise the limit.",
        "hermes config set memory.user_char_limit 2062",
        "https://box.example/hermes/memory?profile=default",
    ]
    assert SECRET not in server.http.get("/api/status").text
    server.stop()
    serve("--config", config)
    tick(home)
    write_jobs(home, failed_job("a"))
    eventually(lambda: len(receiver.messages) > 1)
    fill_user_memory(home, 10)
    eventually(lambda: len(receiver.messages) > 2)
    assert [(title.split()[0], title.split()[-1]) for title in receiver.titles()] == [
        ("Warning", "memory_full"),
        ("Warning", "cron_failing"),
        ("Cleared", "memory_full"),
    ]
    assert SECRET.encode() not in (state_dir / "store.db").read_bytes()


@pytest.mark.slow
def test_a_blip_is_not_told_and_flapping_is_told_once(home, watch, receiver):
    for chars, seconds in (1300, 29), (10, 1), (1300, 29):
        fill_user_memory(home, chars)
        watch.passes(seconds)
    assert receiver.titles() == []
    for chars, seconds in [(1300, 60), (10, 299)] * 3:
        fill_user_memory(home, chars)
        watch.passes(seconds)
    assert receiver.titles() == [OPENED]
    watch.passes(1000)
    assert receiver.titles() == [OPENED, CLEARED]


def test_what_cleared_while_we_were_stopped_is_told(home, start_watch, receiver):
    fill_user_memory(home)
    start_watch().passes(30)
    fill_user_memory(home, 10)
    start_watch().passes(300)
    assert receiver.titles() == [OPENED, CLEARED]


@pytest.mark.parametrize(
    "edit", [{"findings": {"ignore": ["memory_full"]}}, {"alerts": {"min_severity": "critical"}}]
)
def test_what_the_config_turns_off_has_not_cleared(home, watch, open_core, receiver, edit):
    fill_user_memory(home)
    watch.passes(60)
    alerts = {"urls": [receiver.url]} | edit.get("alerts", {})
    Watch(open_core(home, **edit | {"alerts": alerts})).passes(400)
    assert receiver.titles() == [OPENED]


def test_a_finding_that_gets_worse_is_told_once_more(home, watch, receiver):
    for due_in_s in 600, -3600, 600, -3600:
        write_jobs(home, job("a", due_in_s))
        watch.passes(60)
    assert [title.split()[0] for title in receiver.titles()] == ["Warning", "Critical"]


def test_a_finding_whose_evidence_is_unreadable_has_not_cleared(home, start_watch, receiver):
    tick(home)
    write_jobs(home, failed_job("a"))
    start_watch().passes(30)
    write(home / "cron/jobs.json", '{"jobs": [')
    start_watch().passes(1000)
    assert receiver.titles() == [
        "Warning on box: cron_failing",
        "Critical on box: source_unreadable",
    ]


def test_a_failing_receiver_is_retried_ever_more_slowly_and_holds_up_no_other(
    home, start_watch, receivers, caplog
):
    broken, working = receivers
    broken.status = 500
    watch = start_watch(urls=[broken.url, working.url])
    fill_user_memory(home)
    watch.passes(30 + 5 + 10 + 20)
    assert (broken.attempts, working.titles()) == (4, [OPENED])
    [problem] = watch.alerter.problems()
    assert problem.source == "alerts.urls, number 1 (json)"
    broken.status = 200
    watch.passes(40)
    assert broken.titles() == working.titles() == [OPENED]
    assert watch.alerter.problems() == []
    assert "could not be sent" in caplog.text
    assert SECRET not in caplog.text


def test_notes_and_snoozed_findings_are_not_told(home, watch, receiver):
    write_skill(home, "colon", "name: colon\ndescription: Use when: ever")
    fill_user_memory(home)
    full, _ = watch.runner.check_now().findings
    watch.runner.snoozes.set(full, 1)
    watch.passes(60)
    assert receiver.titles() == []
    watch.runner.snoozes.set(full, None)
    watch.passes(0)
    watch.runner.snoozes.set(full, 1)
    watch.passes(1000)
    assert receiver.titles() == [OPENED]


def test_many_at_once_are_one_message(home, watch, receiver):
    tick(home)
    write_jobs(home, *(failed_job(f"job {number}") for number in range(25)))
    watch.passes(30)
    write_jobs(home)
    watch.passes(300)
    assert receiver.titles() == ["25 findings on box", "Cleared on box: 25 findings"]
    assert receiver.messages[0]["message"].endswith("And 5 more.")


def fail_jobs(home, count=25):
    tick(home)
    names = (f"the nightly job with the number {number} 潮汐" for number in range(count))
    write_jobs(home, *(failed_job(name, id=f"j{n}") for n, name in enumerate(names)))


@pytest.mark.parametrize(("limit", "title_limit"), [(1024, 250), (160, 0), (60, 10)])
def test_a_message_fits_the_limits_of_its_service(
    home, watch, receiver, monkeypatch, limit, title_limit
):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", limit)
    monkeypatch.setattr(NotifyJSON, "title_maxlen", title_limit)
    fail_jobs(home)
    watch.passes(30)
    [message] = receiver.messages
    assert limit / 2 < len(message["message"].encode()) <= limit
    assert len(message["title"]) <= title_limit
    listed = message["message"].count("nightly")
    assert message["message"].endswith(f"And {25 - listed} more." if limit > 60 else "...")


@pytest.mark.parametrize(("limit", "seconds"), [(1024, 30), (160, 30 + 5 + 10 + 20)])
def test_a_limit_that_apprise_does_not_know_is_found_by_trying(
    home, watch, receiver, limit, seconds
):
    receiver.most_chars = limit
    fail_jobs(home)
    watch.passes(seconds)
    assert receiver.titles() == ["25 findings on box"]


def test_a_critical_finding_goes_first_and_alone_and_waits_for_no_retry(home, watch, receiver):
    receiver.status = 500
    fail_jobs(home)
    watch.passes(30 + 5 + 10 + 20 + 40)
    receiver.status = 200
    write(home / "config.yaml", "model: [ torn")
    watch.passes(30)
    assert receiver.titles() == ["Critical on box: source_unreadable", "25 findings on box"]


@pytest.mark.slow
def test_with_several_profiles_each_is_named(home, open_api, receiver):
    for profile in home, home / "profiles/work":
        fill_user_memory(profile)
    open_api(home, alerts={"urls": [receiver.url], "open_after_s": 0})
    eventually(lambda: len(receiver.messages) == 2)
    starts = {message["message"].partition(":")[0] for message in receiver.messages}
    assert starts == {"In profile default", "In profile work"}


def test_no_transcript_title_or_error_text_is_sent(home, db, watch, receiver):
    db.start_session("s", time.time() - 60, "cli", title="PRIVATE title")
    db.add_message("s", time.time() - 60, "user", "PRIVATE question")
    for _ in range(5):
        call_tool(db, "s", result="Error: PRIVATE result", command="PRIVATE command")
    tick(home)
    write_jobs(home, failed_job("a", "PRIVATE error", prompt="PRIVATE prompt"))
    write(home / "config.yaml", "PRIVATE: [ torn")
    watch.passes(30)
    assert len(receiver.messages) == 3
    assert "PRIVATE" not in str(receiver.messages)


def test_the_urls_can_be_tried_from_the_shell(tmp_path, receivers):
    receivers[1].status = 500
    heartbeat = f"heartbeat_url = '{receivers[0].heartbeat_url}'"
    config = configure(tmp_path, [each.url for each in receivers], heartbeat)
    result = run("check", "--test-alerts", "--config", config)
    assert (result.exit_code, len(receivers[0].messages)) == (1, 1)
    assert [line.rpartition(": ")[2] for line in result.stdout.splitlines()] == [
        "sent",
        "could not be sent",
        "sent",
    ]


def test_a_url_that_apprise_does_not_know_stops_the_start_without_being_quoted(tmp_path):
    result = run("--port", 0, "--config", configure(tmp_path, [f"pigeon://{SECRET}"]))
    assert result.exit_code == 2
    assert "alerts.urls: number 1 " in result.stderr
    assert SECRET not in result.output
