import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC
from importlib import import_module
from urllib.parse import quote

import psutil
import pytest

from hermes_watch.demo.files import iso, write, write_json
from hermes_watch.hermes.cron.schedule import parse_schedule
from hermes_watch.hermes.processes.records import recorded_start_time
from tests.support.homes import job, write_jobs

OUR_START = recorded_start_time(psutil.Process())


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"kind": "interval", "minutes": 1}, "Every minute"),
        ({"kind": "interval", "minutes": 90}, "Every 90 minutes"),
        ({"kind": "interval", "minutes": 2880}, "Every 2 days"),
        ({"kind": "cron", "expr": "0 9 * * 1"}, "At 09:00 on Monday"),
        (
            {"kind": "cron", "expr": "0 9 */2 * 1"},
            "At 09:00 on every second day of month and on Monday",
        ),
        ({"kind": "cron", "expr": "@daily"}, "At 00:00 every day"),
        ({"kind": "once", "run_at": "2030-01-01T00:00:00Z"}, "Once"),
        ("every day", None),
    ],
)
def test_schedules_are_put_into_words(home, api, schedule, words):
    write_jobs(home, job("a", schedule=schedule))
    assert api.column("cron", "schedule_words") == [words]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, None),
        ({"next_run_at": None}, None),
        ({"state": "paused"}, None),
        ({"schedule": {"kind": "cron", "expr": "0 22-2 * * *"}}, None),
        ({"enabled": False}, "disabled"),
        ({"schedule": {"kind": "cron", "expr": "61 * * * *"}}, "bad_schedule"),
        ({"schedule": {"kind": "cron", "expr": "0 17 * * 5L"}}, "bad_schedule"),
        ({"schedule": None, "next_run_at": None}, "no_schedule"),
        ({"schedule": {"kind": "once", "run_at": "2020-01-01"}, "next_run_at": 0}, "time_passed"),
        ({"schedule": {"kind": "once"}, "repeat": {"times": 1, "completed": 1}}, "runs_used_up"),
    ],
)
def test_a_job_that_cannot_fire_says_why(home, api, fields, reason):
    write_jobs(home, job("a", **fields))
    [found] = api.items("cron")
    assert (found["can_fire"], found["cannot_fire_reason"]) == (reason is None, reason)


def test_only_a_job_that_nothing_has_taken_up_is_overdue(home, api):
    write_jobs(
        home,
        job("late", -300),
        job("within a tick", -100),
        job("paused", -300, enabled=False),
        job("claimed", -300, run_claim={"at": iso(time.time())}),
        job("held", -300, quota_hold_until=iso(time.time() + 60)),
    )
    assert [found["name"] for found in api.items("cron") if found["overdue"]] == ["late"]


@pytest.mark.parametrize(
    ("heartbeat_age_s", "success_age_s", "gateway_start", "state"),
    [
        (10, 10, None, "running"),
        (10, 900, None, "failing"),
        (900, 900, OUR_START, "stalled"),
        (900, 900, OUR_START - 500, "stopped"),
        (None, None, OUR_START, "running"),
        (None, None, OUR_START - 500, "unknown"),
    ],
    ids=["ticking", "failing", "stalled", "stopped", "only a gateway", "no evidence"],
)
def test_the_scheduler_is_judged_by_evidence_and_not_by_its_state_file(
    home, api, heartbeat_age_s, success_age_s, gateway_start, state
):
    record = {"pid": os.getpid(), "start_time": gateway_start, "gateway_state": "running"}
    write_json(home / "gateway_state.json", record)
    write(home / "config.yaml", "cron: {provider: in-process}")
    if heartbeat_age_s:
        write(home / "cron/ticker_heartbeat", str(time.time() - heartbeat_age_s))
        write(home / "cron/ticker_last_success", str(time.time() - success_age_s))
    assert api.get("cron")["schedulers"][0]["state"] == state


def test_a_run_is_in_progress_only_while_its_owner_lives(home, api):
    write_jobs(home, job("alive"), job("crashed"))
    with closing(sqlite3.connect(home / "cron/executions.db")) as ledger, ledger:
        ledger.execute("CREATE TABLE executions (job_id, pid, process_started_at, status)")
        rows = [("alive", os.getpid(), OUR_START), ("crashed", os.getpid(), OUR_START - 500)]
        ledger.executemany("INSERT INTO executions VALUES (?, ?, ?, 'running')", rows)
    assert api.column("cron", "running") == [True, False]


@pytest.mark.parametrize("odd", [None, 7, 1e999, "", "\ud800", [], [[]], {}, {"at": []}, True])
def test_any_field_can_hold_anything(home, api, odd):
    fields = (
        "id name prompt skills skill script model schedule schedule_display enabled state repeat "
        "next_run_at last_run_at last_status last_error last_delivery_error run_claim paused_reason"
    )
    write_jobs(home, *(job("a") | {field: odd} for field in fields.split()))
    assert api.get("cron")["total"] == len(fields.split())


def test_an_entry_that_is_no_job_is_reported_and_the_rest_listed(home, api):
    write_jobs(home, "stray", job("real"))
    assert api.column("cron", "name") == ["real"]
    assert api.problems("cron") == {"cron/jobs.json": "corrupt"}


def test_working_out_due_times_leaves_nothing_in_the_cron_library():
    schedule = parse_schedule({"kind": "cron", "expr": "* * * * *"})
    assert schedule.due_times(1_700_000_000, 1_700_000_200, UTC) == tuple(
        range(1_700_000_040, 1_700_000_200, 60)
    )
    assert import_module("croniter.croniter").TIMESTAMP_TO_DT_CACHE == {}


def test_a_misspelt_key_and_a_repeated_id_are_named(home, api):
    write_json(home / "cron/jobs.json", {"updated_at": "", "job": [job("a")]})
    assert "“job” and no key “jobs”" in api.get("cron")["problems"][0]["message"]
    write_jobs(home, job("twin"), job("twin"))
    assert "Repeats the id twin" in api.get("cron")["problems"][0]["message"]


@pytest.mark.parametrize("job_id", ["runs", "a/b", "details"])
def test_a_job_of_any_id_has_details(home, api, job_id):
    write_jobs(home, job(job_id))
    assert api.get(f"cron/{quote(job_id, safe='')}/details")["job"]["id"] == job_id


def test_a_heartbeat_may_name_its_process(home, api):
    write(home / "cron/ticker_heartbeat", f"{time.time()} 4242")
    assert api.get("cron")["schedulers"][0]["state"] == "running"


ASK_THE_SCHEDULER = """
import json
from cron.jobs import get_due_jobs, load_jobs
due = [job["id"] for job in get_due_jobs()]
print(json.dumps([due, [job["id"] for job in load_jobs() if job.get("next_run_at")]]))
"""


def test_jobs_edited_by_hand_fire_as_the_real_scheduler_fires_them(home, api, hermes):
    last = {"last_run_at": iso(time.time() - 9000), "last_status": "ok"}
    edited = {"kind": "cron", "expr": "*/5 * * * *", "display": "0 9 1 1 *"}
    added = {"id": "added", "prompt": "Go", "schedule": {"kind": "interval", "minutes": 60}}
    write_jobs(home, added, job("edited", 9000, schedule=edited, **last))
    assert [(j["can_fire"], j["overdue"], j["schedule_expression"]) for j in api.items("cron")] == [
        (True, False, "every 60m"),
        (True, False, "*/5 * * * *"),
    ]
    assert api.column("cron/runs", "outcome") == ["ok"]
    assert json.loads(hermes.python(ASK_THE_SCHEDULER, "")) == [[], ["added", "edited"]]


def test_newer_hermes_honours_any_mark_of_a_pause_and_reads_a_map_of_jobs(home, api):
    write_jobs(home, job("a", state="paused"), job("b", paused_at=iso(time.time())), job("c"))
    assert api.column("cron", "can_fire") == [True] * 3
    write(home / "config.yaml", "_config_version: 45")
    assert api.column("cron", "cannot_fire_reason") == ["disabled", "disabled", None]
    write_json(home / "cron/jobs.json", {"jobs": {"keyed": job("a", id=None)}})
    assert api.column("cron", "id") == ["keyed"]


def test_many_jobs_are_read_by_a_scan_but_listed_whole(home, open_api, may_scan):
    write_jobs(home, *(job(f"j{number}", prompt="Go. " * 300) for number in range(250)))
    for number in range(250):
        write(home / f"cron/output/j{number}/2026-01-05_12-00-00.md", "Done.")
    api = open_api(home)
    first = api.get("cron/runs")
    assert "partial" in {problem["kind"] for problem in first["problems"]}
    assert (first["items"], first["removed_jobs"]) == ([], [])
    may_scan.set()
    assert api.column("cron", "output_files") == [1] * 250
    write(home / "cron/output/j0/2026-01-05_13-00-00.md", "Done.")
    assert api.column("cron", "output_files")[:2] == [2, 1]
