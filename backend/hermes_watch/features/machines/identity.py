"""Tells whether two servers watch one home, whatever addresses lead to them."""

import hashlib
import socket
from typing import NamedTuple

from hermes_watch.core.core import Core
from hermes_watch.features.sessions import SESSIONS
from hermes_watch.hermes.birth import birth_of
from hermes_watch.hermes.home import Home
from hermes_watch.masking import mask


class HomeIdentity(NamedTuple):
    id: str | None
    """The first release gives none."""
    path: str
    newest_sessions: tuple[str, ...]
    """The newest at this look and at the one before, since one can begin between two requests."""

    def is_same(self, other: "HomeIdentity") -> bool:
        if self.id and other.id:
            return self.id == other.id
        # A path alone says little, since most homes are at ~/.hermes.
        return self.path == other.path and bool({*self.newest_sessions} & {*other.newest_sessions})

    def after(self, before: "HomeIdentity | None") -> "HomeIdentity":
        earlier = before.newest_sessions[:1] if before else ()
        return self._replace(newest_sessions=self.newest_sessions + earlier)


def home_id(home: Home) -> str:
    """It is computed and not stored, so a command and a server agree, and a copy gets its own."""
    signs = socket.gethostname(), str(home.root), birth_of(home.root)
    return hashlib.blake2b(ascii(signs).encode(), digest_size=8).hexdigest()


def is_own_home(core: Core, other: HomeIdentity) -> bool:
    own = HomeIdentity(home_id(core.home), mask(str(core.home.root)), ())
    if not other.id and other.path == own.path:
        core.gather(SESSIONS, None, whole=True)
        with core.index.reading() as tables:
            newest = tables.rows("SELECT id FROM sessions ORDER BY started_at DESC LIMIT 2")
        own = own._replace(newest_sessions=tuple(row[0] for row in newest))
    return own.is_same(other)
