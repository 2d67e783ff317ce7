"""The timeline of what happened, kept in the store.

Another feature adds to it with `record_event` for something that it did itself, or with a
`Baseline` for a change that it notices. It reads a period with `events_between`.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.events import routes
from hermes_watch.features.events.account import Account, AccountLine, account_of
from hermes_watch.features.events.baselines import CONFIRM_EVERY_S, Baseline, Comparison
from hermes_watch.features.events.config_changes import CONFIG_KEYS, NOTE_SETTINGS
from hermes_watch.features.events.gateway_runs import NOTE_GATEWAY
from hermes_watch.features.events.listing import events_between
from hermes_watch.features.events.models import EVENTS_TOPIC, Event, EventKind, NewEvent
from hermes_watch.features.events.removals import NOTE_REMOVALS
from hermes_watch.features.events.store import record_event

__all__ = [
    "CONFIRM_EVERY_S",
    "FEATURE",
    "NOTE_GATEWAY",
    "NOTE_REMOVALS",
    "NOTE_SETTINGS",
    "Account",
    "AccountLine",
    "Baseline",
    "Comparison",
    "Event",
    "EventKind",
    "NewEvent",
    "account_of",
    "events_between",
    "record_event",
]

FEATURE = Feature(
    "events",
    collectors=[CONFIG_KEYS],
    routers=[routes.router],
    jobs=[NOTE_GATEWAY, NOTE_SETTINGS, NOTE_REMOVALS],
    topics=[EVENTS_TOPIC],
)
