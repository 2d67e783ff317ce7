"""The conversations of one profile, and what is known of them without reading a message."""

from dataclasses import dataclass, field, replace

from hermes_watch.analysis.conversations.lineage import Lineage, link_facts, retrace, trace_lineage
from hermes_watch.collectors.base import Collect, Collector, Reading, Scope
from hermes_watch.collectors.conversations.outlines import Outlines
from hermes_watch.collectors.conversations.ranking import Rankings
from hermes_watch.collectors.logs.activity import ACTIVITY, Activity
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.catalogues import (
    models_dev_file,
    openrouter_file,
    read_models_dev,
    read_openrouter,
)
from hermes_watch.hermes.change_log import ChangeLog
from hermes_watch.hermes.context_windows import Catalogues, probe_file, read_probed
from hermes_watch.hermes.gateway_chats import mirror_file, read_mirrored_sizes
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.sessions.table import SessionTable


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


def _catalogue_sources(scope: Scope) -> list[Source]:
    profile = scope.profile
    files = probe_file(profile), models_dev_file(profile), openrouter_file(profile)
    return [*map(Source, (profile.config_file, *files))]


def _read_catalogues(reading: Reading[Catalogues]) -> Catalogues:
    profile = reading.profile
    return Catalogues(
        reading.config().context,
        reading.load(probe_file(profile), read_probed) or {},
        reading.load(models_dev_file(profile), lambda path: read_models_dev(path).windows) or {},
        reading.load(openrouter_file(profile), lambda path: read_openrouter(path).windows) or {},
    )


# Apart, so that a new message does not cause megabytes of catalogue to be parsed.
_CATALOGUES = Collector("windows", _catalogue_sources, _read_catalogues)
_MIRROR: Collector[dict[str, int]] = Collector(
    "gateway chats",
    lambda scope: [Source(mirror_file(scope.profile))],
    lambda reading: reading.load(mirror_file(reading.profile), read_mirrored_sizes) or {},
)


def _sources(scope: Scope) -> list[Source]:
    parts = SESSIONS, ACTIVITY, _CATALOGUES, _MIRROR
    return [source for part in parts for source in part.sources(scope)]


def new_index(table: SessionTable, profile: Profile, collect: Collect) -> Index:
    activity = collect(ACTIVITY, profile).value
    return Index(
        table,
        trace_lineage(table.rows),
        activity,
        activity.changes.revision,
        collect(_CATALOGUES, profile).value,
        collect(_MIRROR, profile).value,
        Outlines(),
        Rankings(ChangeLog(), 0, {}),
    )


def _read(reading: Reading[Index]) -> Index:
    table, previous = reading.use(SESSIONS) or SessionTable(), reading.previous
    activity, catalogues, sizes = (
        reading.use(ACTIVITY),
        reading.use(_CATALOGUES),
        reading.use(_MIRROR),
    )
    if previous is None:
        return new_index(table, reading.profile, reading.collect)
    changed, lineage, logged = (
        table.changed_since(previous.table),
        previous.lineage,
        activity.changes.revision,
    )
    if relinked := {i for i in changed if _links(previous.table, i) != _links(table, i)}:
        lineage, family = retrace(lineage, table.rows, relinked)
        changed |= family
    changed |= activity.changes.since(previous.logged)
    if sizes is not previous.mirrored_sizes:
        changed |= {session_id for session_id, _ in sizes.items() ^ previous.mirrored_sizes.items()}
    changed |= {lineage.thread_of[each].id for each in changed if each in lineage.thread_of}
    rankings = replace(previous.rankings, revision=previous.rankings.changes.note(changed))
    if activity is not previous.activity or catalogues is not previous.catalogues:
        rankings = Rankings(ChangeLog(), 0, {})
    return Index(table, lineage, activity, logged, catalogues, sizes, previous.outlines, rankings)


def _links(table: SessionTable, session_id: str) -> object:
    return (row := table.rows.get(session_id)) and link_facts(row)


CONVERSATIONS = Collector("conversations", _sources, _read, max_age_s=SESSIONS.max_age_s)
