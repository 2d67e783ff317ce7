"""Finds out where and on what a scenario ran. What cannot be found out is None."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?|node(js)?|bun|deno|ruby|php|bash|zsh")
_ASK_TIMEOUT_S = 10


def machine() -> str:
    return f"{platform.node()} ({platform.machine()}, {os.cpu_count()} CPUs)"


def runtime(program: str, environment: Mapping[str, str]) -> str | None:
    """Asks only a known interpreter, since to another program --version could mean anything."""
    words = [program] if _is_interpreter(program) else _shebang(program)
    interpreter = next(filter(_is_interpreter, words), None)
    if interpreter is None or not (said := _ask([interpreter, "--version"], environment)):
        return None
    version = said.splitlines()[0][:100]
    # Node says only "v24.1.0".
    return f"{Path(interpreter).name} {version}" if re.match(r"v?\d", version) else version


def commit(path: Path, environment: Mapping[str, str]) -> tuple[str | None, bool | None]:
    """Returns the commit of the repository that tracks `path`, and whether its files differ."""
    git = ["git", "--no-optional-locks", "-C", str(path if path.is_dir() else path.parent)]
    if not path.is_dir() and not _ask([*git, "ls-files", path.name], environment):
        return None, None
    if not (head := _ask([*git, "rev-parse", "--verify", "HEAD"], environment)):
        return None, None
    changes = _ask([*git, "status", "--porcelain", "--untracked-files=no"], environment)
    return head, None if changes is None else bool(changes)


def _is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(program).name))


def _shebang(program: str) -> list[str]:
    try:
        with open(shutil.which(program) or program, "rb") as file:
            line = file.readline(256)
    except OSError:
        return []
    return os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []


def _ask(command: Sequence[str], environment: Mapping[str, str]) -> str | None:
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_ASK_TIMEOUT_S,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return None
