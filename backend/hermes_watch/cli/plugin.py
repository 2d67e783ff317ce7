"""`hermes-watch plugin` installs and removes the Hermes plugin, and says how it stands."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import printable
from hermes_watch.cli.reading import load_settings, refusing_bad_settings
from hermes_watch.errors import SettingsError, SourceError

if TYPE_CHECKING:
    from hermes_watch.hermes.home import Profile

app = typer.Typer(help="Manage the optional Hermes plugin.", rich_markup_mode=None)

_STATES = {
    "installed": "Installed.",
    "outdated": "Installed, but from another release. Run `hermes-watch plugin install`.",
    "not_enabled": "Not enabled in config.yaml. Run `hermes-watch plugin install`.",
    "not_installed": "Not installed.",
}


@app.command()
def install(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    profile: options.Profile = None,
    as_json: options.Json = False,
) -> None:
    """Copy the plugin into each profile, and enable it in config.yaml."""
    from hermes_watch.plugin.install import install

    _change(install, _profiles(home, state_dir, config, profile), as_json)


@app.command()
def remove(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    profile: options.Profile = None,
    as_json: options.Json = False,
) -> None:
    """Undo `install`. What it has recorded stays in logs/hermes-watch.jsonl."""
    from hermes_watch.plugin.install import remove

    _change(remove, _profiles(home, state_dir, config, profile), as_json)


@app.command()
def status(
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    profile: options.Profile = None,
    as_json: options.Json = False,
) -> None:
    """Say where the plugin is installed, and when it last recorded anything."""
    from hermes_watch.hermes.files import modified_at
    from hermes_watch.plugin.install import plugin_state

    items = []
    for each in _profiles(home, state_dir, config, profile):
        written_s = modified_at(each.plugin_log)
        written = datetime.fromtimestamp(int(written_s), UTC) if written_s else None
        item = {"profile": each.name, "state": None, "error": None}
        try:
            item["state"] = state = plugin_state(each)
        except SourceError as error:
            item["error"] = str(error)
        else:
            news = " It has recorded nothing yet." * (state == "installed")
            if written:
                news = f" It last recorded at {written.astimezone():%Y-%m-%d %H:%M}."
            _say(each, _STATES[state] + news, as_json)
        items.append(item | {"last_recorded_at": written.isoformat() if written else None})
    _finish(items, as_json)


def _profiles(
    home: Path | None, state_dir: Path | None, config: Path | None, name: str | None
) -> list["Profile"]:
    from hermes_watch.hermes.home import Home

    with refusing_bad_settings():
        found = Home.locate(load_settings(home=home, state_dir=state_dir, config=config).home)
        if not found.exists:
            raise SettingsError(f"There is no Hermes home at {found.root}. Name it with --home.")
        try:
            profiles = [found.default_profile, *found.named_profiles()]
        except SourceError as error:
            raise SettingsError(f"{found.profiles_folder}: {error}") from None
        if not (chosen := [each for each in profiles if name in (None, each.name)]):
            raise SettingsError(f"There is no profile named {printable(name or '')!r}.")
        return chosen


def _change(
    change: Callable[["Profile"], Iterator[str]], profiles: list["Profile"], as_json: bool
) -> None:
    items = []
    for profile in profiles:
        changes, failure = [], None
        try:
            for sentence in change(profile):
                changes.append(sentence)
                _say(profile, sentence, as_json)
        except SourceError as error:
            failure = str(error)
        if not changes and not failure:
            _say(profile, "Nothing to change.", as_json)
        items.append({"profile": profile.name, "changes": changes, "error": failure})
    if not as_json and any(item["changes"] for item in items):
        typer.echo("This applies when Hermes next starts. For a gateway: hermes gateway restart")
    _finish(items, as_json)


def _say(profile: "Profile", sentence: str, as_json: bool) -> None:
    if not as_json:
        typer.echo(f"{profile.name}: {printable(sentence)}")


def _finish(items: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({"items": items}, indent=2))
    errors = [item["error"] for item in items if item["error"]]
    for error in errors:
        typer.echo(f"hermes-watch: {printable(error)}", err=True)
    raise typer.Exit(1 if errors else 0)
