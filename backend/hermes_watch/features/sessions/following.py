"""Lets a collector redo each conversation that has changed, the one last active first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hermes_watch.core.collector import Reading
from hermes_watch.core.index import IN_LIST, Tables, as_json

_CHANGES_PER_STEP, _CONVERSATIONS_PER_STEP = 500, 8
_FAILED = -1


class Feed(NamedTuple):
    """This names a feed of changes whose keys are session ids."""

    name: str
    profile: str


def redo_changed(
    reading: Reading[Any],
    queue: str,
    feeds: Sequence[Feed],
    redo: Callable[[Iterable[str]], Sequence[str]],
) -> None:
    """`redo` takes ids that may no longer be conversations, and returns those it could not read.

    Those go to the end of the queue, so that one damaged conversation holds up no other.
    """
    profile = reading.profile.name
    while True:
        with reading.index.writing() as tables:
            has_more = any(_take(tables, queue, profile, feed) for feed in feeds)
            due = tables.due(queue, profile, _CONVERSATIONS_PER_STEP)
        if not due and not has_more:
            return None
        is_retry = not has_more and set(due.values()) == {_FAILED}
        if not is_retry and not reading.has_time():
            return _report_progress(reading, queue, is_counted=not has_more)
        if not has_more:
            begun: list[str] = []
            failed = redo(due if is_retry else _while_there_is_time(reading, due, begun))
            with reading.index.writing() as tables:
                tables.mark_done(queue, profile, begun or due)
                tables.mark_due(queue, profile, dict.fromkeys(failed, _FAILED))
            if is_retry and failed:
                return None


def _while_there_is_time(
    reading: Reading[Any], ids: Iterable[str], begun: list[str]
) -> Iterator[str]:
    """If each is redone as it is taken, a request waits for one and not for a whole step."""
    for each in ids:
        if begun and not reading.has_time():
            return
        begun.append(each)
        yield each


def _take(tables: Tables, queue: str, profile: str, feed: Feed) -> bool:
    """Moves some changes from a feed to the queue, and tells whether more may be left."""
    place = f"{queue} follow {feed.name} of {feed.profile}"
    after = tables.state(profile, place, int) or 0
    if changes := tables.changes(*feed, after, _CHANGES_PER_STEP):
        conversations = tables.rows(
            "SELECT conversation_id, max(coalesce(last_active_at, 0)) FROM sessions "
            f"WHERE profile = ? AND id {IN_LIST} GROUP BY +conversation_id",
            *(profile, as_json([*changes])),
        )
        # A session's own id is queued too, since it may have named a conversation until now.
        own = dict.fromkeys(changes, 0) if feed.profile == profile else {}
        tables.mark_due(queue, profile, own | dict(conversations))
        tables.set_state(profile, place, max(changes.values()))
    return len(changes) == _CHANGES_PER_STEP


def _report_progress(reading: Reading[Any], queue: str, is_counted: bool) -> None:
    profile = reading.profile
    with reading.index.reading() as tables:
        left = tables.count_due(queue, profile.name)
        sessions = tables.value("SELECT count(*) FROM sessions WHERE profile = ?", profile.name)
    done = max(1 - left / max(sessions, 1), 0) if is_counted else 0
    message = f"Its {queue} are being read, {done:.0%} so far, the newest first."
    reading.unfinished(profile.state_db, done, message)
