"""Replies that the gateway could not send."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import attrgetter

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import link, plural
from hermes_watch.features.activity.collector import ACTIVITY
from hermes_watch.features.activity.tables import ActivityIndex, ActivityRow
from hermes_watch.units import DAY_S


class UndeliveredFacts(Model):
    platform: str
    replies: int
    error: str | None


def replies_undelivered(
    profile: str, deliveries: Sequence[ActivityRow], now: float
) -> Iterator[Finding]:
    """A reply counts for a day, or until a later one reaches the same chat."""
    by_chat: dict[str, list[ActivityRow]] = defaultdict(list)
    lost: dict[str, list[ActivityRow]] = defaultdict(list)
    for row in sorted(deliveries, key=attrgetter("at"), reverse=True):
        # The chat's name follows its address, where it has one.
        by_chat[(row.target or "").partition(" (")[0]].append(row)
    for chat, rows in by_chat.items():
        since_success = takewhile(lambda row: row.status != "ok", rows)
        failed = [row for row in since_success if row.status == "error"]
        if failed and now - failed[0].at < DAY_S:
            lost[chat.partition(":")[0]] += failed
    for platform, rows in lost.items():
        error = max(rows, key=attrgetter("at")).error
        yield Finding(
            id=identify("replies_undelivered", profile, platform),
            kind="replies_undelivered",
            severity="warning",
            profile=profile,
            subject=platform,
            message=f"{plural(len(rows), 'reply', 'replies')} could not be sent on {platform}.",
            detail=error,
            facts=UndeliveredFacts(platform=platform, replies=len(rows), error=error),
            since=time_of(min(row.at for row in rows)),
            link=link("activity", kind="message", status="error", profile=profile),
            fix="Read them in their conversations, and check that the bot may write there.",
        )


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    for each in context.use(ACTIVITY):
        with context.core.index.reading() as tables:
            deliveries = ActivityIndex(tables, each.profile.name).deliveries()
        yield from replies_undelivered(each.profile.name, deliveries, context.now.timestamp())


CHECK_DELIVERIES = Check(
    "deliveries",
    _check,
    [Kind("replies_undelivered", UndeliveredFacts, rank=105)],
    uses=[ACTIVITY],
    limits=Section,
    least_gap_s=10,
)
