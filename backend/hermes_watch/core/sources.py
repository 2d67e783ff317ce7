"""The kinds of thing that a collector can depend on."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.core.tail import rotated_copies
from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import database_files
from hermes_watch.hermes.files import Stamp, stamp

Stamps = dict[str, Stamp | None]


@dataclass(frozen=True)
class Source:
    """One file, which need not exist yet."""

    path: Path

    def members(self) -> Iterable[str]:
        """Every path whose change is a change of this source."""
        return (str(self.path),)

    def stamps(self) -> Stamps:
        stamps = {member: stamp(member) for member in self.members()}
        if os.path.islink(self.path):
            # Writers follow the link, so the events come from its target's folder.
            stamps[os.path.realpath(self.path)] = stamp(self.path)
        return stamps


@dataclass(frozen=True)
class DatabaseSource(Source):
    def members(self) -> Iterable[str]:
        return str(self.path), *database_files(self.path)


@dataclass(frozen=True)
class FolderSource(Source):
    """A folder, and the files and folders in it that `contents` names."""

    contents: Callable[[Path], Iterable[str]]

    def members(self) -> Iterable[str]:
        members = [str(self.path)]
        with suppress(SourceError):
            members += self.contents(self.path)
        return members


@dataclass(frozen=True)
class LogSource(Source):
    """With its rotated copies: a writer that has not noticed a rotation appends to one."""

    def members(self) -> Iterable[str]:
        with suppress(SourceError):
            return {str(self.path), *rotated_copies(self.path)}
        return (str(self.path),)
