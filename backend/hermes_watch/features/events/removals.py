"""Notes that sessions have gone, by counting those that had begun when we last looked."""

import time
from functools import partial

import msgspec

from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.core.wording import link, plural
from hermes_watch.features.events.baselines import Baseline, Comparison
from hermes_watch.features.events.models import NewEvent
from hermes_watch.features.sessions import SESSIONS, SessionIndex
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.sessions.pruning import last_pruned_at


class _Saved(msgspec.Struct):
    sessions: int
    newest_start: float


_SESSIONS = Baseline("sessions", _Saved)


def removal_sentence(count: int) -> str:
    return f"{plural(count, 'session was', 'sessions were')} removed."


def _note(core: Core) -> None:
    now = time.time()
    for result in core.gather(SESSIONS, None).profiles:
        # A database that is missing, damaged or half read has not lost its sessions.
        is_whole = all(each.kind == "unknown_version" for each in result.problems)
        if result.value and is_whole and stamp(result.profile.state_db):
            with core.index.reading() as tables:
                index = SessionIndex(tables, result.profile.name)
                count, starts = index.count(), index.newest_starts(_MOST_NEW)
            if count == result.value.session_count:
                tell = partial(_tell, result.profile, count, starts)
                _SESSIONS.compare(core, result.profile.name, (count, starts[:1]), now, tell)


# If more than this many sessions begin between two looks, the others hide as many removals.
_MOST_NEW = 1000


def _tell(
    profile: Profile, count: int, starts: list[float], comparison: Comparison[_Saved]
) -> tuple[_Saved, list[NewEvent]]:
    before, after = comparison.before, _Saved(count, max(starts, default=0))
    if before is None:
        return after, []
    removed = before.sessions + sum(start > before.newest_start for start in starts) - count
    if removed <= 0:
        return after, []
    at, not_before = comparison.at, comparison.not_before
    if not_before and not_before < (pruned_at := last_pruned_at(profile.state_db) or 0) < at:
        at, not_before = pruned_at, None
    page, message = link("conversations", profile=profile.name), removal_sentence(removed)
    event = NewEvent("sessions_removed", profile.name, at, message, page, facts={"count": removed})
    return after, [event._replace(not_before=not_before)]


NOTE_REMOVALS = Job(
    "note_removals", _note, every_s=60, topics={"sessions"}, least_gap_s=5, start_after_s=1
)
