"""Burn rate, budgets, and what cron jobs will cost."""

from types import SimpleNamespace

import pytest

from hermes_watch.demo.files import write
from tests.support.costs import make_call
from tests.support.homes import at, job, write_jobs

NOW = at("2026-04-10T12:00")
DAY = 86_400


@pytest.fixture
def spent(home, db, monkeypatch):
    """$2 a day since 22 March, and today's $2 half an hour ago."""
    monkeypatch.setattr(
        "hermes_watch.features.costs.routes.time", SimpleNamespace(time=lambda: NOW)
    )
    db.start_session("s", NOW - 20 * DAY, "cli")
    for day in reversed(range(20)):
        make_call(home, db, "s", NOW - day * DAY - 1800, usd=2)


def test_the_month_is_projected_at_the_pace_of_the_last_week(spent, api):
    page = api.get("costs/budgets")
    assert (page["items"], page["burn_usd_per_hour"], page["pace_usd_per_day"]) == ([], 2, 2)
    assert (page["today"]["cost_usd"], page["month"]["cost_usd"]) == (2, 20)
    assert page["projected_month_usd"] == 20 + 2 * 20.5


def test_the_month_begins_in_hermess_zone(spent, home, api):
    write(home / "config.yaml", "timezone: Pacific/Kiritimati")
    page = api.get("costs/budgets")
    assert (page["timezone"], page["month"]["cost_usd"]) == ("Pacific/Kiritimati", 22)


@pytest.mark.parametrize(
    ("limit", "state"), [(19, "exceeded"), (25, "near"), (60, "on_course_to_exceed"), (62, "ok")]
)
def test_a_budget_warns_before_it_is_spent(spent, home, open_api, limit, state):
    (home / "profiles/work").mkdir(parents=True)
    api = open_api(home, budgets={"monthly_usd": limit, "daily_usd": 1})
    for query in ({}, {"profile": "work"}):
        assert api.column("costs/budgets", "state", **query) == ["exceeded", state]


def test_a_budget_is_unknown_where_spend_is(home, open_api):
    [budget] = open_api(home, budgets={"daily_usd": 1}).items("costs/budgets")
    assert (budget["state"], budget["spent_usd"]) == ("unknown", None)


def cron(expression):
    return {"schedule": {"kind": "cron", "expr": expression}}


@pytest.mark.parametrize(
    ("fields", "runs"),
    [
        ({}, 1440),
        (cron("*/15 9-17 * * *"), 36 * 30),
        (cron("* * * * *"), 43_200),
        (cron("@weekly"), pytest.approx(4.3, abs=0.1)),
        ({"repeat": {"times": 5, "completed": 2}}, 3),
        ({"schedule": {"kind": "once"}}, 1),
        ({"enabled": False}, 0),
    ],
)
def test_a_jobs_month_is_its_mean_run_times_its_schedule(home, db, api, fields, runs):
    write_jobs(home, job("abc", **fields))
    for hour, usd in ((10, 1), (11, 2)):
        db.start_session(run := f"cron_abc_20260401_{hour}0000", NOW + hour, "cron")
        make_call(home, db, run, NOW + hour, usd)
    db.start_session("helper", NOW + 20, "subagent", parent_session_id=run)
    make_call(home, db, "helper", NOW + 21, 3)
    [cost] = api.items("costs/cron")
    assert (cost["runs"], cost["overall"]["cost_usd"], cost["per_run_usd"]) == (2, 6, 3)
    assert (cost["runs_per_month"], cost["projected_month_usd"] / 3) == (runs, runs)


def test_a_job_that_has_not_run_has_an_unknown_cost_and_a_script_has_none(home, db, api):
    write_jobs(home, job("new"), job("script", no_agent=True, script="x.sh"))
    rows = api.by("id", "costs/cron")
    assert [rows[name]["projected_month_usd"] for name in ("new", "script")] == [None, 0]
