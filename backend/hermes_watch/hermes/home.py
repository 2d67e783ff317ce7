"""Finds where a Hermes home is, and the profiles in it."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import list_folder, read_text

DEFAULT_PROFILE = "default"
PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Profile:
    name: str
    path: Path

    @cached_property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @cached_property
    def state_db(self) -> Path:
        return self.path / "state.db"

    @cached_property
    def agent_log(self) -> Path:
        return self.path / "logs" / "agent.log"

    @cached_property
    def plugin_log(self) -> Path:
        """Our own plugin writes this file, if the user has installed it."""
        return self.path / "logs" / "hermes-watch.jsonl"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: Path | None = None) -> "Home":
        """Returns the home at `given`, or else the one that Hermes would use."""
        if given is None:
            named = os.environ.get("HERMES_HOME", "").strip()
            return cls.of_variable(Path(named).expanduser() if named else platform_home())
        path = given.absolute()
        root = path.parent.parent if path.parent.name == "profiles" else path
        return cls(Path(os.path.realpath(root)))

    @classmethod
    def of_variable(cls, path: Path) -> "Home":
        """Returns the home that HERMES_HOME=path means. A path inside the default home means it."""
        default = os.path.realpath(platform_home())
        inside_default = Path(os.path.realpath(path)).is_relative_to(default)
        return cls.locate(Path(default) if inside_default else path)

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.root)

    @cached_property
    def default_profile(self) -> Profile:
        return Profile(DEFAULT_PROFILE, self.root)

    @cached_property
    def profiles_folder(self) -> Path:
        return self.root / "profiles"

    def named_profiles(self) -> list[Profile]:
        folders = map(Path, profile_folders(self.profiles_folder))
        return [Profile(folder.name, folder) for folder in folders]

    def profiles(self) -> list[Profile]:
        """Returns every profile that can be listed, or none while the home is missing."""
        if not self.exists:
            return []
        with suppress(SourceError):
            return [self.default_profile, *self.named_profiles()]
        return [self.default_profile]

    def active_profile(self) -> str:
        """Returns the profile that `hermes` uses when it is given none."""
        with suppress(SourceError):
            return (read_text(self.root / "active_profile") or "").strip() or DEFAULT_PROFILE
        return DEFAULT_PROFILE

    def label(self, path: Path) -> str:
        """Returns the name by which a source is shown to the user."""
        if path != self.root and path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return str(path)


def profile_folders(parent: Path) -> list[str]:
    return [
        entry.path
        for entry in list_folder(parent)
        if entry.name != DEFAULT_PROFILE
        and PROFILE_NAME.fullmatch(entry.name)
        and os.path.isdir(entry.path)
    ]


def platform_home() -> Path:
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA", "").strip()
        return Path(local or Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"
