"""Asking for findings, and writing homes that have some."""

import time
from datetime import UTC, datetime

from hermes_watch.demo.database import tool_calls
from hermes_watch.demo.files import iso, write, write_memory
from tests.support.costs import call_line
from tests.support.homes import append_log, epoch_s, job


def found(api, **query):
    return [(f["kind"], f["severity"], f["subject"]) for f in api.items("findings", **query)]


def only(api, kind):
    [finding] = api.items("findings")
    assert finding["kind"] == kind
    return finding


def ago(seconds):
    return iso(time.time() - seconds)


def tick(home, age_s=0, success_age_s=None):
    write(home / "cron/ticker_heartbeat", str(time.time() - age_s))
    write(home / "cron/ticker_last_success", str(time.time() - (success_age_s or age_s)))


def failed_job(name, error="Exploded", **fields):
    return job(name, last_status="error", last_error=error, last_run_at=ago(60)) | fields


def fill_user_memory(home, chars=1300):
    """Of 1,375."""
    write_memory(home, "USER.md", ["x" * chars])


def call_tool(db, session_id, name="terminal", result="same", age_s=5, **arguments):
    when = time.time() - age_s
    db.add_message(session_id, when, "assistant", "", tool_calls=tool_calls("c", name, **arguments))
    db.add_message(session_id, when, "tool", result, tool_call_id="c", tool_name=name)


HOUR_S, DAY_S = 3600, 86_400


def begin(db, session_id="s", age_s=60, source="telegram"):
    db.start_session(session_id, time.time() - age_s, source, model="large", title="Secret plans")
    db.add_message(session_id, time.time() - age_s, "user", "Go")


def prompt(home, tokens, session_id="s", age_s=5):
    append_log(home, call_line(session_id, time.time() - age_s, prompt=tokens))


def log(home, age_s, message, level="WARNING", logger="gateway.run", times=1):
    when = f"{datetime.fromtimestamp(time.time() - age_s, UTC):%Y-%m-%d %H:%M:%S,%f}"[:-3]
    append_log(home, *[f"{when} {level} {logger}: {message}\n"] * times)


def age_of(finding):
    """Returns how many minutes ago the trouble began."""
    return round((time.time() - epoch_s(finding["since"])) / 60)
