"""The conversations of one profile, and what is known of them without reading a message."""

from dataclasses import dataclass

from hermes_watch.analysis.lineage import Lineage, link_facts, trace_lineage
from hermes_watch.collectors.activity import ACTIVITY, Activity
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.conversations.outlines import Outlines
from hermes_watch.collectors.sessions import SESSIONS
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.gateway_chats import mirror_file, read_mirrored_sizes
from hermes_watch.hermes.sessions import SessionTable
from hermes_watch.hermes.windows import (
    Catalogues,
    catalogue_files,
    read_models_dev,
    read_openrouter,
    read_probed,
)


@dataclass(frozen=True)
class Index:
    table: SessionTable
    lineage: Lineage
    activity: Activity
    catalogues: Catalogues
    mirrored_sizes: dict[str, int]
    outlines: Outlines


def _catalogue_sources(scope: Scope) -> list[Source]:
    return [*map(Source, (scope.profile.config_file, *catalogue_files(scope.profile)))]


def _read_catalogues(reading: Reading[Catalogues]) -> Catalogues:
    probed, models_dev, openrouter = catalogue_files(reading.profile)
    return Catalogues(
        reading.config().context,
        reading.load(probed, read_probed) or {},
        reading.load(models_dev, read_models_dev) or {},
        reading.load(openrouter, read_openrouter) or {},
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


def _read(reading: Reading[Index]) -> Index:
    table, previous = reading.use(SESSIONS) or SessionTable(), reading.previous
    same_links = previous is not None and _same_links(previous.table, table)
    return Index(
        table,
        previous.lineage if previous and same_links else trace_lineage(table.rows),
        reading.use(ACTIVITY),
        reading.use(_CATALOGUES),
        reading.use(_MIRROR),
        previous.outlines if previous else Outlines(),
    )


def _same_links(before: SessionTable, after: SessionTable) -> bool:
    return before is after or (
        len(before.rows) == len(after.rows)
        and all(
            old is new or (old.id == new.id and link_facts(old) == link_facts(new))
            for old, new in zip(before.rows.values(), after.rows.values(), strict=True)
        )
    )


CONVERSATIONS = Collector("conversations", _sources, _read, max_age_s=SESSIONS.max_age_s)
