"""The store: a versioned SQLite file of the facts that exist nowhere else."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from hermes_watch.core.recognition import Recognition
from hermes_watch.errors import SourceError
from hermes_watch.hermes.evidence import Evidence
from hermes_watch.hermes.home import Home

# The format version is the number of migrations applied. Add a file; never edit one.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


def default_state_dir(home: Home) -> Path:
    """Each home has a folder, which is named after the path at which we first saw that home."""
    parent = platformdirs.user_state_path("hermes-watch", appauthor=False).absolute()
    found, proofs = list(map(Evidence, home.profiles())), {}
    for path in sorted(parent.glob(f"{'[0-9a-f]' * 12}/store.db")) if found else ():
        # These are not upgraded, since an earlier release may be using another home's store.
        uri = f"{path.as_uri()}?mode=rw"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
            if (stored := Recognition(connection, found)).ledgers:
                proofs[path.parent] = stored.home()[0]
    if any(map(any, proofs.values())):
        return max(proofs, key=proofs.__getitem__)
    name = hashlib.sha256(os.fsencode(home.root)).hexdigest()[:12]
    while parent / name in proofs:
        # That folder went with a home that has moved away from this path.
        name = hashlib.sha256(name.encode()).hexdigest()[:12]
    return parent / name


class StoreError(SourceError):
    """Our own store is at fault, and not the home."""


class Store:
    name, migrations, wait_s = "store.db", MIGRATIONS, 2

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / self.name

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection to a store of the current format, which is created or upgraded first."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=self.wait_s)) as connection, connection:
                if _version(connection) != len(self.migrations):
                    self._migrate(connection)
                yield connection
        except OSError as error:
            raise StoreError("unreadable", f"Cannot be written: {error.strerror}.") from None
        except sqlite3.Error as error:
            raise StoreError("unreadable", f"Cannot be used: {error}.") from None

    def prepare(self) -> None:
        """Raises now what a later write would."""
        with self.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        version = _version(connection)
        if version > len(self.migrations):
            message = f"Has format {version}, from a newer hermes-watch, and is left as it is."
            raise StoreError("unknown_version", message)
        self.path.chmod(0o600)
        for migration in self.migrations[version:]:
            # Not executescript, which would commit first and let another instance in.
            for statement in migration.read_text(encoding="utf-8").split(";\n"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(self.migrations)}")
        connection.commit()


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
