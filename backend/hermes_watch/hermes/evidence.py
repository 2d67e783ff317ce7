"""What a profile can be recognised by. Hermes gives it no id, and we may not write one."""

from functools import cached_property

from hermes_watch.errors import SourceError
from hermes_watch.hermes.birth import birth_of
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_epoch, as_id

_SESSIONS_AT_EACH_END = 20
# Hermes makes these folders, and some of them then never change.
_FOLDERS = "cron", "hooks", "logs", "memories", "pairing", "sessions", "skills", "audio_cache"


class Evidence:
    """Each part is read when it is first needed."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.birth = profile, birth_of(profile.path)
        self.is_incomplete = False

    @property
    def folder(self) -> str | None:
        """An inode alone proves nothing, since the next folder that is made often gets it."""
        return f"{self.birth.inode}@{self.birth.at_ns}" if self.birth and self.birth.at_ns else None

    @cached_property
    def folder_times(self) -> set[str]:
        """A move to another disk keeps these. Whole seconds could be equal by chance."""
        stamps = {name: stamp(self.profile.path / name) for name in _FOLDERS}
        return {f"{name}@{s.mtime_ns}" for name, s in stamps.items() if s and s.mtime_ns % 10**9}

    @cached_property
    def sessions(self) -> list[tuple[str, float]]:
        """These are the id and the start of its oldest and newest sessions."""
        select = "SELECT CAST(id AS TEXT), CAST(started_at AS REAL) FROM sessions ORDER BY rowid"
        try:
            with Database(self.profile.state_db) as database:
                rows = [
                    row
                    for order in ("ASC", "DESC")
                    for row in database.query(f"{select} {order} LIMIT {_SESSIONS_AT_EACH_END}")
                ]
        except SourceError as error:
            self.is_incomplete = error.kind != "missing"
            return []
        return [(as_id(name), at) for name, start in rows if name and (at := as_epoch(start))]
