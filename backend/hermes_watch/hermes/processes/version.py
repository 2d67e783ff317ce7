"""Finds the Hermes version of a process, in the source that its command line points to."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_text

_VERSION = re.compile(r"""^__version__\s*=\s*["']([\w.+-]{1,40})["']""", re.MULTILINE)
_SOURCE = "hermes_cli/__init__.py"
# A program lies at most this deep, as in <checkout>/venv/bin/hermes or <site-
# packages>/hermes_cli/tui_dist/entry.js.
_LEVELS = 3
# A start time is known only to the second, since the boot time is.
_START_ERROR_S = 1


def running_version(process: psutil.Process) -> str | None:
    """Returns None if the source has changed since the process loaded it."""
    with suppress(psutil.Error, OSError, SourceError):
        for source in _sources(process):
            if found := _VERSION.search(read_text(source) or ""):
                # The ctime is used, since an installer can carry the mtime over from its cache.
                is_as_loaded = source.stat().st_ctime < process.create_time() + _START_ERROR_S
                return found[1] if is_as_loaded else None
    return None


def _sources(process: psutil.Process) -> Iterator[Path]:
    """Yields the places to look: beside the script, and then beside the interpreter."""
    interpreter, *arguments = process.cmdline() or [""]
    script = next((word for word in arguments if not word.startswith("-")), "")
    # Only the script's links are followed: an interpreter's lead out of its environment.
    programs = [Path(process.cwd(), script).resolve()] if os.path.dirname(script) else []
    programs += [Path(process.cwd(), interpreter)] if os.path.dirname(interpreter) else []
    for program in programs:
        for folder in program.parents[:_LEVELS]:
            if (folder / "pyvenv.cfg").exists():
                yield from folder.glob(f"lib/python*/site-packages/{_SOURCE}")
                yield folder / "Lib/site-packages" / _SOURCE
            yield folder / _SOURCE
