"""The files that tell of context windows and prompt sizes, each cached apart from sessions."""

from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.catalogues import (
    models_dev_file,
    openrouter_file,
    read_models_dev,
    read_openrouter,
)
from hermes_watch.hermes.context_windows import Catalogues, probe_file, read_probed
from hermes_watch.hermes.gateway_chats import mirror_file, read_mirrored_sizes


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
CATALOGUES = Collector("windows", _catalogue_sources, _read_catalogues)
MIRRORED_SIZES: Collector[dict[str, int]] = Collector(
    "gateway chats",
    lambda scope: [Source(mirror_file(scope.profile))],
    lambda reading: reading.load(mirror_file(reading.profile), read_mirrored_sizes) or {},
)
