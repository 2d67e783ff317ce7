"""Model calls as Hermes logs and records them."""

from datetime import UTC, datetime

from hermes_watch.core.facts import SAVE_FACTS
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.app import core_of
from tests.support.homes import append_log
from tests.support.server import PATIENCE_S

REVIEW = "conversation turn: session=s history=4 msg='Review the conversation above and save'"


def costs(api, field="cost_usd", **query):
    return {row["key"]: row[field] for row in api.items("costs", **query)}


def wait_for_save(api):
    """Returns once what the API has counted is in the store."""
    assert not core_of(api).scheduler.run_now([SAVE_FACTS], PATIENCE_S)


def line(session_id, when, message, zone=UTC):
    wall = datetime.fromtimestamp(when, zone).strftime("%Y-%m-%d %H:%M:%S,%f")[:-3]
    return f"{wall} INFO [{session_id}] agent.conversation_loop: {message}\n"


def call_line(
    session_id, when, model="large", provider="custom", number=1, prompt=1000, output=100,
    cached=0, latency_s=1.0, zone=UTC,
):  # fmt: skip
    message = (
        f"API call #{number}: model={model} provider={provider} in={prompt} out={output} "
        f"total={prompt + output} latency={latency_s}s"
    )
    return line(session_id, when, message + f" cache={cached}/{prompt} (1%)" * bool(cached), zone)


def make_call(home, db, session_id, when, usd=1.0, model="large", logged=True, zone=UTC, tag=None):
    """Of 1,100 tokens."""
    if logged:
        append_log(home, call_line(tag or session_id, when, model, number=7, zone=zone))
    db.add_usage(session_id, when + 0.01, model, Counters(1, 1000, 100, cost_usd=usd))
    db.add_message(session_id, when + 0.02, "assistant", "Done.")
