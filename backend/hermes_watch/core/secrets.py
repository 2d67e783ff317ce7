"""Keeps masking up to date with the home's own secrets.

A secret is often in a chat before it is in .env, so text can have been cached and indexed with it.
Cached results are then read again. Text from the index is masked on its way out, so only the
columns that are searched or sorted by must be corrected.
"""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hermes_watch.core.scheduler import Job
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home
from hermes_watch.hermes.secret_values import secrets_in_auth, secrets_in_env
from hermes_watch.masking import MASK, find_by_pattern, mask_values, spellings

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

# A secret that has been replaced may still work, so this many of those stay masked.
_MOST_FORMER = 32
_FILES = ".env", "auth.json", "config.yaml"
_STATE = "secrets masked as of"


class HomeSecrets:
    def __init__(self, home: Home) -> None:
        self.generation = 0
        """This rises with each new secret that earlier results may show."""
        self._home = home
        self._lock = threading.Lock()
        self._stamps: list[Stamp | None] | None = None
        self._paths: list[str] = []
        self._values: list[str] = []
        self._not_yet_in_index: set[str] = set()

    def refresh(self) -> bool:
        """Reads the files if they have changed, and tells whether results are now outdated."""
        with self._lock:
            if [*map(stamp, self._paths)] == self._stamps:
                return False
            # The folder changes with its profiles, and is quicker to look at than to list.
            folder = stamp(self._home.profiles_folder)
            profiles = self._home.profiles() or [self._home.default_profile]
            files = [f"{each.path}/{name}" for each in profiles for name in _FILES]
            self._paths = [str(self._home.profiles_folder), *files]
            stamps = [folder, *map(stamp, files)]
            found: set[str] = set()
            issued: set[str] = set()
            for each in profiles:
                in_auth, from_logins = secrets_in_auth(each.path / "auth.json")
                found |= secrets_in_env(each.path / ".env") | config_or_defaults(each).secrets
                found, issued = found | in_auth, issued | from_logins
            new = found.difference(self._values)
            former = [value for value in self._values if value not in found]
            self._stamps, self._values = stamps, [*former[-_MOST_FORMER:], *found]
            if new:
                mask_values(self, self._values)
            # Hermes renews a login's tokens all day, and no earlier text can hold a fresh one.
            shown = {each for each in new - issued if (0, len(each)) not in find_by_pattern(each)}
            self._not_yet_in_index |= shown
            self.generation += bool(shown)
            return bool(shown)

    def expire(self) -> None:
        """Has the files read again, since a stamp misses a second change in one clock tick."""
        with self._lock:
            self._paths = []

    def close(self) -> None:
        mask_values(self, ())

    def mask_index(self, core: "Core") -> None:
        """The index notes the files' times, so that a restart need not search it again."""
        with self._lock:
            values = set(self._not_yet_in_index)
            times = [each.mtime_ns for each in self._stamps or () if each]
        if not values:
            return
        with core.index.reading() as tables:
            is_done = tables.state(DEFAULT_PROFILE, _STATE, list[int]) == times
        for table, column in () if is_done else _searched_columns(core):
            where = f"WHERE instr({column}, ?1)"
            replace = f"UPDATE {table} SET {column} = replace({column}, ?1, ?2) {where}"
            for text in {s for value in values for s in (*spellings(value), value.casefold())}:
                core.scheduler.give_way()
                # Few secrets are found, and a search as a reader holds up no write.
                with core.index.reading() as tables:
                    is_found = tables.value(f"SELECT 1 FROM {table} {where} LIMIT 1", text)
                if is_found:
                    with core.index.writing() as tables:
                        tables.run(replace, text, MASK)
        with core.index.writing() as tables:
            tables.set_state(DEFAULT_PROFILE, _STATE, times)
        with self._lock:
            self._not_yet_in_index -= values


def _searched_columns(core: "Core") -> Iterable[list[str]]:
    return (column.split(".") for feature in core.features for column in feature.searched)


def _follow(core: "Core") -> None:
    core.secrets.expire()
    core.refresh_secrets()
    core.secrets.mask_index(core)


FOLLOW_SECRETS = Job("follow_secrets", _follow, every_s=15)
