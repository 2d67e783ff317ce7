"""Changes files that are the user's, which only `plugin` and `setup` do."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hermes_watch.errors import SourceError


def replace_file(path: Path, content: bytes, is_private: bool = False) -> None:
    """A reader sees the old file or the new one. A link stays, and so does a mode if it may."""
    path = Path(os.path.realpath(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise SourceError("unreadable", "Is read-only.")
    with tempfile.TemporaryDirectory(prefix=".hermes-watch-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(path.stat().st_mode & 0o777 if path.exists() and not is_private else 0o600)
        own_like(draft, path if path.exists() else path.parent)
        draft.replace(path)


def own_like(path: Path, model: Path) -> None:
    """After `sudo`, the user who runs Hermes must still be able to read and write its files."""
    wanted, found = model.stat(), path.stat()
    if sys.platform != "win32" and (wanted.st_uid, wanted.st_gid) != (found.st_uid, found.st_gid):
        try:
            os.chown(path, wanted.st_uid, wanted.st_gid)
        except PermissionError:
            if wanted.st_uid != found.st_uid:
                raise


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise SourceError(error.kind, f"{path}: {error}") from None
    except OSError as error:
        raise SourceError("unreadable", f"{path}: {error.strerror or error}.") from None
