"""What the cron job `a` leaves behind when it runs."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from hermes_watch.demo.files import iso, write

HOURLY = {"kind": "interval", "minutes": 60, "display": "every 60m"}


def stamp(seconds, pattern, zone=UTC):
    return datetime.fromtimestamp(seconds, zone).strftime(pattern)


def save(
    home, at, said="## Response\n\nDone.", title="a", schedule="every 60m", zone=UTC, prompt="Go."
):
    head = (
        f"# Cron Job: {title}\n\n**Job ID:** a\n**Schedule:** {schedule}\n\n## Prompt\n\n{prompt}"
    )
    write(home / f"cron/output/a/{stamp(at, '%Y-%m-%d_%H-%M-%S', zone)}.md", f"{head}\n\n{said}\n")


def execute(home, *rows, source="builtin"):
    (home / "cron").mkdir(exist_ok=True)
    with closing(sqlite3.connect(home / "cron/executions.db")) as ledger, ledger:
        ledger.execute(
            "CREATE TABLE executions (id, job_id, status, started_at, finished_at, error, source)"
        )
        for number, (status, start, end, error) in enumerate(rows):
            values = f"e{number}", status, iso(start), end and iso(end), error, source
            ledger.execute("INSERT INTO executions VALUES (?, 'a', ?, ?, ?, ?, ?)", values)
