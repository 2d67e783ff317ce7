"""Finds the Hermes version of a process, in the source that its command line points to."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_text
from hermes_watch.hermes.processes.commands import launched_from

# Each file is paired with the pattern of the version in it. Only newer Hermes has the first.
_VERSION_IN = {
    "install-stamp.json": re.compile(r'"baseVersion"\s*:\s*"([\w.+-]{1,40})"'),
    "hermes_cli/__init__.py": re.compile(r"""^__version__\s*=\s*["']([\w.+-]{1,40})["']""", re.M),
}
_PLACEHOLDER = "0.0.0"
# A program lies at most this deep, as in <checkout>/venv/bin/hermes or <site-
# packages>/hermes_cli/tui_dist/entry.js.
_LEVELS = 3
# A start time is known only to the second, since the boot time is.
_START_ERROR_S = 1


def running_version(process: psutil.Process) -> str | None:
    """Returns None if the source has changed since the process loaded it."""
    with suppress(psutil.Error, OSError, SourceError):
        for folder, (name, pattern) in product(_source_folders(process), _VERSION_IN.items()):
            found = pattern.search(read_text(source := folder / name) or "")
            if found and found[1] != _PLACEHOLDER:
                # The ctime is used, since an installer can carry the mtime over from its cache.
                is_as_loaded = source.stat().st_ctime < process.create_time() + _START_ERROR_S
                return found[1] if is_as_loaded else None
    return None


def _source_folders(process: psutil.Process) -> Iterator[Path]:
    """Yields the places to look: beside the script, and then beside the interpreter."""
    interpreter, *arguments = process.cmdline() or [""]
    if launched := launched_from(arguments):
        yield Path(launched)
        return
    script = next((word for word in arguments if not word.startswith("-")), "")
    # Only the script's links are followed: an interpreter's lead out of its environment.
    programs = [Path(process.cwd(), script).resolve()] if os.path.dirname(script) else []
    programs += [Path(process.cwd(), interpreter)] if os.path.dirname(interpreter) else []
    for program in programs:
        for folder in program.parents[:_LEVELS]:
            if (folder / "pyvenv.cfg").exists():
                yield from folder.glob("lib/python*/site-packages")
                yield folder / "Lib/site-packages"
            yield folder
