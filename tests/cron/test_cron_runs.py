import time
from datetime import datetime, timedelta, timezone

import pytest

from hermes_watch.demo.files import iso, write
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.cron import HOURLY, execute, save, stamp
from tests.support.homes import CHECKOUT, append_log, job, write_jobs

HOUR = 3600
NOW = time.time() // 1


@pytest.fixture(autouse=True)
def fresh_now(monkeypatch):
    """Minutes can pass between collection and a test, in which a run would be missed."""
    monkeypatch.setitem(globals(), "NOW", time.time() // 1)


def converse(db, start, end, cost_usd):
    session_id = f"cron_a_{stamp(start, '%Y%m%d_%H%M%S')}"
    db.start_session(session_id, start + 2, "cron", ended_at=end)
    db.add_usage(session_id, start + 3, "m", Counters(1, 10, 5, cost_usd=cost_usd))
    return session_id


def runs(api, *fields, **query):
    return [tuple(run[field] for field in fields) for run in api.items("cron/runs", **query)]


def test_the_ledger_the_output_and_the_session_are_one_run(home, api, db):
    write_jobs(home, job("a", schedule=HOURLY))
    start = NOW - 600
    execute(
        home,
        ("completed", start - HOUR, start - HOUR + 5, None),
        ("failed", start, start + 30, "Boom"),
    )
    save(home, start + 29, "## Error\n\n```\nBoom, and more\n```", "a (FAILED)")
    session = converse(db, start + 1, start + 28, 0.25)
    db.start_session("helper", start + 9, "subagent", parent_session_id=session)
    db.add_usage("helper", start + 10, "m", Counters(1, 10, 5, cost_usd=0.5))
    assert runs(api, "id", "outcome", "duration_s", "cost_usd", "conversation_id") == [
        ("e1", "failed", 30, 0.75, session),
        ("e0", "ok", 5, None, None),
    ]
    detail = api.get(f"cron/a/runs/{session}")
    assert (detail["error"], detail["prompt"], detail["response"]) == (
        "Boom, and more",
        "Go.",
        None,
    )
    assert runs(api, "id", outcome="ok") == runs(api, "id", until=iso(start)) == [("e0",)]
    assert runs(api, "id", per_job=1) == [("e1",)]


def test_without_a_ledger_a_session_takes_only_its_own_output(home, api, db):
    write_jobs(home, job("a", schedule=HOURLY))
    crashed = converse(db, NOW - 200, None, 0.1)
    finished = converse(db, NOW - 100, NOW - 81, 0.2)
    save(home, NOW - 80)
    assert runs(api, "outcome", "duration_s", "conversation_id") == [
        ("ok", 20, finished),
        ("interrupted", None, crashed),
    ]
    converse(db, NOW - 10, None, 0.1)
    assert runs(api, "outcome")[0] == ("running",)


def test_a_run_whose_process_died_is_interrupted_and_has_no_length(home, api):
    execute(
        home, ("unknown", NOW - 900, NOW - 100, "Owner died"), ("running", NOW - 50, None, None)
    )
    assert runs(api, "outcome", "duration_s") == [("interrupted", None)] * 2


@pytest.mark.parametrize(
    ("said", "outcome", "response"),
    [
        ("# Cron Job: b\n\n## Response\n\nQuoted.\n\n## Response\n\nNew.", "ok", "New."),
        ("## Response\n\nFirst.\n\n## Response\n\nMore.", "ok", "First.\n\n## Response\n\nMore."),
        ("## Response\n\n[SILENT]", "silent", "[SILENT]"),
        ("## Response\n\nIt was not [SILENT] today.", "ok", "It was not [SILENT] today."),
        ("## Response\n\n(No response generated)", "failed", None),
    ],
)
def test_the_response_is_found_and_judged(home, api, said, outcome, response):
    save(home, NOW, said)
    [(run_id,)] = runs(api, "id")
    detail = api.get(f"cron/a/runs/{run_id}")
    assert (detail["outcome"], detail["response"]) == (outcome, response)


def test_every_form_of_output_that_hermes_writes(open_api):
    found = open_api(CHECKOUT / "tests/cases/cron-output-files").items("cron/runs")
    saved = sorted((run["output_file"], run["outcome"]) for run in found if run["output_file"])
    assert [outcome for _, outcome in saved] == [
        "ok", "failed", "silent", "ok", "silent", "failed", "ok"
    ]  # fmt: skip


def test_the_outputs_of_newer_hermes(home, api):
    head, prompt = "# Cron Job: a\n\n**Job ID:** a\n", "Reply under\n\n## Response\n\nplease."
    write(
        home / "cron/output/a/2026-01-05_12-00-00.md",
        f"{head}\n**Prompt Characters:** {len(prompt)}\n## Prompt\n\n{prompt}\n\n"
        "**Response Characters:** 5\n## Response\n\nDone.\n",
    )
    quiet = f"{head}**Mode:** monitor\n**Status:** no_change (agent run suppressed)\n"
    write(home / "cron/output/a/2026-01-05_13-00-00.md", quiet)
    assert runs(api, "outcome") == [("silent",), ("ok",)]
    detail = api.get("cron/a/runs/2026-01-05_12-00-00")
    assert (detail["prompt"], detail["response"]) == (prompt, "Done.")


def test_gaps_in_the_schedule_are_missed_runs(home, api):
    write_jobs(home, job("a", schedule=HOURLY))
    for hours_ago in 7.5, 6.5, 2.5:
        save(home, NOW - hours_ago * HOUR)
    assert runs(api, "outcome", "missed_count") == [
        ("missed", 2), ("ok", None), ("missed", 3), ("ok", None), ("ok", None)
    ]  # fmt: skip


def test_a_skipped_daily_run_shows_though_the_status_is_ok(home, api):
    write(home / "config.yaml", "timezone: Etc/GMT-9")
    last = (NOW - 600) // HOUR * HOUR - 24 * HOUR
    daily = {"kind": "cron", "expr": f"0 {stamp(last + 9 * HOUR, '%H')} * * *"}
    write_jobs(home, job("a", schedule=daily, last_run_at=iso(last + 20), last_status="ok"))
    assert runs(api, "outcome", "at") == [("missed", iso(last + 24 * HOUR)), ("ok", iso(last + 20))]


@pytest.mark.parametrize(
    ("age_s", "fields", "then"),
    [
        (HOUR + 100, {}, "every 60m"),
        (9 * HOUR, {"enabled": False}, "every 60m"),
        (9 * HOUR, {}, "0 9 * * *"),
    ],
    ids=["within a tick", "paused", "schedule edited"],
)
def test_what_is_not_a_missed_run(home, api, age_s, fields, then):
    write_jobs(home, job("a", schedule=HOURLY, **fields))
    save(home, NOW - age_s, schedule=then)
    assert runs(api, "outcome") == [("ok",)]


def test_a_job_that_never_ran_has_missed_runs_since_it_was_made(home, api):
    write_jobs(home, job("a", schedule=HOURLY, created_at=iso(NOW - 500 * HOUR)))
    assert runs(api, "missed_count", "missed_more") == [(100, True)]


def test_failed_deliveries_come_from_the_job_and_the_log(home, api):
    last = {"last_run_at": iso(NOW - 58), "last_status": "ok", "last_delivery_error": "No chat"}
    write_jobs(home, job("a", schedule=HOURLY, **last))
    said = {2: "live adapter failed, falling back to standalone", 1: "delivery error: 403", 0: "?"}
    for hours_ago, message in said.items():
        save(home, at := NOW - 60 - hours_ago * HOUR)
        when = stamp(at + 1, "%Y-%m-%d %H:%M:%S")
        append_log(home, f"{when},000 ERROR cron.scheduler: Job 'a': {message}\n")
    assert runs(api, "outcome", "delivery_error") == [
        ("ok", "No chat"), ("ok", "delivery error: 403"), ("ok", None)
    ]  # fmt: skip


def test_a_removed_job_keeps_its_name_and_an_unreadable_list_removes_none(home, api, open_api):
    save(home, NOW, title="Renew the domain")
    [removed] = api.get("cron/runs")["removed_jobs"]
    assert (removed["name"], removed["runs"]) == ("Renew the domain", 1)
    assert (api.get("cron/a")["job"], api.get("cron/a")["removed"]) == (None, True)
    write(home / "cron/jobs.json", "{")
    restarted = open_api(home)
    assert restarted.get("cron/runs")["removed_jobs"] == []
    assert restarted.get("cron/a")["removed"] is None
    assert restarted.problems("cron/a") == {"cron/jobs.json": "corrupt"}
    assert {api.http.get(f"/api/cron/{path}").status_code for path in ("b", "a/runs/x")} == {404}


def test_outputs_are_dated_in_hermes_s_zone_even_where_it_names_none(home, api):
    zone = timezone(timedelta(hours=5, minutes=30))
    ended = datetime.fromtimestamp(NOW - 59, zone).isoformat()
    write_jobs(home, job("a", schedule=HOURLY, last_run_at=ended, last_status="ok"))
    save(home, NOW - 60, zone=zone)
    assert runs(api, "finished_at") == [(iso(NOW - 60),)]


def test_an_output_that_links_to_a_key_is_not_served(home, api):
    write(home / ".env", "KEY=hunter2")
    (home / "cron/output/a").mkdir(parents=True)
    (home / "cron/output/a/x.md").symlink_to(home / ".env")
    assert api.problems("cron/runs") == {"cron/output/a/x.md": "unreadable"}
    assert "hunter2" not in str(api.get("cron/a/runs/x"))


def test_recorded_runs_match_their_outputs_sessions_and_costs(recorded):
    page = recorded.api.get("cron/runs")
    for truth in recorded.truth["profiles"]["default"]["cron"]["jobs"]:
        own = [r for r in page["items"] if r["job_id"] == truth["id"] and r["outcome"] != "missed"]
        assert sorted(run["output_file"].split("/")[-1] for run in own) == truth["output_files"]
        assert {run["outcome"] for run in own} <= {"failed" if truth["last_error"] else "ok"}
        sessions = truth["sessions"] or {"sessions": 0, "total_tokens": 0}
        assert sum(bool(run["conversation_id"]) for run in own) == sessions["sessions"]
        assert sum(run["total_tokens"] for run in own) == sessions["total_tokens"]
    assert [job["name"] for job in page["removed_jobs"]] == ["once-done"]


@pytest.mark.slow
def test_runs_that_are_read_in_the_shortest_steps_are_all_listed_in_order(home, api, monkeypatch):
    monkeypatch.setattr("hermes_watch.core.cache.STEP_S", 0)
    for number in range(30):
        name = stamp(NOW - HOUR - number, "%Y-%m-%d_%H-%M-%S")
        write(home / "cron" / "output" / f"j{number}" / f"{name}.md", "Done.")
    first = api.get("cron/runs", limit=20)
    second = api.get("cron/runs", limit=20, cursor=first["next"])
    listed = [run["job_id"] for run in first["items"] + second["items"]]
    assert listed == [f"j{number}" for number in range(30)]
    assert (first["total"], second["next"]) == (30, None)


def test_a_one_off_job_that_newer_hermes_dropped_has_failed_and_keeps_its_name(home, api):
    note = "# Cron job removed before firing\n\n- job id: a\n- name: Renew\n- grace window: 120s\n"
    write(home / "cron/output/a/2026-01-05_12-00-00.md", f"{note}\nIts time had passed.\n")
    assert runs(api, "job_name", "outcome", "error") == [
        ("Renew", "failed", "Its time had passed.")
    ]
