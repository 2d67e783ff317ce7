"""The demo's cron jobs and their scheduler."""

import hashlib
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from hermes_watch.demo import content
from hermes_watch.demo.files import append_log, iso, write, write_json
from hermes_watch.demo.turns import DemoContext, DemoConversation

_PAST_RUNS = 14
_RUNS_A_WEEK = 84
_WATCHER_RUNS = (*range(_RUNS_A_WEEK), *range(_RUNS_A_WEEK, 2 * _RUNS_A_WEEK, 3))
_FAILED_RUNS = 3
_IDLE_PERIODS = 9
_LONGEST_SCRIPT_S, _LONGEST_AGENT_S = 6, 50
_LEDGER = """CREATE TABLE IF NOT EXISTS executions (
    id TEXT PRIMARY KEY, job_id TEXT, status TEXT, started_at TEXT, finished_at TEXT, error TEXT
)"""
_TRACEBACK = """\
Traceback (most recent call last):
  File "scripts/sync_electricity_prices.py", line 41, in <module>
    store(fetch(FEED))
  File "scripts/sync_electricity_prices.py", line 18, in fetch
    raise RuntimeError(f"HTTP {response.status} from the price feed")
"""


class DemoRun(NamedTuple):
    job: content.DemoJob
    started_at: float
    finished_at: float
    error: str | None
    undelivered: bool
    response: str
    minutes: int
    """This was the job's period at the time."""


def past_runs(now: float) -> list[DemoRun]:
    return [
        _run(job, now, runs_ago)
        for job in content.JOBS
        for runs_ago in (_WATCHER_RUNS if job.is_watcher else range(_PAST_RUNS))
        if runs_ago not in job.missed
    ]


def write_run(demo: DemoContext, run: DemoRun) -> Iterator[float]:
    """Writes one run, and yields wherever its conversation does."""
    job = run.job
    if job.prompt:
        started = _local(run.started_at)
        task = content.Task(f"{job.name} · {started:%b %d %H:%M}", "cron", None)
        model = content.LARGE_MODEL if job.is_watcher else content.SMALL_MODEL
        conversation = DemoConversation(demo, task, model)
        conversation.id = f"cron_{_id(job)}_{started:%Y%m%d_%H%M%S}"
        yield from conversation.single_turn(job.prompt, content.TOOL_USES[-1:], run.response)
    _record(demo.profile, run)


def tick(home: Path, now: float) -> None:
    """Brings the jobs up to date, as if each had run on time."""
    latest = [_run(job, now, 0) for job in content.JOBS if not job.removed]
    for run in latest:
        if not _output_file(home, run).exists():
            _record(home, run)
    write_json(home / "cron" / "jobs.json", {"jobs": list(map(_job, latest))})
    write(home / "cron" / "ticker_heartbeat", str(now))
    write(home / "cron" / "ticker_last_success", str(now))


def _run(job: content.DemoJob, now: float, runs_ago: int) -> DemoRun:
    period_s, longest_s = job.minutes * 60, _LONGEST_AGENT_S if job.prompt else _LONGEST_SCRIPT_S
    latest = now - longest_s
    periods = runs_ago + _IDLE_PERIODS * (job.paused or job.removed)
    if job.hour is None:
        due = latest - latest % period_s - periods * period_s
    else:
        today = _local(latest).replace(
            hour=job.hour, minute=0, second=0, microsecond=0, tzinfo=None
        )
        due = (today - timedelta(days=periods + (today.timestamp() > latest))).timestamp()
    took_s = longest_s * random.Random(f"{job.name}{due:.0f}").uniform(0.4, 1)
    error = job.error if runs_ago < _FAILED_RUNS else None
    error = "TimeoutError: the server did not answer" if runs_ago in job.timed_out else error
    response = "[SILENT]" if job.is_watcher and due // period_s % 7 else job.response
    minutes = job.minutes * (3 if runs_ago >= _RUNS_A_WEEK else 1)
    return DemoRun(job, due, due + took_s, error, runs_ago in job.undelivered, response, minutes)


def _record(home: Path, run: DemoRun) -> None:
    job, job_id, end = run.job, _id(run.job), run.finished_at
    text = f"# Cron Job: {job.name}\n\n**Job ID:** {job_id}\n"
    if job.is_watcher:
        text += f"**Schedule:** every {run.minutes}m\n"
    if job.prompt:
        text += f"\n## Prompt\n\n{job.prompt}\n\n## Response\n\n{run.response}\n"
    elif run.error:
        text += (
            f"**Mode:** no_agent (script)\n**Status:** script failed\n\n{_TRACEBACK}{run.error}\n"
        )
    else:
        text += f"**Mode:** no_agent (script)\n\n---\n\n{job.response}\n"
    write(_output_file(home, run), text)
    row = job_id, "failed" if run.error else "completed", iso(run.started_at), iso(end), run.error
    with closing(sqlite3.connect(home / "cron" / "executions.db")) as ledger, ledger:
        ledger.execute("PRAGMA synchronous = OFF")
        ledger.execute(_LEDGER)
        ledger.execute("INSERT INTO executions VALUES (hex(randomblob(8)), ?, ?, ?, ?, ?)", row)
    said = f"cron.scheduler: Job '{job_id}'"
    if run.error:
        append_log(home, end, f"ERROR {said} failed: {run.error}\n{_TRACEBACK}{run.error}")
    elif run.undelivered:
        append_log(home, end, f"ERROR {said}: delivery error: Telegram timed out")
    else:
        append_log(home, end, f"INFO {said} completed successfully")


def _job(last: DemoRun) -> dict[str, object]:
    job = last.job
    schedule = {"kind": "interval", "minutes": job.minutes, "display": f"every {job.minutes}m"}
    if job.hour is not None:
        expression = f"0 {job.hour} * * *"
        schedule = {"kind": "cron", "expr": expression, "display": expression}
    return {
        "id": _id(job),
        "name": job.name,
        "prompt": job.prompt,
        "script": None if job.prompt else f"{job.name.lower().replace(' ', '_')}.py",
        "no_agent": not job.prompt,
        "deliver": "telegram" if job.prompt else "local",
        "schedule": schedule,
        "enabled": not job.paused,
        "state": "paused" if job.paused else "scheduled",
        "paused_reason": "Until the autumn" if job.paused else None,
        "next_run_at": None if job.paused else iso(last.started_at + job.minutes * 60),
        "last_run_at": iso(last.finished_at),
        "last_status": "error" if last.error else "ok",
        "last_error": last.error,
    }


def _output_file(home: Path, run: DemoRun) -> Path:
    return (
        home / "cron" / "output" / _id(run.job) / f"{_local(run.finished_at):%Y-%m-%d_%H-%M-%S}.md"
    )


def _id(job: content.DemoJob) -> str:
    return hashlib.sha256(job.name.encode()).hexdigest()[:12]


def _local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()
