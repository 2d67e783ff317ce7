"""The route, snoozes, and how changes reach a client."""

import json
import time

import pytest
from websockets.sync.client import connect

from hermes_watch.features.memory import checks as files
from hermes_watch.findings.kinds import CHECKS, KINDS
from tests.support.costs import make_call
from tests.support.findings import call_tool, failed_job, fill_user_memory, found, only, tick
from tests.support.homes import CHECKOUT, fingerprint, job, write_jobs, write_skill
from tests.support.server import PATIENCE_S, eventually


def snooze(api, finding, **query):
    return api.http.put(f"/api/findings/{finding['id']}/snooze", params=query)


def test_a_recorded_home_reports_what_is_wrong_and_nothing_else(recorded):
    before = fingerprint(recorded.home)
    assert found(recorded.api) == [
        ("scheduler_down", "critical", "scheduler"),
        ("cron_failing", "warning", "backup"),
        ("cron_failing", "warning", "price-sync"),
        ("memory_full", "warning", "USER.md"),
    ]
    after = fingerprint(recorded.home)
    assert {path for path in after if after[path] != before.get(path)} <= {
        path for path in after if path.name.endswith("-shm")
    }


def test_a_home_that_only_uses_the_cli_is_all_clear(home, db, api):
    fill_user_memory(home, 300)
    write_skill(home, "tides")
    db.start_session("s", time.time() - 60, "cli")
    call_tool(db, "s")
    make_call(home, db, "s", time.time() - 1)
    page = api.get("findings")
    assert (page["items"], page["problems"]) == ([], [])


@pytest.mark.parametrize("case", sorted((CHECKOUT / "tests/cases").iterdir()), ids=lambda c: c.name)
def test_no_check_or_metric_trips_over_an_odd_home(open_api, case):
    api = open_api(case)
    assert "stopped" not in api.problems("findings").values()
    assert api.http.get("/metrics").is_success


def test_every_kind_belongs_to_one_check():
    kinds = [kind.name for check in CHECKS for kind in check.kinds]
    own = "source_unreadable", "config_invalid", "config_needs_restart"
    assert sorted([*kinds, *own]) == sorted(KINDS)


@pytest.mark.slow
def test_every_finding_is_listed_in_rank_and_can_be_filtered(home, api):
    fill_user_memory(home / "profiles/work")
    tick(home, 900)
    write_jobs(home, failed_job("b"), failed_job("a"))
    first = api.get("findings", limit=3)
    rest = api.items("findings", limit=3, cursor=first["next"])
    assert [f["subject"] for f in first["items"] + rest] == ["scheduler", "a", "b", "USER.md"]
    assert (first["total"], first["open"]) == (4, {"critical": 1, "warning": 3, "info": 0})
    assert api.column("findings", "subject", kind="cron_failing") == ["a", "b"]
    assert api.column("findings", "subject", severity="critical") == ["scheduler"]
    assert api.column("findings", "subject", profile="work") == ["USER.md"]
    assert api.http.get("/api/findings?profile=nobody").status_code == 404


def test_thresholds_and_ignored_kinds_come_from_the_config(home, open_api):
    fill_user_memory(home, 700)
    assert only(open_api(home, findings={"memory_percent": 50}), "memory_full")
    assert found(open_api(home, findings={"memory_percent": 50, "ignore": ["memory_full"]})) == []


def test_a_snooze_outlasts_a_restart_and_ends_with_its_time(home, api, open_api, monkeypatch):
    fill_user_memory(home)
    before = fingerprint(home)
    assert snooze(api, only(api, "memory_full"), hours=2).json()["snoozed_until"]
    restarted = open_api(home)
    assert restarted.get("findings")["open"]["warning"] == 0
    assert (len(found(restarted, snoozed=True)), found(restarted, snoozed=False)) == (1, [])
    assert fingerprint(home) == before
    later = time.time() + 7201
    monkeypatch.setattr(time, "time", lambda: later)
    assert only(restarted, "memory_full")["snoozed_until"] is None


@pytest.mark.slow
def test_a_snooze_ends_when_it_is_cancelled_or_the_finding_gets_worse(home, api):
    write_jobs(home, job("a"))
    finding = only(api, "scheduler_down")
    snooze(api, finding)
    assert api.http.delete(f"/api/findings/{finding['id']}/snooze").json()["snoozed_until"] is None
    snooze(api, finding)
    assert found(api, snoozed=True) == [("scheduler_down", "warning", "scheduler")]
    write_jobs(home, job("a", -3600))
    assert found(api, snoozed=False) == [("scheduler_down", "critical", "scheduler")]


@pytest.mark.parametrize("hours", ["0", "-1", "nan", "1e9", "soon"])
def test_a_bad_snooze_is_refused(home, api, hours):
    fill_user_memory(home)
    assert snooze(api, only(api, "memory_full"), hours=hours).status_code == 422


def test_another_site_cannot_snooze_and_nor_can_a_finding_that_is_gone(home, api):
    fill_user_memory(home)
    route = f"/api/findings/{only(api, 'memory_full')['id']}/snooze"
    assert api.http.put(route, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    fill_user_memory(home, 10)
    assert api.http.put(route).status_code == 404


def test_a_check_that_crashes_is_a_finding_and_hides_no_other(home, api, monkeypatch):
    monkeypatch.setattr(files, "memory_full", lambda *_: 1 / 0)
    write_jobs(home, job("a"))
    assert api.column("findings", "subject") == ["scheduler", "memory_full"]


def test_clients_hear_of_a_finding_and_of_its_end(home, server):
    counts_url = f"ws{server.url.removeprefix('http')}/api/findings/ws"
    with server.listen() as client, connect(counts_url, proxy=None) as counts:
        assert found(server) == []
        for chars, warnings in (1300, 1), (10, 0):
            fill_user_memory(home, chars)
            eventually(lambda n=warnings: json.loads(counts.recv(PATIENCE_S))["warning"] == n)
            client.until("findings", lambda n=warnings: len(found(server)) == n)
