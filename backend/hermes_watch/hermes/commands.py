"""Runs the `hermes` program, and reads from its words whether it did as it was asked."""

import os
import re
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.gateway import read_gateway_record
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home, Profile
from hermes_watch.hermes.processes.records import gateway_files, live_gateway

_MOST_READ_BYTES = 2**18
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Hermes 0.19 exits with 0 after each of these, and later releases after all but the first.
_FAILURE = re.compile(
    r"^(Failed to \w+ job:|  Ran now: failed\.|  (Job|Already) .*(to run|running|run again)\.$"
    r"|✗ |⚠ Cannot restart|⚠ .*did not become active|⏳ .*rate-limited by systemd)",
    re.MULTILINE,
)


class CannotRunError(Exception):
    """The message is for a person."""


def arguments_for(home: Home, profile: Profile, words: Sequence[str]) -> list[str]:
    """Names the default profile only if `hermes profile use` has chosen another."""
    is_implied = profile.name == DEFAULT_PROFILE == home.active_profile()
    return [*(() if is_implied else ("-p", profile.name)), *words]


def job_words(verb: str, job_id: str, *options: str) -> list[str]:
    """An id that was written by hand can begin with a dash, and must not pass for an option."""
    rest = [*options, "--", job_id] if job_id.startswith("-") else [job_id, *options]
    return ["cron", verb, *rest]


def reports_failure(output: str) -> bool:
    return bool(_FAILURE.search(output))


def _find_program() -> str:
    # A service's PATH seldom has the folder that Hermes installs itself in.
    folders = [*os.get_exec_path(), os.path.expanduser("~/.local/bin")]
    if found := shutil.which("hermes", path=os.pathsep.join(folders)):
        return os.path.abspath(found)
    raise CannotRunError("There is no `hermes` on this server's PATH, or in ~/.local/bin.")


def _remove(path: Path) -> None:
    # Windows refuses while the command still has the file open.
    with suppress(OSError):
        path.unlink()


class HermesCommand:
    """It has its own session and writes to a file, so that it outlives us unharmed.

    That matters for a job in mid-run, and for `gateway restart`: where no service manager runs the
    gateway, that command never returns, and is itself the new gateway.
    """

    def __init__(self, home: Home, profile: Profile, arguments: Sequence[str]) -> None:
        if (meant := Home.of_variable(home.root)) != home:
            raise CannotRunError(f"Hermes would act on {meant.root}, which this home lies inside.")
        program = _find_program()
        is_batch_file = program.lower().endswith((".bat", ".cmd"))
        if is_batch_file and not re.fullmatch(r"[\w.-]*", "".join(arguments)):
            raise CannotRunError("Windows would read this job's id as part of a command.")
        # The agent can read its environment, so our token and alert addresses stay out of it.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("HERMES_WATCH_")}
        variables |= {"HERMES_HOME": str(profile.path), "PYTHONUNBUFFERED": "1", "NO_COLOR": "1"}
        self._profile = profile
        try:
            with tempfile.NamedTemporaryFile(prefix="hermes-watch-", delete=False) as output:
                self._output_file = Path(output.name)
                # This also runs when we exit, and if the command cannot be started.
                self.discard_output = weakref.finalize(self, _remove, self._output_file)
                self._process = subprocess.Popen(
                    [program, *arguments],
                    cwd=profile.path,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            raise CannotRunError(f"{program} cannot be run: {error}.") from None

    def exit_code(self) -> int | None:
        return self._process.poll()

    def is_gateway(self) -> bool:
        """The gateway is a child of this process where `hermes` is a launcher."""
        gateway = live_gateway(self._profile)
        return bool(gateway and any(each.pid == gateway.pid for each in self._processes()))

    def is_starting(self) -> bool:
        """A gateway writes its id first, and can still give up while it connects."""
        with suppress(SourceError):
            status = read_gateway_record(gateway_files(self._profile)[1])
            return bool(
                status and (status.state in ("starting", "startup_failed") or not status.is_alive())
            )
        return False

    def output(self) -> str:
        """Returns what it has printed so far. Of a flood, only the last whole lines are read."""
        with suppress(OSError), self._output_file.open("rb") as file:
            if file.seek(max(file.seek(0, os.SEEK_END) - _MOST_READ_BYTES, 0)):
                file.readline(_MOST_READ_BYTES)
            text = file.read(_MOST_READ_BYTES).decode(errors="replace")
            return _COLOUR.sub("", text).replace("\r\n", "\n").strip()
        return ""

    def end(self, grace_s: float = 3) -> None:
        """Ends it, with whatever it has started."""
        processes = self._processes()
        for process in processes:
            with suppress(psutil.Error):
                process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_s)
        for process in processes:
            with suppress(psutil.Error):
                process.kill()

    def _processes(self) -> list[psutil.Process]:
        if self.exit_code() is None:
            with suppress(psutil.Error):
                own = psutil.Process(self._process.pid)
                return [own, *own.children(recursive=True)]
        return []
