"""What a profile's conversations are made from, besides the rows in the index."""

from dataclasses import dataclass, replace

from hermes_watch.core.collector import Collector, Reading, Scope, no_sources
from hermes_watch.core.recent import Recent
from hermes_watch.core.sources import Source
from hermes_watch.features.conversations.call_history import CallHistories
from hermes_watch.features.conversations.outlines import OutlineCache
from hermes_watch.features.logs import AGENT_LOG, PLUGIN_LOG
from hermes_watch.features.sessions import SESSIONS, SessionTable
from hermes_watch.hermes.catalogues import (
    models_dev_file,
    openrouter_file,
    read_models_dev,
    read_openrouter,
)
from hermes_watch.hermes.context_windows import Catalogues, probe_file, read_probed
from hermes_watch.hermes.gateway_chats import mirror_file, read_mirrored_sizes

_MOST_REMEMBERED = 800


@dataclass(frozen=True, eq=False)
class ConversationSources:
    table: SessionTable | None
    catalogues: Catalogues
    mirrored_sizes: dict[str, int]
    outlines: OutlineCache
    call_histories: CallHistories
    remembered: Recent[tuple[str, str], tuple[object, object]]
    """This caches recent results for each conversation, with the inputs that they came from."""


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


def _read(reading: Reading[ConversationSources]) -> ConversationSources:
    previous, catalogues = reading.previous, reading.use(CATALOGUES)
    has_same_windows = previous and previous.catalogues is catalogues
    return ConversationSources(
        reading.use(SESSIONS),
        catalogues,
        reading.use(MIRRORED_SIZES),
        previous.outlines if previous else OutlineCache(),
        previous.call_histories if previous else CallHistories(),
        previous.remembered if previous and has_same_windows else Recent(_MOST_REMEMBERED),
    )


# These are collectors of their own, so that a new message does not cause them to be parsed again.
CATALOGUES = Collector(None, _catalogue_sources, _read_catalogues)
MIRRORED_SIZES: Collector[dict[str, int]] = Collector(
    None,
    lambda scope: [Source(mirror_file(scope.profile))],
    lambda reading: reading.load(mirror_file(reading.profile), read_mirrored_sizes) or {},
)
# What needs only the messages, as a search does, need not wait for the logs.
WITHOUT_LOGS = Collector(None, no_sources, _read, uses=[SESSIONS, CATALOGUES, MIRRORED_SIZES])
CONVERSATIONS: Collector[ConversationSources] = Collector(
    "conversations",
    no_sources,
    # Each copy is a new result, which has the collectors that use this one read again.
    lambda reading: replace(reading.use(WITHOUT_LOGS)),
    uses=[WITHOUT_LOGS, AGENT_LOG, PLUGIN_LOG],
)
