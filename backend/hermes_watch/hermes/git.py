"""Reads the state of a repository that the agent worked in, without running any of its code."""

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import read_text
from hermes_watch.hermes.values import as_epoch

TIME_LIMIT_S = 3.0
_SAFE_CONFIG = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "log.showSignature": "false"}
_SAFE_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    # A partial clone fetches missing objects by itself.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}


@dataclass(frozen=True)
class GitStatus:
    branch: str | None
    changed_files: int
    untracked_files: int
    commit_id: str | None
    commit_subject: str | None
    committed_at: float | None


def checkout_of(folder: str) -> Path | None:
    """Returns the top of the working tree that holds `folder`, even if the folder was deleted."""
    path = Path(folder)
    if not path.is_absolute():
        return None
    return next((p for p in (path, *path.parents) if os.path.exists(p / ".git")), None)


def repository_of(checkout: Path) -> Path:
    """Returns the main working tree if `checkout` is a linked one, and otherwise `checkout`."""
    with suppress(SourceError):
        git_dir = (read_text(checkout / ".git") or "").removeprefix("gitdir:").strip()
        linked = Path(os.path.normpath(checkout / git_dir))
        if linked.match(".git/worktrees/*"):
            return linked.parents[2]
    return checkout


def read_status(checkout: Path) -> GitStatus:
    git = _Git(checkout)
    git.disable_filters()
    lines = git.run(
        "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames",
        "--untracked-files=normal", "--ignore-submodules=dirty",
    ).split("\n")  # fmt: skip
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    commit_id = subject = seconds = None
    if headers["branch.oid"] != "(initial)":
        log = git.run("log", "-1", "--format=%H%x00%ct%x00%s", "--encoding=UTF-8")
        commit_id, seconds, subject = log.rstrip("\n").split("\0", 2)
    return GitStatus(
        branch=None if headers["branch.head"] == "(detached)" else headers["branch.head"],
        changed_files=sum(line.startswith(("1 ", "2 ", "u ")) for line in lines),
        untracked_files=sum(line.startswith("? ") for line in lines),
        commit_id=commit_id,
        commit_subject=subject,
        committed_at=as_epoch(int(seconds)) if seconds else None,
    )


class _Git:
    """Runs git commands in one checkout, all within one time limit."""

    def __init__(self, checkout: Path) -> None:
        self._checkout = checkout
        self._config = dict(_SAFE_CONFIG)
        self._deadline = time.monotonic() + TIME_LIMIT_S

    def disable_filters(self) -> None:
        """Turns filters off, since `git status` would run the repository's clean filter."""
        for key in self.run("config", "--list", "--name-only", "--null").split("\0"):
            if key.startswith("filter."):
                self._config[key] = ""

    def run(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", self._checkout, *arguments],
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self._deadline - time.monotonic(),
            )
        except subprocess.TimeoutExpired:
            raise SourceError("busy", f"git gave no answer within {TIME_LIMIT_S:g} s.") from None
        except OSError as error:
            raise SourceError("unreadable", f"git cannot be run: {error.strerror}.") from None
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().split("\n")[0]
            raise SourceError("unreadable", f"git: {reason.removeprefix('fatal: ')}")
        return done.stdout.decode(errors="replace")

    def _environment(self) -> dict[str, str]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        # A damaged .git must be an error, not a reason to report an enclosing repository.
        environment["GIT_CEILING_DIRECTORIES"] = str(self._checkout.parent)
        # Settings go in variables, since -c cannot name a filter that has "=" in its name.
        environment["GIT_CONFIG_COUNT"] = str(len(self._config))
        for index, (key, value) in enumerate(self._config.items()):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        return environment | _SAFE_ENVIRONMENT
