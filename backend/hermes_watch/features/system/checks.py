"""Raises the finding for a database that is large, or is growing fast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Amount, Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.model import Model, Problem, Section, time_of
from hermes_watch.core.wording import hermes, link, size
from hermes_watch.errors import SourceError
from hermes_watch.features.system.footprint import database_size
from hermes_watch.features.system.gateway import GATEWAY
from hermes_watch.units import DAY_S, HOUR_S

_MB = 2**20
_NOTE_SIZE_EVERY_S = HOUR_S


class DatabaseFacts(Model):
    cause: Literal["growth", "wal", "size"]
    size_bytes: int
    wal_bytes: int
    grown_bytes: int | None = Field(description="Within the last day, as far as we saw it.")
    free_bytes: int | None


class DatabaseLimits(Section):
    database_mb: Amount = 5120
    database_mb_per_day: Amount = 500
    wal_mb: Amount = 256


@dataclass(frozen=True)
class MeasuredDatabase:
    profile: str
    size_bytes: int
    wal_bytes: int = 0
    free_bytes: int | None = None
    earlier: Sequence[tuple[float, int]] = ()
    """These are the times and sizes that were noted within the last day."""
    served_by: str | None = None
    """This names the other profile whose gateway holds the database open."""


def database_growth(database: MeasuredDatabase, limits: DatabaseLimits) -> Iterator[Finding]:
    profile, free = database.profile, database.free_bytes
    since, smallest = min(database.earlier, key=lambda s: (s[1], -s[0]), default=(None, None))
    grown = None if smallest is None else max(database.size_bytes - smallest, 0)
    cause: Literal["growth", "wal", "size"]
    fix = (
        "Prune old sessions. To give the space back, stop the gateway and every chat, "
        "and run `hermes sessions optimize`."
    )
    command = hermes(profile, "sessions", "prune", "--older-than", "30")
    if grown and grown >= limits.database_mb_per_day * _MB:
        cause = "growth"
        message = f"state.db grew by {size(grown)} within a day, to {size(database.size_bytes)}."
    elif database.wal_bytes >= limits.wal_mb * _MB:
        cause, since = "wal", None
        message = f"The write-ahead log of state.db has reached {size(database.wal_bytes)}."
        fix = "Close any program that keeps the database open, then restart the gateway."
        command = hermes(database.served_by or profile, "gateway", "restart")
    elif database.size_bytes >= limits.database_mb * _MB:
        cause, since = "size", None
        message = f"state.db has reached {size(database.size_bytes)}."
    else:
        return
    fills_the_disk = free is not None and free < (grown or 0)
    yield Finding(
        id=identify("database_growth", profile),
        kind="database_growth",
        severity="critical" if fills_the_disk else "warning",
        profile=profile,
        subject="state.db",
        message=message,
        facts=DatabaseFacts(
            cause=cause,
            size_bytes=database.size_bytes,
            wal_bytes=database.wal_bytes,
            grown_bytes=grown,
            free_bytes=free,
        ),
        since=time_of(since),
        link=link("system", profile=profile),
        fix=fix,
        command=command,
    )


def _check(context: CheckContext[DatabaseLimits]) -> Iterator[Finding]:
    for profile in context.core.home.profiles():
        if found := database_size(profile.state_db, None):
            earlier = _earlier_sizes(context, profile.name, found.size_bytes)
            sizes = found.size_bytes, found.wal_bytes, found.disk_free_bytes
            served_by = context.core.get(GATEWAY, profile).value.gateway.served_by
            yield from database_growth(
                MeasuredDatabase(profile.name, *sizes, earlier, served_by), context.limits
            )


def _earlier_sizes(
    context: CheckContext[DatabaseLimits], profile: str, size_bytes: int
) -> list[tuple[float, int]]:
    """Notes the size once an hour, and returns the sizes of the last day."""
    now, store = context.now.timestamp(), context.core.store
    sql = "SELECT at, size_bytes FROM database_sizes WHERE profile = ? AND at >= ? ORDER BY at"
    try:
        with store.transaction() as connection:
            sizes: list[tuple[float, int]] = connection.execute(
                sql, (profile, now - DAY_S)
            ).fetchall()
            if not sizes or now - sizes[-1][0] >= _NOTE_SIZE_EVERY_S:
                connection.execute("DELETE FROM database_sizes WHERE at < ?", [now - DAY_S])
                connection.execute(
                    "INSERT INTO database_sizes VALUES (?, ?, ?)", (profile, now, size_bytes)
                )
                sizes.append((now, size_bytes))
    except SourceError as error:
        context.problems.append(
            Problem(source=str(store.path), message=str(error), kind=error.kind)
        )
        return []
    return sizes


CHECK_DATABASES = Check(
    "databases", _check, [Kind("database_growth", DatabaseFacts, rank=170)], [], DatabaseLimits
)
