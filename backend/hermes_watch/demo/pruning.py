"""Invents conversations that Hermes has pruned, by letting a real core see them come and go."""

import random
import time
from contextlib import closing
from pathlib import Path

from hermes_watch.core.core import Core
from hermes_watch.demo import content
from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.turns import DemoContext, DemoConversation
from hermes_watch.features import conversations, costs, logs, sessions, transcripts
from hermes_watch.settings import Settings
from hermes_watch.units import DAY_S

# The first is removed before copies are kept, so only its figures are left.
# They are just older than the rest, so that a chart of all time has no long gap.
_PRUNED = (
    (36, content.Task("Choose a rain gauge for the greenhouse", "cli", None)),
    (34, content.Task("Why did the tide import skip Sunday?", "cli", None)),
    (32, content.Task("Find a ferry that takes bicycles", "tui", None)),
)


def prune_old_conversations(home: Path, state_dir: Path) -> None:
    (home / "logs").mkdir(parents=True)
    features = [each.FEATURE for each in (sessions, logs, costs, conversations, transcripts)]
    for keeps, pruned in (False, _PRUNED[:1]), (True, _PRUNED[1:]):
        settings = Settings.model_construct(home=home, state_dir=state_dir, keep_transcripts=keeps)
        with (
            closing(StateWriter(home / "state.db")) as db,
            closing(Core(settings, features)) as core,
        ):
            for age_days, task in pruned:
                _converse(home, db, task, time.time() - age_days * DAY_S)
            core.gather(conversations.REMOVALS, None)
            core.scheduler.wake(transcripts.KEEP_TRANSCRIPTS)
            for table in "messages", "session_model_usage", "sessions":
                db.connection.execute(f"DELETE FROM {table}")
            core.gather(conversations.REMOVALS, None)


def _converse(home: Path, db: StateWriter, task: content.Task, at: float) -> None:
    demo = DemoContext(home, db, home.parent, lambda: at, random.Random(task.title))
    with db.connection:
        db.connection.execute("BEGIN")
        for _ in DemoConversation(demo, task, content.MAIN_MODEL).steps(7):
            at += 9
