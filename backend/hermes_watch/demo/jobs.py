"""The demo's cron jobs and their scheduler."""

import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hermes_watch.demo import content
from hermes_watch.demo.files import iso, write, write_json


def tick(home: Path, now: float) -> None:
    """Brings the jobs up to date, as if each had run on time."""
    write_json(
        home / "cron" / "jobs.json", {"jobs": [_job(home, job, now) for job in content.JOBS]}
    )
    write(home / "cron" / "ticker_heartbeat", str(now))
    write(home / "cron" / "ticker_last_success", str(now))


def _job(home: Path, job: content.JobSketch, now: float) -> dict[str, object]:
    job_id = hashlib.sha256(job.name.encode()).hexdigest()[:12]
    period_s = job.minutes * 60
    last_run = now - now % period_s
    schedule = {"kind": "interval", "minutes": job.minutes, "display": f"every {job.minutes}m"}
    if job.hour is not None:
        today = datetime.now(UTC).astimezone().replace(hour=job.hour, minute=0, second=0)
        last_run = (today - timedelta(days=today.timestamp() > now)).timestamp() // 1
        expression = f"0 {job.hour} * * *"
        schedule = {"kind": "cron", "expr": expression, "display": expression}
    if job.paused:
        last_run -= 9 * period_s
    for finished in (last_run - runs_ago * period_s for runs_ago in range(5)):
        name = f"{datetime.fromtimestamp(finished, UTC).astimezone():%Y-%m-%d_%H-%M-%S}.md"
        if not (output := home / "cron" / "output" / job_id / name).exists():
            write(
                output, f"# Cron Job: {job.name}\n\n## Response\n\n{job.error or 'All is well.'}\n"
            )
    return {
        "id": job_id,
        "name": job.name,
        "schedule": schedule,
        "enabled": not job.paused,
        "state": "paused" if job.paused else "scheduled",
        "paused_reason": "Until the autumn" if job.paused else None,
        "next_run_at": None if job.paused else iso(last_run + period_s),
        "last_run_at": iso(last_run),
        "last_status": "error" if job.error else "ok",
        "last_error": job.error,
    }
