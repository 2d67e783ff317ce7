"""Keeps a large table of sessions across restarts. A scan then parses only what has changed."""

from contextlib import suppress
from dataclasses import fields

import msgspec

from hermes_watch import __version__
from hermes_watch.collectors.base import Scope
from hermes_watch.hermes.sessions.reader import CHUNK_ROWS
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.hermes.sessions.usage import UsagePart
from hermes_watch.store.disk_cache import DiskCache

# Rows that another version parsed are not trusted.
_HEADER = repr((__version__, SessionRow.__struct_fields__, [f.name for f in fields(UsagePart)]))


def restore(scope: Scope) -> SessionTable:
    header, _, rows = _snapshots(scope).load(scope.profile.state_db).partition(b"\n")
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        if header == _HEADER.encode():
            return SessionTable().updated(msgspec.msgpack.decode(rows, type=list[SessionRow]), ())
    return SessionTable()


def save_if_behind(scope: Scope, saved: SessionTable, table: SessionTable) -> None:
    """What Hermes has deleted is not kept for longer than until the next scan."""
    changed = table.changed_since(saved)
    is_worth_it = len(changed) > CHUNK_ROWS
    has_lost_rows = len(saved.rows) > CHUNK_ROWS and any(i not in table.rows for i in changed)
    if is_worth_it or has_lost_rows:
        rows = msgspec.msgpack.encode(list(table.rows.values()))
        _snapshots(scope).save(scope.profile.state_db, _HEADER.encode(), b"\n", rows)


def _snapshots(scope: Scope) -> DiskCache:
    return DiskCache(scope.store.database.path.with_name("sessions"))
