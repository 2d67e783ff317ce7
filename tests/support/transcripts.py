"""Writing conversations that are copied, and removing them as Hermes does."""

import time

from hermes_watch.features.conversations import REMOVALS
from hermes_watch.features.transcripts import KEEP_TRANSCRIPTS
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.app import core_of
from tests.support.server import PATIENCE_S

DAY_S = 86_400


def chat(db, session_id, *texts, age_days=1, **columns):
    at = time.time() - age_days * DAY_S
    db.start_session(session_id, at, columns.pop("source", "cli"), **columns)
    for number, text in enumerate(texts):
        db.add_message(session_id, at + number, ("user", "assistant")[number % 2], text)
    db.add_usage(session_id, at, "large", Counters(1, 100, 10, cost_usd=0.5))
    db.end_session(session_id, at + len(texts), "cli_close")
    return at


def remove(db, *session_ids):
    for each in session_ids:
        db.connection.executescript(
            "BEGIN;"
            f"UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = '{each}';"
            f"DELETE FROM messages WHERE session_id = '{each}';"
            f"DELETE FROM session_model_usage WHERE session_id = '{each}';"
            f"DELETE FROM sessions WHERE id = '{each}'; COMMIT;"
        )


def catch_up(api):
    """Has the server note and copy what has been written, as it would within a few seconds."""
    core = core_of(api)
    core.gather(REMOVALS, None)
    for _ in range(50):
        assert not core.scheduler.run_now([KEEP_TRANSCRIPTS], PATIENCE_S)
        if not core.cache.scans() and "partial" not in api.problems("transcripts").values():
            return
        time.sleep(0.05)
    raise AssertionError("The copying never ended.")


def texts(api, conversation_id, **query):
    return api.column(f"conversations/{conversation_id}/messages", "content", **query)
