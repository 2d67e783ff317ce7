"""Plans the steps from how things stand to what the user wants, and back again."""

import os
import socket
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hermes_watch.errors import SettingsError
from hermes_watch.hermes.home import Home, Profile
from hermes_watch.plugin.install import install, plugin_folder, plugin_state, remove
from hermes_watch.reloading import is_live
from hermes_watch.settings import ConfigFile, checked_settings, default_config, read_config
from hermes_watch.setup.chats import shown
from hermes_watch.setup.config_text import setting_line, value_in, with_values
from hermes_watch.setup.record import Edit, Record, as_urls, read_record, record_path
from hermes_watch.setup.service import find_service
from hermes_watch.setup.steps import Step, save, saved_text

URLS = "alerts.urls"


@dataclass
class Wishes:
    """What is not wished for stays as it is."""

    values: dict[str, Any] = field(default_factory=dict)
    """These are by key, such as `budgets.daily_usd`. None takes a setting out."""
    plugin: bool | None = None
    start_at_login: bool | None = None


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """These are for the user to read once the steps are taken."""


class Installation:
    """How things stand. It refuses a config that cannot be used, and changes nothing."""

    def __init__(self, flags: Mapping[str, Any]) -> None:
        given = checked_settings({name: v for name, v in flags.items() if v is not None})
        self.path = path = (given.config or default_config()).absolute()
        if os.path.exists(path) and not os.path.isfile(path):
            raise SettingsError(f"{path}: not a regular file")
        self._file = ConfigFile(path, given)
        self.settings = self._file.settings_from(read_config(path) if os.path.exists(path) else "")
        self.text, self.record = saved_text(path), read_record(path)
        self.home, self.service = Home.locate(self.settings.home), find_service()
        # The service and later commands must find the folders that this command was given.
        folders = {"home": given.home, "state_dir": given.state_dir}
        self._folders = {key: os.path.abspath(at) for key, at in folders.items() if at}

    def value(self, key: str) -> Any:
        return value_in(self.text or "", key)

    def has_plugin(self) -> bool:
        return any(map(_has_plugin, self.home.profiles()))

    def plan(self, wishes: Wishes) -> Plan:
        plan, record = Plan(), (self.record or Record()).model_copy(deep=True)
        record.text_before = self._config_undone(record)[0] if self.record else self.text
        record.text_written = self.text
        values = {k: v for k, v in (self._folders | wishes.values).items() if v != self.value(k)}
        text = with_values(self.text or "", values)
        self._file.settings_from(text.removeprefix("\ufeff"))
        state_dir = self.settings.state_dir
        if state_dir and Path(os.path.realpath(state_dir)).is_relative_to(self.home.root):
            raise SettingsError(f"state_dir: {state_dir} is inside the Hermes home")
        for key, value in values.items():
            now, earlier = self.value(key), record.edits.get(key)
            record.edits[key] = Edit(before=earlier.undone(now) if earlier else now, written=value)
        # The service names the file, so it must exist.
        if values or (wishes.start_at_login and self.text is None):
            record.text_written = text
            plan.steps.append(self._writing_config(text, values))
        if wishes.plugin and not self.home.exists:
            raise SettingsError(
                f"There is no Hermes home at {self.home.root}. Name it with --home."
            )
        for profile in self.home.profiles() if wishes.plugin is not None else ():
            if _plan_plugin(plan, profile, bool(wishes.plugin)):
                record.had_plugin.setdefault(profile.path, _has_plugin(profile))
        needs_restart = any(not is_live(key.partition(".")[0]) for key in values)
        if wishes.start_at_login is not None:
            self._plan_service(plan, record, wishes.start_at_login, needs_restart)
        if plan.steps:
            # This comes first, so that whatever is done before a failure can be undone.
            path, kept = record_path(self.path), record.model_dump_json(indent=2)
            plan.steps.insert(0, Step(f"Note what to undo in {path}", partial(save, path, kept)))
            plan.notes += _warnings(bool(wishes.start_at_login))
        return plan

    def plan_undo(self) -> Plan:
        plan, record, service = Plan(), self.record, self.service
        if not record:
            return plan
        for path, before in record.service_texts.items():
            if service and saved_text(path) != before:
                if record.had_service_enabled:
                    plan.steps += [_saving(path, before), *service.starting()]
                else:
                    plan.steps += [*service.stopping(), _saving(path, before)]
        for folder, had_plugin in record.had_plugin.items():
            if folder.is_dir():
                _plan_plugin(plan, Profile(folder.name, folder), had_plugin)
        text, values = self._config_undone(record)
        if self.text is not None and text != self.text:
            plan.steps.append(self._writing_config(text, values))
        plan.steps.append(_saving(record_path(self.path), None))
        return plan

    def _config_undone(self, record: Record) -> tuple[str | None, dict[str, Any]]:
        """Returns the text without setup's edits, and the settings that differ in it."""
        undone = {key: edit.undone(self.value(key)) for key, edit in record.edits.items()}
        values = {key: value for key, value in undone.items() if value != self.value(key)}
        if self.text == record.text_written:
            return record.text_before, values
        text = self.text and with_values(self.text, values)
        return text if (text or "").strip() else record.text_before and "", values

    def _writing_config(self, text: str | None, values: Mapping[str, Any]) -> Step:
        def write() -> None:
            if saved_text(self.path) != self.text:
                raise SettingsError(f"{self.path} has changed meanwhile. Run setup again.")
            save(self.path, text)

        if text is None:
            return Step(f"Delete {self.path}", write)
        lines = [_shown_edit(key, value) for key, value in values.items()]
        return Step(f"Write {self.path}, which only you can read", write, lines)

    def _plan_service(self, plan: Plan, record: Record, is_wanted: bool, restarts: bool) -> None:
        if not (service := self.service):
            if is_wanted:
                raise SettingsError(
                    "Starting at login needs systemd or launchd. On Windows, use Task Scheduler."
                )
            return
        before = saved_text(service.path)
        text = service.text(self.path) if is_wanted else None
        if text != before:
            if service.path not in record.service_texts:
                record.service_texts[service.path] = before
                record.had_service_enabled = before is not None and service.is_enabled()
            plan.steps += [*(() if is_wanted else service.stopping()), _saving(service.path, text)]
        if not is_wanted:
            return
        is_running, settings = service.is_running(), self.settings
        if text != before or restarts or not (is_running and service.is_enabled()):
            plan.steps += service.starting()
            if not is_running and _is_taken(settings.host, settings.port):
                plan.notes.append(
                    f"Port {settings.port} is taken, so the service cannot serve. Stop what uses "
                    "it, or set another `port` in the config, and run setup again."
                )
            else:
                plan.notes.append(f"The service was started for {settings.url(settings.port)}/")
            plan.notes += service.notes()


def _has_plugin(profile: Profile) -> bool:
    return plugin_state(profile) in ("installed", "outdated")


def _plan_plugin(plan: Plan, profile: Profile, is_wanted: bool) -> bool:
    if plugin_state(profile) == ("installed" if is_wanted else "not_installed"):
        return False
    folder, config = plugin_folder(profile), profile.config_file
    if is_wanted:
        what = f"Write the plugin to {folder}, and enable it in {config}"
    else:
        what = f"Delete {folder}, and take it out of {config}"
    plan.steps.append(Step(what, lambda: list((install if is_wanted else remove)(profile))))
    note = "Hermes loads plugins only as it starts. For a gateway: hermes gateway restart"
    plan.notes += [note] * (note not in plan.notes)
    return True


def _saving(path: Path, text: str | None) -> Step:
    what = f"Delete {path}" if text is None else f"Write {path}"
    return Step(what, partial(save, path, text), (text or "").expandtabs(2).splitlines())


def _shown_edit(key: str, value: Any) -> str:
    if value is None:
        return f"{key} is taken out"
    return setting_line(key, list(map(shown, as_urls(value))) if key == URLS else value)


def _is_taken(host: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError:
        return True
    return False


def _warnings(has_service: bool) -> Iterator[str]:
    names = {name for name in os.environ if name.startswith("HERMES_WATCH_") and os.environ[name]}
    names -= {"HERMES_WATCH_CONFIG", "HERMES_WATCH_HOME", "HERMES_WATCH_STATE_DIR"}
    if names:
        unseen = ", and the service does not get them" * has_service
        yield f"These override the config in this shell{unseen}: {' '.join(sorted(names))}"
    if has_service and Path(sys.prefix).parent.name.startswith("archive-v"):
        yield "This copy is in uv's cache, which can be emptied. Use `uv tool install` instead."
