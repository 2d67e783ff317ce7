"""Invents what our store kept of a profile that the demo's user has deleted."""

import json
import os
import time
from pathlib import Path

from hermes_watch.core.index import as_json
from hermes_watch.core.store import Store
from hermes_watch.demo import content
from hermes_watch.features.costs.facts import Note
from hermes_watch.features.costs.records import KeptSession
from hermes_watch.hermes.sessions.usage import MAIN_TASK, Counters, UsagePart
from hermes_watch.units import DAY_S


def record_deleted_profile(home: Path, state_dir: Path) -> None:
    session_id, at = "trial", time.time() - 20 * DAY_S
    usage = Counters(6, 41_000, 5200, 180_000, cost_usd=0.255)
    part = UsagePart(content.MAIN_MODEL, "anthropic", MAIN_TASK, usage, "priced", at, at, None)
    session = KeptSession(
        session_id, at, at, "Try a second agent", "cli", None, session_id, session_id, None,
        (None, None), {"": part}, False, (),
    )  # fmt: skip
    with Store(state_dir).transaction() as store:
        path = os.fsencode(home / "profiles" / "trial")
        sql = "INSERT INTO ledgers (profile_path, home) SELECT ?, max(home) FROM ledgers"
        ledger = store.execute(sql, [path]).lastrowid
        store.execute(
            "INSERT INTO ledger_notes (ledger, key, note) VALUES (?, ?, ?)",
            (ledger, json.dumps([session_id, at]), as_json(Note(session=session))),
        )
