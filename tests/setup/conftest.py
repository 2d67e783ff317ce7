"""Stand-ins for systemctl and launchctl, and a user's folder that is not the developer's."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

MANAGER = """#!/bin/sh
here=$(dirname "$0")
case "$*" in
    *is-active* | *is-enabled* | print*) test -e "$here/running"; exit ;;
esac
if test -e "$here/broken"; then echo "Failed to connect to bus" >&2; exit 1; fi
echo "$*" >> "$here/calls"
case "$*" in
    *restart* | bootstrap*) touch "$here/running" ;;
    *disable* | bootout*) rm "$here/running" ;;
esac
"""


@pytest.fixture(autouse=True)
def user(tmp_path, home, monkeypatch):
    folder, programs = tmp_path / "a user's 100% $HOME", tmp_path / "programs"
    for each in folder, programs:
        each.mkdir()
    for name in "systemctl", "launchctl":
        (programs / name).write_text(MANAGER)
        (programs / name).chmod(0o755)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("HERMES_HOME", str(home))
    monkeypatch.delenv("XDG_CONFIG_HOME")
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")

    def calls():
        log = programs / "calls"
        made = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return made

    def files():
        found = (path for top in (folder, home) for path in top.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in found}

    return SimpleNamespace(
        config=Path(folder, ".config/hermes-watch/config.toml"),
        unit=Path(folder, ".config/systemd/user/hermes-watch.service"),
        agent=Path(folder, "Library/LaunchAgents/hermes-watch.plist"),
        programs=programs,
        calls=calls,
        files=files,
    )
