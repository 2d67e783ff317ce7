"""Hermes cannot save its messages, or has run out of disk space or of file descriptors."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Finding, Kind, identify, unbroken
from hermes_watch.core.model import Model, time_of
from hermes_watch.core.wording import counted, hermes, link
from hermes_watch.features.logs import FailureLimits, Failures, LogHealth
from hermes_watch.features.system.gateway import Gateway
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.messages.latest import last_saved_at
from hermes_watch.units import DAY_S, HOUR_S

# Hermes writes a message again with the next, so one failure alone loses nothing.
_UNSAVED_IN_A_ROW, _UNSAVED_PER_HOUR = 2, 10
_EXHAUSTED_FOR_S = 900

Resource = Literal["descriptors", "disk"]
_RESOURCES: dict[Resource, tuple[str, str]] = {
    "descriptors": ("file descriptors", "Restart the gateway, and raise its limit on open files."),
    "disk": ("disk space", "Free some space on the disk that the error names."),
}


class SavingFacts(Model):
    failures: int | None = Field(description="Null where only the gateway's state file tells.")
    at_least: bool = Field(description="The log may no longer hold the first of them.")
    saved_since: bool = Field(description="If so, `failures` are those of the last hour.")
    error: str | None


class ResourceFacts(Model):
    resource: Resource
    error: str


STORAGE_KINDS = (
    Kind("messages_unsaved", SavingFacts, rank=32),
    Kind("resource_exhausted", ResourceFacts, rank=31),
)


def messages_unsaved(
    profile: Profile, lacks_database_at: float | None, log: LogHealth, limits: FailureLimits,
    now: float,
) -> Iterator[Finding]:  # fmt: skip
    oldest = now - limits.failure_days * DAY_S
    logged = log.failures("saving", "", oldest) or log.failures("opening_database", "", oldest)
    if not logged and not lacks_database_at:
        return
    saved_at = last_saved_at(profile.state_db) or 0
    unsaved = log.failures("saving", "", saved_at)
    if not unsaved or unsaved.total < _UNSAVED_IN_A_ROW:
        unsaved = log.failures("opening_database", "", saved_at)
    if unsaved or (lacks_database_at or 0) > saved_at:
        yield _unsaved(profile.name, unsaved, unsaved.first_at if unsaved else lacks_database_at)
    elif (recent := log.failures("saving", "", now - HOUR_S)) and recent.total >= _UNSAVED_PER_HOUR:
        since = min(unbroken(log.times("saving"), HOUR_S / 2), default=now)
        yield _unsaved(profile.name, recent, since, saved_since=True)


def _unsaved(
    profile: str, failures: Failures | None, since: float | None, saved_since: bool = False
) -> Finding:
    error = failures.error if failures else None
    writes = failures and counted(failures.total, failures.is_cut, "write")
    if saved_since:
        message = f"Hermes fails to save some messages: {writes} to state.db failed in an hour."
    else:
        why = f"{writes} to state.db failed, and none has succeeded since"
        message = f"Hermes cannot save messages: {why if writes else 'it cannot open state.db'}."
    return Finding(
        id=identify("messages_unsaved", profile),
        kind="messages_unsaved",
        severity="warning" if saved_since else "critical",
        profile=profile,
        subject="state.db",
        message=message,
        detail=error,
        facts=SavingFacts(
            failures=failures.total if failures else None,
            at_least=bool(failures and failures.is_cut),
            saved_since=saved_since,
            error=error,
        ),
        since=time_of(since),
        link=link("logs", level="warning", q="session", profile=profile),
        fix="Check the free space, the file's permissions and what holds its lock. If the error "
        "tells of damage, repair the database. Then restart the gateway.",
        command=hermes(profile, "doctor"),
    )


def resource_exhausted(gateway: Gateway, log: LogHealth, now: float) -> Iterator[Finding]:
    """The log tells this also of a process that cannot be seen, and of any disk."""
    for resource, (words, fix) in _RESOURCES.items():
        after, is_of_process = now - _EXHAUSTED_FOR_S, resource == "descriptors"
        if is_of_process and gateway.started_at:
            after = max(after, gateway.started_at.timestamp())
        if not (failures := log.failures(resource, "", after)):
            continue
        yield Finding(
            id=identify("resource_exhausted", gateway.profile, resource),
            kind="resource_exhausted",
            severity="critical" if failures.total > 1 else "warning",
            profile=gateway.profile,
            subject=resource,
            message=f"Hermes has run out of {words}.",
            detail=failures.error,
            facts=ResourceFacts(resource=resource, error=failures.error),
            since=time_of(min(unbroken(log.times(resource), _EXHAUSTED_FOR_S), default=now)),
            link=link("logs", level="warning", profile=gateway.profile),
            fix=fix,
            command=hermes(gateway.profile, "gateway", "restart") if is_of_process else None,
        )
