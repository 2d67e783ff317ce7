"""A run that hangs, a run that was missed, and a job that often fails."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from hermes_watch.demo.files import iso
from tests.support.cron import HOURLY, execute, save, stamp
from tests.support.findings import HOUR_S, age_of, ago, found, only, tick
from tests.support.homes import append_log, job, write_jobs


def history(home, outcomes, last_s=600, seconds=4, *more, **fields):
    """Writes hourly runs, oldest first: `.` is a good one and `x` a failed one."""
    end = time.time() - last_s
    ends = [end - n * HOUR_S for n in reversed(range(len(outcomes)))]
    rows = [
        ("failed", at - seconds, at, "Exploded")
        if each == "x"
        else ("completed", at - seconds, at, None)
        for each, at in zip(outcomes, ends, strict=True)
    ]
    execute(home, *rows, *more)
    tick(home)
    status = "error" if outcomes.endswith("x") else "ok"
    fields = {"schedule": HOURLY, "last_run_at": iso(end), "last_status": status} | fields
    write_jobs(home, job("a", **fields))


@pytest.mark.parametrize(
    ("usual_s", "running_s", "is_stuck"),
    [(4, 17 * 60, True), (4, 300, False), (3000, 3300, False), (3000, 3 * HOUR_S, True)],
    ids=["hung", "a little slow", "always long", "long and hung"],
)
def test_a_run_is_stuck_against_its_job_s_usual_time(home, api, usual_s, running_s, is_stuck):
    history(
        home, ".....", running_s + HOUR_S, usual_s, ("running", time.time() - running_s, None, None)
    )
    assert found(api) == [("cron_stuck", "warning", "a")] * is_stuck


def test_the_times_that_a_stuck_run_blocks_are_listed(home, api):
    history(home, "...", 7.5 * HOUR_S, 4, ("running", time.time() - 6.5 * HOUR_S, None, None))
    finding = only(api, "cron_stuck")
    assert (finding["facts"]["skipped"], finding["facts"]["usual_s"], age_of(finding)) == (
        6,
        4,
        390,
    )
    runs = [(run["outcome"], run["missed_count"]) for run in api.items("cron/runs")]
    assert runs[:2] == [("missed", 6), ("running", None)]


def test_a_skipped_run_counts_until_the_job_runs_again(home, api):
    history(home, "...", 2.5 * HOUR_S)
    finding = only(api, "cron_missed")
    assert (finding["facts"]["runs"], age_of(finding)) == (2, 90)
    save(home, time.time() - 5)
    assert found(api) == []


def test_a_job_misses_nothing_while_it_is_paused(home, api):
    history(home, "...", 2.5 * HOUR_S, enabled=False)
    assert found(api) == []
    write_jobs(home, job("a", schedule=HOURLY, last_run_at=ago(2.5 * HOUR_S), last_status="ok"))
    assert found(api) == []


@pytest.mark.parametrize(("hours_off", "kinds"), [(0, ["cron_missed"]), (5, [])])
def test_a_schedule_that_hermes_reads_in_another_zone_misses_nothing(home, api, hours_off, kinds):
    due = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=2)
    daily = {"kind": "cron", "expr": f"0 {due.hour} * * *"}
    following = (due + timedelta(days=1, hours=hours_off)).isoformat()
    history(
        home,
        ".",
        time.time() - due.timestamp() + 23 * HOUR_S,
        schedule=daily,
        next_run_at=following,
    )
    assert api.column("findings", "kind") == kinds


def test_a_run_whose_process_died_is_named(home, api):
    history(home, "..", HOUR_S + 300, 4, ("unknown", time.time() - 300, time.time(), None))
    assert only(api, "cron_missed")["facts"]["was_interrupted"]


@pytest.mark.parametrize(
    ("outcomes", "age"),
    [
        ("x......x..x.x..x.x.", 670),
        ("....x...x.", None),
        ("....xxxx..", None),
        ("x.x.x.....", None),
    ],
    ids=["often", "seldom", "one outage", "mended"],
)
def test_a_job_that_fails_between_successes_is_named(home, api, outcomes, age):
    history(home, outcomes)
    expected = [("cron_flaky", age)] if age else []
    assert [(f["kind"], age_of(f)) for f in api.items("findings")] == expected


def test_a_job_has_been_failing_since_its_first_failure_in_a_row(home, api):
    history(home, "..xxxx")
    assert age_of(only(api, "cron_failing")) == 190


@pytest.mark.parametrize(
    ("has_failed", "is_delivered", "age_s", "is_found"),
    [(1, 1, 60, True), (0, 0, 60, True), (0, 1, 60, False), (1, 1, 25 * HOUR_S, False)],
)
def test_a_one_off_counts_for_a_day_though_hermes_has_dropped_it(
    home, api, has_failed, is_delivered, age_s, is_found
):
    write_jobs(home)
    execute(
        home, ("failed" if has_failed else "completed", (at := time.time() - age_s) - 1, at, "")
    )
    # A job that the user has removed leaves its rows in the ledger, and no output.
    assert found(api) == []
    if not is_delivered:
        failure = "Job 'a': platform 'telegram' not configured/enabled"
        append_log(
            home, f"{stamp(at + 1, '%Y-%m-%d %H:%M:%S')},000 ERROR cron.scheduler: {failure}\n"
        )
    save(home, at, title="Call Ada")
    assert found(api) == [("cron_last_run_failed", "warning", "Call Ada")] * is_found


@pytest.mark.parametrize(("source", "kinds"), [("direct", ["scheduler_down"]), ("builtin", [])])
def test_a_run_by_hand_is_no_sign_of_a_scheduler(home, api, source, kinds):
    execute(home, ("completed", time.time() - 65, time.time() - 60, None), source=source)
    write_jobs(home, job("a", schedule=HOURLY, last_run_at=ago(60), last_status="ok"))
    assert api.column("findings", "kind") == kinds


def test_a_job_whose_repeats_end_in_a_failure_is_not_forgotten(home, api):
    history(home, ".x")
    save(home, time.time() - 601)
    write_jobs(home)
    assert found(api) == [("cron_last_run_failed", "warning", "a")]


SCRIPT_ERROR = "## Script Error\nThe script failed. Report this.\n\n```\nNo x.sh\n```"


@pytest.mark.parametrize(
    ("prompt", "details"),
    [
        (SCRIPT_ERROR, ["No x.sh"]),
        ("[IMPORTANT: These could not be found and were skipped: a, b. Start so.]", ["a, b"]),
        (f"Last time:\n# Cron Job: a\n\n{SCRIPT_ERROR}", []),
    ],
)
def test_a_run_that_lacks_its_data_or_skills_counts_until_a_whole_one(home, api, prompt, details):
    history(home, ".")
    save(home, time.time() - 601, prompt=prompt)
    assert api.column("findings", "detail") == details
    save(home, time.time() - 5)
    assert found(api) == []
