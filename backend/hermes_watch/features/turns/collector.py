"""Keeps each conversation's turns in step with its messages, its log and its costs."""

from collections.abc import Iterable
from functools import cache, partial

from hermes_watch.core.clocks import zone_of_log
from hermes_watch.core.collector import Collector, Reading, Scope, is_partial
from hermes_watch.core.facts import SAVE_FACTS
from hermes_watch.core.sources import Source
from hermes_watch.features.activity import ACTIVITY, ACTIVITY_CHANGES
from hermes_watch.features.costs import COST_CHANGES, COSTS
from hermes_watch.features.logs import AGENT_LOG, LOG_CHANGES
from hermes_watch.features.sessions import Feed, SessionIndex, redo_changed
from hermes_watch.features.turns.rows import ConversationTurns, LastTurns
from hermes_watch.features.turns.saved_failures import Dumps, may_have_failed, with_failures
from hermes_watch.features.turns.tables import STORED_TIMINGS, TurnIndex, TurnRow
from hermes_watch.hermes.request_dumps import all_dumps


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
    dumps = cache(partial(all_dumps, profile))
    redo_changed(reading, "turns", feeds, partial(_redo, reading, timeout_s, dumps))
    reading.scope.core.scheduler.wake(SAVE_FACTS)
    return timeout_s


def _redo(reading: Reading[int], timeout_s: int, dumps: Dumps, ids: Iterable[str]) -> list[str]:
    profile, zone = reading.profile.name, zone_of_log(reading.use(COSTS).log_clock)
    in_doubt: dict[str, list[TurnRow]] = {}
    with reading.index.writing() as tables:
        sessions, index = SessionIndex(tables, profile), TurnIndex(tables, profile)
        for each in ids:
            conversation, turns = sessions.conversation_of(each), LastTurns(0, [], [])
            if conversation and conversation.id == each:
                turns = ConversationTurns(tables, profile, conversation, zone, timeout_s).work_out()
            index.keep(turns.new_timings)
            index.replace(each, turns.from_number, turns.rows)
            if conversation and turns.rows and (last := sessions.row(conversation.session_ids[-1])):
                is_in_doubt = any(may_have_failed(row, last.ended) for row in turns.rows)
                in_doubt |= {last.id: turns.rows} if is_in_doubt else {}
    # The home is never read while the index is being written.
    for session_id, rows in in_doubt.items():
        if (found := with_failures(rows, session_id, dumps)) != rows:
            with reading.index.writing() as tables:
                TurnIndex(tables, profile).replace(rows[0].conversation_id, rows[0].number, found)
    return []


TURNS = Collector("turns", _sources, _read, uses=[COSTS, ACTIVITY])
