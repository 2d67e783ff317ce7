"""Starts hermes-watch at login: as a systemd user unit, or with launchd on macOS."""

import getpass
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.setup.steps import Step

NAME = "hermes-watch"
_PATIENCE_S = 30
# A service does not get the shell's variables, and these decide which folders it uses.
_CARRIED = "HERMES_HOME", "XDG_STATE_HOME"
_UNIT = """\
[Unit]
Description=hermes-watch, a read-only dashboard for Hermes Agent

[Service]
ExecStart={command}
Environment={variables}
EnvironmentFile=-%h/.config/hermes-watch.env
Restart=on-failure
RestartSec=5
RestartPreventExitStatus=2
UMask=0077
NoNewPrivileges=yes

[Install]
WantedBy=default.target
"""


class Service(ABC):
    path: Path

    def text(self, config: Path) -> str:
        # With -P, nothing in the working folder can be taken for a module.
        command = [sys.executable, "-P", "-m", "hermes_watch", "--config", str(config)]
        variables = {
            name: os.path.abspath(os.path.expanduser(folder))
            for name in _CARRIED
            if (folder := os.environ.get(name, "").strip())
        }
        found = filter(None, map(shutil.which, ("hermes", "git")))
        folders = [*(os.path.dirname(os.path.abspath(each)) for each in found), "/usr/bin", "/bin"]
        return self._text(command, variables | {"PATH": ":".join(dict.fromkeys(folders))})

    @abstractmethod
    def _text(self, command: Sequence[str], variables: Mapping[str, str]) -> str: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def is_enabled(self) -> bool: ...

    @abstractmethod
    def starting(self) -> list[Step]:
        """These steps start it anew, now and at each login."""

    @abstractmethod
    def stopping(self) -> list[Step]: ...

    @abstractmethod
    def notes(self) -> list[str]: ...


class Systemd(Service):
    def __init__(self) -> None:
        folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        self.path = Path(folder, "systemd", "user", f"{NAME}.service").absolute()

    def _text(self, command: Sequence[str], variables: Mapping[str, str]) -> str:
        program, *arguments = map(_quoted, command)
        return _UNIT.format(
            command=" ".join([program, *(word.replace("$", "$$") for word in arguments)]),
            variables=" ".join(_quoted(f"{name}={value}") for name, value in variables.items()),
        )

    def is_running(self) -> bool:
        return _succeeds("systemctl", "--user", "is-active", NAME)

    def is_enabled(self) -> bool:
        return _succeeds("systemctl", "--user", "is-enabled", NAME)

    def starting(self) -> list[Step]:
        commands = ["daemon-reload"], ["enable", NAME], ["restart", NAME]
        return [_running("systemctl", "--user", *words) for words in commands]

    def stopping(self) -> list[Step]:
        is_known = self.is_enabled() or self.is_running()
        return [_running("systemctl", "--user", "disable", "--now", NAME)] if is_known else []

    def notes(self) -> list[str]:
        notes = [f"Its log: journalctl --user -u {NAME}"]
        if not os.path.exists(f"/var/lib/systemd/linger/{getpass.getuser()}"):
            notes.append("To start it at boot, and keep it after logout: loginctl enable-linger")
        return notes


class Launchd(Service):
    def __init__(self, user_id: int) -> None:
        self.path = Path.home() / "Library" / "LaunchAgents" / f"{NAME}.plist"
        self._log = Path.home() / "Library" / "Logs" / f"{NAME}.log"
        self._domain = f"gui/{user_id}"

    def _text(self, command: Sequence[str], variables: Mapping[str, str]) -> str:
        agent = {
            "Label": NAME,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
            "Umask": 0o077,
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        return plistlib.dumps(agent, sort_keys=False).decode()

    def is_running(self) -> bool:
        return _succeeds("launchctl", "print", f"{self._domain}/{NAME}")

    def is_enabled(self) -> bool:
        return self.path.exists()

    def starting(self) -> list[Step]:
        return [*self.stopping(), _running("launchctl", "bootstrap", self._domain, str(self.path))]

    def stopping(self) -> list[Step]:
        bootout = _running("launchctl", "bootout", f"{self._domain}/{NAME}")

        def stop() -> None:
            # It returns before the agent has gone, and until then `bootstrap` fails.
            bootout.take()
            deadline = time.monotonic() + _PATIENCE_S
            while self.is_running() and time.monotonic() < deadline:
                time.sleep(0.2)

        return [Step(bootout.what, stop)] if self.is_running() else []

    def notes(self) -> list[str]:
        return [f"Its log: {self._log}"]


def find_service() -> Service | None:
    if sys.platform == "darwin":
        return Launchd(os.getuid())
    return Systemd() if shutil.which("systemctl") else None


def _quoted(word: str) -> str:
    """Quotes as systemd does, which also reads `%` as the start of a specifier."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})
    return f'"{word.translate(escapes)}"'


def _running(*command: str) -> Step:
    return Step(f"Run {shlex.join(command)}", lambda: _run(command))


def _succeeds(*command: str) -> bool:
    try:
        _run(command)
    except SourceError:
        return False
    return True


def _run(command: Sequence[str]) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SourceError("stopped", f"{shlex.join(command)}: {error}") from None
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip() or f"Exit status {done.returncode}."
        raise SourceError("stopped", f"{shlex.join(command)}: {words}")
