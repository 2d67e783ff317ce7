"""The machines as they stand now, with each home counted once."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from hermes_watch.core.collector import Collector, Reading, no_sources
from hermes_watch.core.core import Core
from hermes_watch.core.model import time_of
from hermes_watch.features.machines.models import Machine
from hermes_watch.features.machines.polling import MACHINES_TOPIC, Contact, MachinePoller


def _read(reading: Reading[list[Machine]]) -> list[Machine]:
    core = reading.scope.core
    if not (contacts := core.service(MachinePoller).contacts()):
        return []
    today, same_as, machines = datetime.now(core.zone(None)).date(), _repeats(contacts), []
    for name, contact in contacts.items():
        is_this_machine = contacts[same_as.get(name, name)].is_own_home
        machines.append(
            Machine(
                name=name,
                url=contact.settings.url,
                reachable=False if contact.failure else True if contact.summary else None,
                failure=contact.failure,
                unreachable_since=time_of(contact.failing_since),
                answered_at=time_of(contact.answered_at),
                is_this_machine=is_this_machine,
                same_as=None if is_this_machine else same_as.get(name),
                **({} if is_this_machine or name in same_as else _figures(contact, today)),
            )
        )
    return machines


def _repeats(contacts: Mapping[str, Contact]) -> dict[str, str]:
    """Of the names for one home, the first that answers counts. The others are mapped to it."""
    counted: list[str] = []
    repeats = {}
    for name in sorted(
        contacts, key=lambda n: (not contacts[n].summary, bool(contacts[n].failure))
    ):
        if first := next((n for n in counted if _is_same(contacts[n], contacts[name])), None):
            repeats[name] = first
        else:
            counted.append(name)
    return repeats


def _is_same(one: Contact, other: Contact) -> bool:
    if one.settings.url == other.settings.url:
        return True
    return bool(
        one.summary and other.summary and one.summary.identity.is_same(other.summary.identity)
    )


def _figures(contact: Contact, today: date) -> dict[str, Any]:
    if not (summary := contact.summary):
        return {"partial": True}
    spend = summary.spend
    today_usd = spend.today_usd if spend.day == today else None
    month_usd = spend.month_usd if spend.day.replace(day=1) == today.replace(day=1) else None
    if contact.failure:
        # What was spent stays spent, so a laptop that sleeps does not bring a budget back in line.
        return {"last_seen_today_usd": today_usd, "last_seen_month_usd": month_usd, "partial": True}
    return {
        "findings": summary.counts,
        "open_findings": summary.findings,
        "unchecked": summary.unchecked,
        "running": summary.running,
        "running_turns": summary.turns,
        "today_usd": today_usd,
        "month_usd": month_usd,
        "pace_usd_per_day": spend.pace_usd_per_day,
        "leaves_out_unpriced": spend.leaves_out_unpriced,
        "partial": spend.partial or spend.day != today,
    }


MACHINES = Collector(MACHINES_TOPIC, no_sources, _read, max_age_s=0, per_profile=False)


def machines_of(core: Core) -> list[Machine]:
    return core.get(MACHINES, core.home.default_profile).value
