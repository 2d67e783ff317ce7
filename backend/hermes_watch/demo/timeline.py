"""Invents the demo's past events, as a server that had been watching would have kept them."""

import time
from pathlib import Path

from hermes_watch.core.store import Store
from hermes_watch.core.wording import link
from hermes_watch.demo import content
from hermes_watch.demo.history import DAYS, RUN_S
from hermes_watch.features.events import EventKind, NewEvent
from hermes_watch.features.events.config_changes import config_sentence
from hermes_watch.features.events.removals import removal_sentence
from hermes_watch.features.events.store import EventStore
from hermes_watch.features.memory.checks import MemoryFacts
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.units import DAY_S, HOUR_S


def record_past_events(state_dir: Path) -> None:
    """The gateway's events fall where its invented traces begin and end."""
    now = time.time()

    def event(kind: EventKind, age_s: float, message: str, subject: str | None) -> NewEvent:
        page = link("system", profile=DEFAULT_PROFILE)
        return NewEvent(kind, DEFAULT_PROFILE, now - age_s, message, page, subject)

    def setting(age_s: float, key: str, before: str, after: str) -> NewEvent:
        keys, values = [key], {key: [before, after]}
        changed = event("config_changed", age_s, config_sentence(keys, values), "config.yaml")
        return changed._replace(facts={"keys": keys, "values": values})

    facts = MemoryFacts(store="user", chars=1310, limit=1375).model_dump()
    full = event("finding_opened", 11 * HOUR_S, "USER.md is 95% full.", "USER.md")._replace(
        link=link("memory", profile=DEFAULT_PROFILE),
        facts={"finding_id": "demo", "finding_kind": "memory_full", "finding": facts},
        severity="warning",
    )
    cleared = f"No longer so: {full.message}"
    upgrade = event("hermes_upgraded", 2 * RUN_S, "Hermes went from 0.16.0 to 0.19.0.", "0.19.0")
    crash = event("gateway_crashed", RUN_S + 60, "The gateway went down.", "gateway")
    prune = event("sessions_removed", 15 * HOUR_S, removal_sentence(41), None)
    restart = event("action", RUN_S + 5, "The gateway was restarted on request.", "gateway")
    events = [
        setting(9 * DAY_S, "model.default", content.LARGE_MODEL, content.MAIN_MODEL),
        setting(7 * DAY_S, "context_file_max_chars", "8000", "80000"),
        setting(8 * HOUR_S, "agent.max_turns", "60", "90"),
        event("gateway_started", 3 * RUN_S, "The gateway started.", "gateway"),
        event("gateway_stopped", 2 * RUN_S + 60, "The gateway stopped.", "gateway"),
        event("gateway_started", 2 * RUN_S, "The gateway started.", "gateway"),
        upgrade._replace(facts={"previous_version": "0.16.0"}),
        crash._replace(severity="critical"),
        restart._replace(facts={"verb": "restart", "state": "succeeded"}),
        prune._replace(link=link("conversations", profile=DEFAULT_PROFILE), facts={"count": 41}),
        full,
        full._replace(kind="finding_cleared", at=now - 10 * HOUR_S, message=cleared),
    ]
    with Store(state_dir).transaction() as connection:
        EventStore(connection).add(events)
        span = now - DAYS * DAY_S, now
        connection.execute("INSERT INTO baselines VALUES ('', 'findings', ?, ?, '')", span)
