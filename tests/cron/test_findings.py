"""The scheduler and the jobs."""

import shlex

import pytest

from hermes_watch.demo.files import write, write_json
from tests.support.findings import ago, failed_job, found, only, tick
from tests.support.gateway import ALIVE, GONE, write_state
from tests.support.homes import job, write_jobs

TELEGRAM = {"telegram": {"state": "connected"}}
SCHEDULER_DOWN = ("scheduler_down", "critical", "scheduler")


def test_a_dead_scheduler_is_one_finding_for_its_gateway_and_its_late_jobs(home, api):
    write_state(home, GONE, platforms=TELEGRAM)
    tick(home, 900)
    write_jobs(home, job("late", -3 * 86_400), job("soon"), job("paused", enabled=False))
    finding = only(api, "scheduler_down")
    assert (finding["severity"], finding["command"]) == ("critical", "hermes gateway start")
    assert finding["facts"]["platforms"] == ["telegram"]
    jobs = finding["facts"]["jobs"]
    assert [(each["name"], each["overdue"]) for each in jobs] == [("late", True), ("soon", False)]


@pytest.mark.parametrize(
    ("age_s", "success_age_s", "state"), [(900, None, "stalled"), (5, 900, "failing")]
)
def test_a_scheduler_can_be_down_inside_a_live_gateway(home, api, age_s, success_age_s, state):
    write_state(home, ALIVE)
    tick(home, age_s, success_age_s)
    write_jobs(home, job("a"))
    finding = only(api, "scheduler_down")
    assert (finding["facts"]["state"], finding["command"]) == (state, "hermes gateway restart")


def test_a_scheduler_is_quiet_while_it_ticks_or_has_nothing_to_run(home, api):
    tick(home, 150)
    write_jobs(home, job("a"))
    assert found(api) == []
    tick(home, 900)
    assert found(api) == [SCHEDULER_DOWN]
    write_jobs(home, job("a", enabled=False))
    assert found(api) == []


def test_with_no_heartbeat_the_jobs_are_the_evidence(home, api):
    write_jobs(home, job("a"))
    assert only(api, "scheduler_down")["command"] == "hermes gateway install"
    # The system's cron calls `hermes cron tick`.
    write_jobs(home, job("a", last_run_at=ago(60), last_status="ok"))
    assert found(api) == []
    write_jobs(home, job("a", -3600, last_run_at=ago(5400), last_status="ok"))
    assert found(api) == [SCHEDULER_DOWN]


def test_an_outside_scheduler_is_judged_by_its_jobs_alone(home, api):
    write_json(home / "config.yaml", {"cron": {"provider": "chronos"}})
    write_jobs(home, job("a"), job("late", -3600))
    assert found(api) == [("cron_overdue", "warning", "late")]


@pytest.mark.parametrize(
    ("kind", "trouble", "near_miss"),
    [
        ("cron_failing", {"last_status": "error"}, {"last_status": "error", "enabled": False}),
        ("cron_overdue", {"due_in_s": -330}, {"due_in_s": -240}),
        (
            "cron_undelivered",
            {"last_status": "ok", "last_delivery_error": "No such chat"},
            {"last_status": "delivery_queued"},
        ),
        (
            "cron_never_fires",
            {"schedule": {"kind": "cron", "expr": "61 * * * *"}},
            {"schedule": {"kind": "cron", "expr": "59 * * * *"}},
        ),
        (
            "cron_never_fires",
            {"schedule": {"kind": "once", "run_at": "2020-01-01T00:00Z"}, "next_run_at": None},
            {
                "schedule": {"kind": "once", "run_at": "2020-01-01T00:00Z"},
                "next_run_at": None,
                "last_run_at": "2020-01-01T00:01Z",
            },
        ),
    ],
)
def test_a_job_in_trouble_is_named_and_its_near_miss_is_not(home, api, kind, trouble, near_miss):
    tick(home)
    write_jobs(home, job("trouble", **trouble), job("near miss", **near_miss))
    assert found(api) == [(kind, "warning", "trouble")]


def test_a_job_that_fails_again_has_failed_since_the_first_time(home, api):
    tick(home)
    write_jobs(home, failed_job("a", last_run_at=ago(600)))
    first = only(api, "cron_failing")
    write_jobs(home, failed_job("a", "Another error", last_delivery_error="No such chat"))
    second = only(api, "cron_failing")
    assert (second["id"], second["since"]) == (first["id"], first["since"])
    assert second["detail"] == "Another error"


def test_a_command_names_its_profile_and_keeps_an_odd_id_as_one_word(home, api):
    odd = "a'; rm -rf $HOME"
    for profile in home, home / "profiles/work":
        tick(profile)
        write_jobs(profile, failed_job(odd, "Refused: api_key=hunter2"))
    assert [shlex.split(command) for command in api.column("findings", "command")] == [
        ["hermes", "cron", "run", odd],
        ["hermes", "-p", "work", "cron", "run", odd],
    ]
    assert "hunter2" not in str(api.get("findings"))
    write(home / "active_profile", "work\n")
    assert api.column("findings", "command")[0].startswith("hermes -p default cron ")


def test_an_overdue_job_gives_the_reason_that_newer_hermes_noted(home, api):
    tick(home)
    noted = {"last_fire_error": {"at": ago(500), "detail": "No gateway: api_key=hunter2"}}
    write_jobs(home, job("a", -600, **noted), job("b", -600, last_run_at=ago(60), **noted))
    assert api.column("findings", "detail") == ["No gateway: api_key=[redacted]", None]
