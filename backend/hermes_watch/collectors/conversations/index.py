"""The conversations of one profile, and what is known of them without reading a message."""

from dataclasses import dataclass, field, replace

from hermes_watch.analysis.conversations.lineage import Lineage, link_facts, retrace, trace_lineage
from hermes_watch.collectors.base import Collect, Collector, Reading, Scope
from hermes_watch.collectors.conversations.context_sources import CATALOGUES, MIRRORED_SIZES
from hermes_watch.collectors.conversations.outlines import Outlines
from hermes_watch.collectors.conversations.ranking import Rankings
from hermes_watch.collectors.logs.activity import ACTIVITY, Activity
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.context_windows import Catalogues
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.recent import Recent

_MOST_SUMMARIES = 400


@dataclass(frozen=True)
class Index:
    table: SessionTable
    lineage: Lineage
    activity: Activity
    logged: int = field(compare=False)
    """The activity's revision."""
    catalogues: Catalogues
    mirrored_sizes: dict[str, int]
    outlines: Outlines
    rankings: Rankings = field(compare=False)
    """Of conversations and of sessions."""
    summaries: Recent[str, tuple[object, object]] = field(compare=False)
    """Of the conversations listed lately, each after what it rests on."""


def _sources(scope: Scope) -> list[Source]:
    parts = SESSIONS, ACTIVITY, CATALOGUES, MIRRORED_SIZES
    return [source for part in parts for source in part.sources(scope)]


def new_index(table: SessionTable, activity: Activity, profile: Profile, collect: Collect) -> Index:
    return Index(
        table,
        trace_lineage(table.rows),
        activity,
        activity.changes.revision,
        collect(CATALOGUES, profile).value,
        collect(MIRRORED_SIZES, profile).value,
        Outlines(),
        Rankings(),
        Recent(_MOST_SUMMARIES),
    )


def _read(reading: Reading[Index]) -> Index:
    table, previous = reading.use(SESSIONS) or SessionTable(), reading.previous
    activity = reading.use(ACTIVITY)
    catalogues, sizes = reading.use(CATALOGUES), reading.use(MIRRORED_SIZES)
    if previous is None:
        return new_index(table, activity, reading.profile, reading.collect)
    changed, lineage = table.changed_since(previous.table), previous.lineage
    logged = activity.changes.revision
    if relinked := {i for i in changed if _links(previous.table, i) != _links(table, i)}:
        lineage, family = retrace(lineage, table.rows, relinked)
        changed |= family
    changed |= activity.changes.since(previous.logged)
    if sizes is not previous.mirrored_sizes:
        changed |= {session_id for session_id, _ in sizes.items() ^ previous.mirrored_sizes.items()}
    changed |= {lineage.thread_of[each].id for each in changed if each in lineage.thread_of}
    rankings = replace(previous.rankings, revision=previous.rankings.changes.note(changed))
    outlines, summaries = previous.outlines, previous.summaries
    if activity is not previous.activity or catalogues is not previous.catalogues:
        rankings, summaries = Rankings(), Recent(_MOST_SUMMARIES)
    return Index(table, lineage, activity, logged, catalogues, sizes, outlines, rankings, summaries)


def _links(table: SessionTable, session_id: str) -> object:
    return (row := table.rows.get(session_id)) and link_facts(row)


CONVERSATIONS = Collector("conversations", _sources, _read, max_age_s=SESSIONS.max_age_s)
