"""Keeps each conversation's turns in step with its messages, its log and its costs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from hermes_watch.core.clocks import zone_of_log
from hermes_watch.core.collector import Collector, Reading, Scope, is_partial
from hermes_watch.core.facts import SAVE_FACTS
from hermes_watch.core.sources import Source
from hermes_watch.errors import SourceError
from hermes_watch.features.activity import ACTIVITY, ACTIVITY_CHANGES
from hermes_watch.features.costs import COST_CHANGES, COSTS
from hermes_watch.features.logs import AGENT_LOG, LOG_CHANGES
from hermes_watch.features.sessions import Feed, SessionIndex, redo_changed
from hermes_watch.features.turns.rows import ConversationTurns, LastTurns
from hermes_watch.features.turns.tables import OPEN, STORED_TIMINGS, TurnIndex, TurnRow
from hermes_watch.hermes.files import modified_at
from hermes_watch.hermes.request_dumps import newest_dumps, read_failure

_Dumps = Callable[[], Mapping[str, Path]]


def _sources(scope: Scope) -> list[Source]:
    """A gateway that serves several profiles logs all their turns in the default one."""
    log = AGENT_LOG.all_sources(Scope(scope.core, scope.home.default_profile))
    return [Source(scope.profile.config_file), *log]


def _read(reading: Reading[int]) -> int:
    """Returns Hermes's time limit for an approval."""
    profile, default = reading.profile, reading.scope.home.default_profile
    timeout_s = reading.config().approval_timeout_s
    if is_partial(reading.problems):
        return timeout_s
    own = (ACTIVITY_CHANGES, COST_CHANGES, LOG_CHANGES, STORED_TIMINGS)
    feeds = [Feed(name, profile.name) for name in own]
    if profile != default:
        feeds.append(Feed(LOG_CHANGES, default.name))
        if reading.result_of(AGENT_LOG, default).is_partial:
            reading.unfinished(default.agent_log, 0, "Is being read.")
            return timeout_s
    dumps = cache(partial(newest_dumps, profile))
    redo_changed(reading, "turns", feeds, partial(_redo, reading, timeout_s, dumps))
    reading.scope.core.scheduler.wake(SAVE_FACTS)
    return timeout_s


def _redo(reading: Reading[int], timeout_s: int, dumps: _Dumps, ids: Iterable[str]) -> list[str]:
    profile, zone = reading.profile.name, zone_of_log(reading.use(COSTS).log_clock)
    unanswered: dict[str, TurnRow] = {}
    with reading.index.writing() as tables:
        sessions, index = SessionIndex(tables, profile), TurnIndex(tables, profile)
        for each in ids:
            conversation, turns = sessions.conversation_of(each), LastTurns(0, [], [])
            if conversation and conversation.id == each:
                turns = ConversationTurns(tables, profile, conversation, zone, timeout_s).work_out()
            index.keep(turns.new_timings)
            index.replace(each, turns.from_number, turns.rows)
            if conversation and turns.rows and turns.rows[-1].state == OPEN:
                session = sessions.row(conversation.session_ids[-1])
                unanswered |= {session.id: turns.rows[-1]} if session and session.ended else {}
    if failed := list(_failed_by_dump(dumps, unanswered)):
        with reading.index.writing() as tables:
            for row in failed:
                TurnIndex(tables, profile).replace(row.conversation_id, row.number, [row])
    return []


def _failed_by_dump(dumps: _Dumps, unanswered: Mapping[str, TurnRow]) -> Iterator[TurnRow]:
    """`hermes -z` turns the log off, so only the request that it saves shows that it gave up."""
    for session_id, row in unanswered.items():
        # A dump is only a help, so one that cannot be read leaves its turn interrupted.
        with suppress(SourceError):
            path = dumps().get(session_id)
            if path and (modified_at(path) or 0) >= row.at and (reason := read_failure(path)):
                yield row._replace(state="failed", reason=reason)


TURNS = Collector("turns", _sources, _read, uses=[COSTS, ACTIVITY])
