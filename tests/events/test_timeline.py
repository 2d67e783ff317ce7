"""Each run of hermes-watch is a core whose jobs the test runs, so that nothing waits."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write, write_memory
from hermes_watch.features.events import (
    NOTE_GATEWAY,
    NOTE_REMOVALS,
    NOTE_SETTINGS,
    NewEvent,
    account_of,
    config_changes,
    events_between,
    record_event,
    store,
)
from hermes_watch.features.history import snapshots
from hermes_watch.features.system import gateway
from hermes_watch.findings import timeline
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.processes.records import recorded_start_time
from tests.support.findings import HOUR_S, ago, failed_job, fill_user_memory, tick
from tests.support.gateway import ALIVE, ELSEWHERE, GONE, beat, write_state
from tests.support.homes import write_jobs, write_skill
from tests.support.server import eventually


class Watch:
    def __init__(self, core):
        self.core, self._told = core, {event.id for event in self._events(core)}
        core.service(timeline.FindingRecorder)

    @staticmethod
    def _events(core):
        return [e for e in events_between(core, None, None, None).items if "-" not in e.id]

    def news(self):
        self.core.cache.expire(gateway.GATEWAY, self.core.home.default_profile)
        self.core.service(CheckRunner).check_now()
        for job in NOTE_GATEWAY, NOTE_SETTINGS, NOTE_REMOVALS, timeline.NOTE_FINDINGS:
            job.run(self.core)
        news = [event for event in self._events(self.core) if event.id not in self._told]
        self._told |= {event.id for event in news}
        return news[::-1]

    def kinds(self):
        return [event.kind for event in self.news()]

    def messages(self, prefix):
        return [event.message for event in self.news() if event.kind.startswith(prefix)]


@pytest.fixture
def start(home, open_core, monkeypatch):
    monkeypatch.setattr(config_changes, "_SETTLES_IN_S", 0)
    monkeypatch.setattr(timeline, "SETTLES_IN_S", 0)
    monkeypatch.setattr(timeline, "BRIEF_S", 0)
    return lambda **settings: Watch(open_core(home, **settings))


def were_off_for(state_dir, seconds):
    with closing(sqlite3.connect(state_dir / "store.db")) as connection, connection:
        connection.execute("UPDATE baselines SET checked_at = checked_at - ?", [seconds])


def age_s(moment):
    return pytest.approx(time.time() - moment.timestamp(), abs=60)


def remove_sessions(db, *ids):
    db.connection.executemany("DELETE FROM sessions WHERE id = ?", [(each,) for each in ids])


@pytest.mark.slow
def test_a_first_start_tells_only_what_has_a_date_and_a_restart_tells_nothing(home, db, start):
    db.start_session("s", time.time(), "cli")
    write(home / "config.yaml", "model: {default: large}")
    write(home / ".env", "A=b")
    write(home / "profiles/work/cron/jobs.json", "{")
    tick(home)
    write_jobs(home, failed_job("a", last_run_at=ago(1200)))
    [event] = start().news()
    assert (event.kind, event.subject, age_s(event.at)) == ("finding_opened", "a", 1200)
    assert start().news() == []


@pytest.mark.slow
def test_two_instances_tell_each_change_once(home, db, start):
    for name in "abc":
        db.start_session(name, time.time(), "cli")
    write(home / "config.yaml", "password: one")
    first, second = start(), start()
    assert first.news() == second.news() == []
    write(home / "config.yaml", "password: other")
    fill_user_memory(home)
    remove_sessions(db, "a")
    write_state(home, ALIVE)
    expected = ["config_changed", "finding_opened", "gateway_started", "sessions_removed"]
    assert sorted(first.kinds()) == sorted(second.kinds()) == expected
    fill_user_memory(home, 10)
    assert second.kinds() == first.kinds() == ["finding_cleared"]


@pytest.mark.slow
def test_a_finding_clears_only_once_its_evidence_can_be_read(home, start):
    tick(home)
    write_jobs(home, failed_job("a"))
    start().news()
    write(home / "cron/jobs.json", '{"jobs": [')
    watch = start()
    assert [(e.kind, e.subject) for e in watch.news()] == [("finding_opened", "cron/jobs.json")]
    write_jobs(home)
    assert watch.kinds() == ["finding_cleared"] * 2
    write_jobs(home, failed_job("a", last_run_at=ago(1200)))
    [again] = watch.news()
    assert age_s(again.at) == 0
    assert start(findings={"ignore": ["cron_failing"]}).news() == []


def test_a_finding_is_given_time_to_come_back_after_a_restart(home, start, monkeypatch):
    fill_user_memory(home)
    start().news()
    fill_user_memory(home, 10)
    monkeypatch.setattr(timeline, "SETTLES_IN_S", HOUR_S)
    watch = start()
    assert watch.news() == []
    monkeypatch.setattr(timeline, "SETTLES_IN_S", 0)
    assert watch.kinds() == ["finding_cleared"]


def test_what_happened_while_we_were_off_is_dated_by_its_evidence(home, state_dir, db, start):
    now = time.time()
    db.start_session("old", now - 9 * HOUR_S, "cli")
    write(home / "config.yaml", "agent: {max_turns: 60}")
    os.utime(home / "config.yaml", (now - 9 * HOUR_S,) * 2)
    fill_user_memory(home)
    start().news()
    were_off_for(state_dir, 8 * HOUR_S)
    write(home / "config.yaml", "agent: {max_turns: 90}")
    os.utime(home / "config.yaml", (now - 6 * HOUR_S,) * 2)
    write(home / "gateway-starts.log", f"{now - 5 * HOUR_S}\ntorn\n{now - 4 * HOUR_S}\n")
    write_state(home, GONE, age_s=4 * HOUR_S - 5)
    beat(home, 3 * HOUR_S)
    remove_sessions(db, "old")
    db.start_session("new", now, "cli")
    db.connection.execute("CREATE TABLE IF NOT EXISTS state_meta (key TEXT, value TEXT)")
    db.connection.execute("INSERT INTO state_meta VALUES ('last_auto_prune', ?)", [now - HOUR_S])
    fill_user_memory(home, 10)
    *dated, cleared = (e for e in start().news() if e.kind != "finding_opened")
    assert [(e.message, round(age_s(e.at).expected / HOUR_S), e.not_before) for e in dated] == [
        ("The setting agent.max_turns changed from 60 to 90.", 6, None),
        ("The gateway started.", 5, None),
        ("The gateway restarted.", 4, None),
        ("The gateway went down.", 3, None),
        ("1 session was removed.", 1, None),
    ]
    assert (cleared.kind, age_s(cleared.not_before)) == ("finding_cleared", 8 * HOUR_S)


def test_a_gateway_that_is_killed_went_down_and_one_that_is_told_to_stop_stopped(home, start):
    watch = start()
    watch.news()
    with subprocess.Popen(["sleep", "600"]) as process:
        try:
            began = recorded_start_time(psutil.Process(process.pid))
            write_state(home, {"pid": process.pid, "start_time": began}, age_s=0)
            assert watch.messages("gateway") == ["The gateway started."]
        finally:
            process.kill()
    assert watch.messages("gateway") == ["The gateway went down."]
    write(home / "gateway-starts.log", f"{time.time()}\n")
    assert watch.messages("gateway") == ["The gateway started."]
    write_state(home, ALIVE, age_s=0)
    assert watch.messages("gateway") == []
    write_state(home, GONE, "stopped", age_s=0)
    assert watch.messages("gateway") == ["The gateway stopped."]


def log_start(home):
    with (home / "gateway-starts.log").open("a") as file:
        print(time.time(), file=file)


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_replaced_gateway_ends_up_started_though_it_was_seen_down(home, start, is_killed):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        old = {"pid": process.pid, "start_time": recorded_start_time(psutil.Process(process.pid))}
        log_start(home)
        write_state(home, old, age_s=0)
        (watch := start()).news()
        log_start(home)
        watch.news()
        write_state(home, old, "running" if is_killed else "stopped", age_s=0)
    assert watch.messages("gateway") == [f"The gateway {'went down' if is_killed else 'stopped'}."]
    write_state(home, ALIVE, age_s=0)
    assert watch.messages("gateway") == ["The gateway started."]


@pytest.mark.slow
def test_a_first_start_is_told_once_though_it_is_logged_before_its_state(home, start):
    (watch := start()).news()
    log_start(home)
    assert watch.messages("gateway") == ["The gateway started."]
    write_state(home, ALIVE, age_s=0)
    assert watch.messages("gateway") == []


@pytest.mark.slow
def test_a_start_that_fails_is_told_though_the_gateway_was_never_seen_up(home, start):
    write_state(home, ELSEWHERE, "stopped")
    (watch := start()).news()
    log_start(home)
    assert watch.messages("gateway") == ["The gateway started."]
    write_state(home, ELSEWHERE, "startup_failed", age_s=0)
    assert watch.messages("gateway") == ["The gateway went down."]


@pytest.mark.slow
def test_an_update_of_a_skill_is_one_change_whenever_we_look(home, start, monkeypatch):
    monkeypatch.setattr(timeline, "BRIEF_S", HOUR_S)
    monkeypatch.setattr(snapshots, "BACK_WITHIN_S", HOUR_S)
    write_skill(home, "tea/brew", body="Old.")
    (watch := start()).news()
    backup = (home / "skills/tea/brew").rename(home / "skills/tea/brew.bak")
    watch.news()
    write_skill(home, "tea/brew", body="New.")
    assert "finding_opened" in watch.kinds()
    shutil.rmtree(backup)
    watch.news()
    told = events_between(watch.core, None, None, None).items
    assert [event.message for event in told] == ["The skill brew was changed."]


@pytest.mark.slow
def test_files_that_are_on_their_way_tell_of_no_change(home, start, monkeypatch):
    work, text = home / "profiles/work", "agent: {max_turns: 60}"
    write(work / "config.yaml", text)
    with closing(StateWriter(work / "state.db")) as db:
        db.start_session("a", time.time(), "cli")
    (watch := start()).news()
    monkeypatch.setattr(config_changes, "_SETTLES_IN_S", HOUR_S)
    for name in "config.yaml", "state.db":
        (work / name).unlink()
    assert watch.messages("config") == watch.messages("sessions") == []
    monkeypatch.setattr(config_changes, "_SETTLES_IN_S", 0)
    write(work / "config.yaml", text)
    watch.news()
    assert events_between(watch.core, None, None, None).items == []


def test_an_upgrade_is_told_once(home, start, monkeypatch):
    write_state(home, ALIVE)
    told = []
    for version in "0.16.0", "0.19.0", None, "0.19.0":
        monkeypatch.setattr(gateway, "running_version", lambda _, version=version: version)
        told += start().messages("hermes")
    assert told == ["Hermes went from 0.16.0 to 0.19.0."]


@pytest.mark.slow
def test_settings_are_named_and_nothing_stored_depends_on_a_secret(home, state_dir, start):
    def configure(secret, pin, model):
        write(
            home / "config.yaml",
            f"model: {{default: {model}, api_key: {secret}}}\nodd: {{word: {secret}, n: {pin}}}\n"
            f"mcp_servers: {{a: {{args: [{secret}], env: {{MODE: {secret}, MAX: {pin}}}}}}}\n",
        )

    def saved_values():
        with closing(sqlite3.connect(state_dir / "store.db")) as connection:
            sql = "SELECT json_extract(CAST(value AS TEXT), '$.values') FROM baselines"
            return connection.execute(f"{sql} WHERE name = 'config'").fetchall()

    configure("hunter2", 48151623, "large")
    watch = start()
    watch.news()
    before = saved_values()
    configure("swordfish", 42424242, "large")
    [event] = watch.news()
    assert (len(event.facts["keys"]), event.facts["values"]) == (6, {})
    assert saved_values() == before
    configure("swordfish", 42424242, "small")
    assert watch.messages("config") == ["The setting model.default changed from large to small."]
    whole = (home / "config.yaml").read_text()
    for text in "model: [torn", f"# A comment.\n{whole}":
        write(home / "config.yaml", text)
        assert watch.messages("config") == []
    write(home / ".env", "KEY=hunter2")
    assert watch.messages("config") == ["The file .env was written."]
    stored = (state_dir / "store.db").read_bytes()
    assert not [s for s in (b"hunter2", b"swordfish", b"48151623", b"42424242") if s in stored]


def test_a_database_that_is_away_has_lost_no_sessions(home, db, start):
    db.start_session("a", time.time(), "cli")
    db.close()
    watch = start()
    watch.news()
    (home / "state.db").rename(home / "aside")
    assert watch.messages("sessions") == []
    (home / "aside").rename(home / "state.db")
    assert watch.messages("sessions") == []


def test_the_account_has_a_line_for_each_subject(home, db, start):
    for name in "abc":
        db.start_session(name, time.time(), "cli")
    watch = start()
    watch.news()
    for name, key in ("a", "one"), ("b", "two"):
        remove_sessions(db, name)
        write(home / "config.yaml", f"{key}: true")
        for chars in 1300, 10:
            fill_user_memory(home, chars)
            watch.news()
    lines = account_of(watch.core, None, 0, None).lines
    assert [(line.message, line.count, bool(line.cleared_at)) for line in lines[:3]] == [
        ("USER.md is 94% full: 1,300 of 1,375 characters.", 2, True),
        ("The settings one, two changed.", 1, False),
        ("2 sessions were removed.", 1, False),
    ]


def test_an_outage_is_one_line_that_ends_with_the_next_start(home, start):
    write(home / "gateway-starts.log", f"{time.time() - HOUR_S}\n")
    write_state(home, GONE, age_s=600)
    watch = start()
    assert {"gateway_crashed", "finding_opened"} <= set(watch.kinds())
    write(home / "gateway-starts.log", f"{time.time()}\n")
    write_state(home, ALIVE, age_s=0)
    watch.news()
    crash, *others = account_of(watch.core, None, 0, None).lines
    assert [(line.kind, line.message) for line in others] == [
        ("gateway_started", "The gateway started.")
    ]
    assert (crash.kind, crash.cleared_at) == ("gateway_crashed", others[0].at)


def test_only_the_newest_of_a_kind_are_kept(home, open_core, monkeypatch):
    monkeypatch.setattr(store, "MOST_OF_A_KIND", 2)
    core = open_core(home)
    for at, kind in enumerate(["hermes_upgraded", *["action"] * 3], 1):
        record_event(core, NewEvent(kind, None, at, "It happened.", "/"))
    assert [e.at.timestamp() for e in events_between(core, None, None, None).items] == [4, 3, 1]


@pytest.mark.slow
def test_a_server_keeps_the_timeline_and_pages_it_with_the_history(home, state_dir, open_api):
    write_memory(home, "USER.md", ["Likes tea."])
    api = open_api(home)
    api.get("events")
    write_state(home, ALIVE)
    write_memory(home, "USER.md", ["Likes tea.", "Dislikes rain."])
    write_skill(home, "brew")
    kinds = {"gateway_started", "memory_changed", "skill_changed"}
    eventually(lambda: set(api.column("events", "kind")) == kinds)
    whole = api.items("events")
    assert [item for page in api.pages("events", limit=1) for item in page["items"]] == whole
    assert api.column("events", "message", kind="skill_changed") == ["The skill brew was added."]
    assert api.get("events", until="2020-01-01")["total"] == 0
    assert api.get("events/account")["events"] == len(whole)
    assert api.http.get("/api/events?kind=weather").status_code == 422
    with closing(sqlite3.connect(state_dir / "store.db")) as connection:
        assert connection.execute("SELECT kind FROM events").fetchall() == [("gateway_started",)]
