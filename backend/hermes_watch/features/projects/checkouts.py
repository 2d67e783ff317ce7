"""Reads the git state of project folders. It is cached by age, so a busy agent adds no git runs."""

import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.errors import SourceError
from hermes_watch.hermes.git import TIME_LIMIT_S, checkout_of, read_status

MAX_AGE_S = 3.0
# A slow repository is asked less often, so that git takes at most a twentieth of the time.
REST_PER_BUSY_S = 20
FORGET_AFTER_S = 600


class Commit(Model):
    id: str
    subject: str | None
    committed_at: Time | None


class GitState(Model):
    branch: str | None = Field(description="Null on a detached HEAD.")
    dirty: bool
    changed_files: int
    untracked_files: int = Field(description="An untracked folder counts once.")
    last_commit: Commit | None


class Checkout(Model):
    path: str
    exists: bool = Field(
        description="Whether the folder is there, as seen from where the dashboard runs."
    )
    git: GitState | None = None
    git_error: str | None = Field(None, description="Why the git state of a repository is unknown.")


@dataclass(frozen=True)
class _Answer:
    checkout: Checkout
    expires_at: float


class Checkouts:
    def __init__(self, core: Core) -> None:
        self._scheduler = core.scheduler
        self._lock = threading.Lock()
        self._answers: dict[str, Future[_Answer]] = {}

    def look(self, paths: Iterable[str]) -> dict[str, Checkout]:
        """Waits no longer than one repository may take, however many there are."""
        now = time.monotonic()
        with self._lock:
            self._answers = {
                path: answer
                for path, answer in self._answers.items()
                if not _expired(answer, now - FORGET_AFTER_S)
            }
            asked = {}
            for path in paths:
                if path not in self._answers or _expired(self._answers[path], now):
                    self._answers[path] = self._scheduler.run_once(
                        "ask_git", partial(_inspect, path)
                    )
                asked[path] = self._answers[path]
        wait(asked.values(), timeout=TIME_LIMIT_S + 0.5)
        return {
            path: answer.result().checkout
            if answer.done()
            else Checkout(path=path, exists=True, git_error="git has not answered yet.")
            for path, answer in asked.items()
        }


def _expired(answer: Future[_Answer], now: float) -> bool:
    return answer.done() and (answer.exception() is not None or answer.result().expires_at < now)


def _inspect(path: str) -> _Answer:
    started = time.monotonic()
    exists = os.path.isdir(path)
    try:
        checkout = Checkout(path=path, exists=exists, git=_git_state(path) if exists else None)
    except SourceError as error:
        checkout = Checkout(path=path, exists=exists, git_error=str(error))
    finished = time.monotonic()
    return _Answer(checkout, finished + max(MAX_AGE_S, REST_PER_BUSY_S * (finished - started)))


def _git_state(path: str) -> GitState | None:
    if (top := checkout_of(path)) is None:
        return None
    status = read_status(top)
    commit = None
    if status.commit_id:
        committed_at = time_of(status.committed_at)
        commit = Commit(
            id=status.commit_id, subject=status.commit_subject, committed_at=committed_at
        )
    return GitState(
        branch=status.branch,
        dirty=bool(status.changed_files or status.untracked_files),
        changed_files=status.changed_files,
        untracked_files=status.untracked_files,
        last_commit=commit,
    )
