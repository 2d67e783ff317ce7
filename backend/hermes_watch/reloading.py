"""Applies the config file again when it changes. After a bad edit, the last good settings stay."""

import logging
import os

from hermes_watch.alerts.channels import open_channels
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.model import Section
from hermes_watch.core.scheduler import Job
from hermes_watch.errors import SettingsError
from hermes_watch.findings.config_edits import config_invalid, config_needs_restart
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.settings import ConfigFile, Settings

# An editor can empty or remove a file as it saves, so a change must have lasted this long.
SETTLE_S = 0.3
# These apply at once, as every [section] does. The others decide how the server is built.
_LIVE_OPTIONS = ("ink_dir", "keep_transcripts")

log = logging.getLogger(__name__)


def is_live(name: str) -> bool:
    default = Settings.model_fields[name].get_default(call_default_factory=True)
    return name in _LIVE_OPTIONS or isinstance(default, Section | dict)


def reloading(settings: Settings) -> list[Feature]:
    """Returns no feature where there is no file to follow. A pipe can be read only once."""
    if not settings.loaded or _is_special(settings.loaded[0]):
        return []
    return [Feature("config", jobs=[_Reloader(*settings.loaded).job])]


class _Reloader:
    def __init__(self, file: ConfigFile, at_start: Settings) -> None:
        self._file, self._at_start, self._last_good = file, at_start, at_start
        self._seen: Stamp | None = None
        self._is_pending = True
        # It takes one `stat` a second. File events would mean watching all of ~/.config.
        self.job = Job("reload_config", self._look, every_s=1, start_after_s=1, cpu_share=None)

    def _look(self, core: Core) -> None:
        before, self._seen = self._seen, stamp(self._file.path)
        if self._seen != before:
            self._is_pending = True
            core.scheduler.run_again_in(self.job, SETTLE_S)
        elif self._is_pending:
            self._reload(core)
            self._is_pending = False

    def _reload(self, core: Core) -> None:
        path, runner = self._file.path, core.service(CheckRunner)
        try:
            if _is_special(self._file):
                raise SettingsError("not a regular file")
            fresh = self._file.load()
            if stamp(path) != self._seen:
                return
            if fresh.alerts != core.settings.alerts:
                open_channels(fresh.alerts)
        except SettingsError as error:
            reason = str(error).removeprefix(f"{path}: ")
            log.warning("The last good settings stay in use. %s: %s", path, reason)
            runner.config_findings = [config_invalid(path, reason)]
        else:
            edited = {n: v for n, v in _changes(self._last_good, fresh).items() if is_live(n)}
            self._last_good = fresh
            if edited:
                core.use_settings(core.settings.model_copy(update=edited))
            waiting = [n for n in _changes(self._at_start, fresh) if not is_live(n)]
            runner.config_findings = [config_needs_restart(path, waiting)] if waiting else []
        runner.publish()


def _changes(before: Settings, after: Settings) -> dict[str, object]:
    return {name: value for name, value in after if value != getattr(before, name)}


def _is_special(file: ConfigFile) -> bool:
    return os.path.exists(file.path) and not os.path.isfile(file.path)
