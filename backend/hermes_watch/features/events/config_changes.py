"""Notes which settings have changed, and that .env has been written. That file is never opened."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from hermes_watch.core.collector import Collector
from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import Source
from hermes_watch.core.wording import link, listed
from hermes_watch.features.events.baselines import Baseline, Comparison
from hermes_watch.features.events.models import NewEvent
from hermes_watch.hermes.config_keys import ConfigKeys, read_config_keys
from hermes_watch.hermes.home import Profile

# An editor can empty a file, or move it away, before it writes it. So a change must be this old.
_SETTLES_IN_S = 0.5

CONFIG_KEYS: Collector[ConfigKeys | None] = Collector(
    None,
    lambda scope: [Source(scope.profile.config_file)],
    lambda reading: reading.load(reading.profile.config_file, read_config_keys),
)


class _Saved(msgspec.Struct):
    modified_at: float
    values: dict[str, str | None]


_CONFIG, _ENV = Baseline("config", _Saved), Baseline("env", float)


def config_sentence(keys: Sequence[str], values: Mapping[str, Any]) -> str:
    if len(keys) == 1 and keys[0] in values:
        before, after = (each or "unset" for each in values[keys[0]])
        return f"The setting {keys[0]} changed from {before} to {after}."
    return f"The setting{'s' if len(keys) > 1 else ''} {listed(keys)} changed."


def _last_read(core: Core) -> dict[str, ConfigKeys]:
    return {}


def _note(core: Core) -> None:
    for profile in core.home.profiles():
        with suppress(OSError):
            _note_config(core, profile)
        with suppress(OSError):
            _note_env(core, profile)


def _note_config(core: Core, profile: Profile) -> None:
    now, result = time.time(), core.get(CONFIG_KEYS, profile)
    status = os.stat(profile.config_file) if os.path.lexists(profile.config_file) else None
    if result.problems or not (keys := result.value):
        return
    if 0 <= time.time() - (status or os.stat(profile.path)).st_ctime < _SETTLES_IN_S:
        core.scheduler.run_again_in(NOTE_SETTINGS, _SETTLES_IN_S)
        return
    last_read = core.service(_last_read)
    tell = partial(_tell_config, profile.name, keys, last_read.get(profile.name), status)
    if _CONFIG.compare(core, profile.name, keys, now, tell):
        last_read[profile.name] = keys


def _tell_config(
    profile: str,
    keys: ConfigKeys,
    last_read: ConfigKeys | None,
    status: os.stat_result | None,
    comparison: Comparison[_Saved],
) -> tuple[_Saved, list[NewEvent]]:
    before, new = comparison.before, keys.values
    saved = _Saved(status.st_mtime if status else 0, new)
    if before is None or before == saved:
        return saved, []
    old = before.values
    changed = old.keys() ^ new.keys() | {k for k in old.keys() & new.keys() if old[k] != new[k]}
    if last_read:
        prints = keys.fingerprints.items()
        changed |= {
            k for k, p in prints if new[k] is None and last_read.fingerprints.get(k, p) != p
        }
    if not changed:
        return saved, []
    # A value that is hidden on either side is shown on neither.
    shown = (k for k in changed if old.get(k, "") is not None and new.get(k, "") is not None)
    names, values = sorted(changed), {key: [old.get(key), new.get(key)] for key in shown}
    at = _written_at(status, before.modified_at, comparison.at)
    return saved, [
        NewEvent(
            "config_changed",
            profile,
            at,
            config_sentence(names, values),
            link("system", profile=profile),
            "config.yaml",
            {"keys": names, "values": values},
            not_before=None if status else comparison.not_before,
        )
    ]


def _note_env(core: Core, profile: Profile) -> None:
    now, path = time.time(), profile.path / ".env"
    status = os.stat(path) if os.path.lexists(path) else None
    modified_at = status.st_mtime if status else 0

    def tell(comparison: Comparison[float]) -> tuple[float, list[NewEvent]]:
        if not status or comparison.before is None or comparison.before == modified_at:
            return modified_at, []
        at, page = _written_at(status, comparison.before, now), link("system", profile=profile.name)
        message = "The file .env was written."
        event = NewEvent("config_changed", profile.name, at, message, page, ".env", key=".env")
        return modified_at, [event]

    _ENV.compare(core, profile.name, modified_at, now, tell)


def _written_at(status: os.stat_result | None, modified_before: float, now: float) -> float:
    """A file that is put back from a copy can carry an old mtime, but not an old ctime."""
    if not status:
        return now
    return min(status.st_mtime if status.st_mtime > modified_before else status.st_ctime, now)


NOTE_SETTINGS = Job(
    "note_settings", _note, every_s=30, topics={"system"}, least_gap_s=1, start_after_s=1
)
