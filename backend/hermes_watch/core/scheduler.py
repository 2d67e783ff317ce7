"""Runs all background work, as named jobs.

Each job has a thread of its own, so a slow one delays no other. Each rests in proportion to the
CPU time that it used, so a stream of writes cannot make us busy. A failure is logged and the job
is tried again. A job that does not return is reported as stalled.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import Field

from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.errors import SourceError

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

# A job may use this share of one core on average, and may save up this much of its allowance.
CPU_SHARE, SAVED_UP_CPU_S = 0.01, 0.05
# A stream of writes wakes many jobs. Those that have used up their savings divide this share.
SHARED_CPU_SHARE = 0.02
STALLED_AFTER_S = 60.0
RETRY_AFTER_S = 1.0
# Long work pauses for a request, but for no longer than this at a time.
GIVE_WAY_S = 0.05
LONGEST_PAUSE_S = 1.0
STOP_WITHIN_S = 5.0

T = TypeVar("T")
log = logging.getLogger(__name__)
_in_request = ContextVar("in_request", default=False)


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    run: Callable[["Core"], object]
    every_s: float | None = None
    """It runs at each multiple of this on the clock. With None, it runs only when woken."""
    topics: Collection[str] = ()
    """A change in any of these wakes it."""
    least_gap_s: float = 0
    """The least time from the start of one run to the start of the next."""
    start_after_s: float = 0
    """A delay before its first run, which lets the first page load."""
    cpu_share: float | None = CPU_SHARE
    """None for a job that paces itself."""
    runs_at_exit: bool = False
    """It is run once more at shutdown, to save what is left."""
    reads_settings: bool = False
    """A change of the settings wakes it."""


class JobStatus(Model):
    name: str
    state: Literal["waiting", "running", "stalled", "failing"] = Field(
        description="A run that has lasted a minute is `stalled`. A job whose last run raised is "
        "`failing`."
    )
    last_run_at: Time | None = Field(description="When its last finished run ended.")
    error: str | None = Field(
        description="The type of the exception, while it is `failing`. The server's log has the "
        "rest."
    )


@dataclass
class _JobState:
    """Its times are on the monotonic clock, except for `last_run_at`."""

    is_due: threading.Event = field(default_factory=threading.Event)
    is_urgent: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread | None = None
    running_since: float | None = None
    due_at: float = math.inf
    paid_until: float = 0
    """It must rest until then to make up for the CPU time that it has used."""
    finished_run_began: float = -math.inf
    last_run_at: float | None = None
    error: str | None = None
    reason: str | None = None
    """This is set where the error has a message that is written for the user."""
    is_stall_logged: bool = False

    def running_s(self) -> float:
        return time.monotonic() - since if (since := self.running_since) else 0


class Scheduler:
    """Until it is started, as in a command, a job that is asked for runs in the caller's thread."""

    def __init__(self, core: "Core", jobs: Iterable[Job]) -> None:
        self.is_started = self.is_stopping = self._is_paused = False
        self._core = core
        stall_check = Job("log_stalls", lambda _: self._log_stalls(), every_s=15)
        self._states = {job: _JobState() for job in (*jobs, stall_check)}
        self._changed = threading.Condition()
        self._pool = ThreadPoolExecutor(4, "run_once")
        self._requests = 0
        self._no_requests = threading.Event()
        self._no_requests.set()

    def start(self) -> None:
        self.is_started = True
        self._core.topics.listen(self._on_topics)
        for job, state in self._states.items():
            state.is_due.set()
            state.thread = threading.Thread(
                target=self._repeat, args=(job, state), name=job.name, daemon=True
            )
            state.thread.start()

    def stop(self) -> None:
        """Does not wait long, since a job can be stuck on a mount that has hung."""
        self.is_stopping, deadline = True, time.monotonic() + STOP_WITHIN_S
        for state in self._states.values():
            state.is_due.set()
            state.is_urgent.set()
        self.pause(False)
        for state in self._states.values():
            if state.thread:
                state.thread.join(max(deadline - time.monotonic(), 0))
        # This waits for work that has begun, so that no child process outlives its time limit.
        self._pool.shutdown(cancel_futures=True)
        for job, state in self._states.items():
            if job.runs_at_exit and state.thread and not state.running_since:
                self._run(job, state)

    def wake(self, job: Job) -> None:
        """Has the job run once it has rested."""
        if self.is_started:
            self._states[job].is_due.set()
        else:
            with self.waiting():
                self._run(job, self._states[job])

    def pause(self, is_paused: bool) -> None:
        """While this is set, a job that a write has woken waits, unless a request asks for it."""
        if is_paused != self._is_paused:
            with self._changed:
                self._is_paused = is_paused
                self._changed.notify_all()

    def wake_for_settings(self) -> None:
        for job, state in self._states.items():
            if job.reads_settings:
                state.is_due.set()

    def run_again_in(self, job: Job, seconds: float) -> None:
        """A job calls this on itself when it knows that the clock will soon change its result."""
        self._states[job].due_at = time.monotonic() + seconds

    def run_once(self, name: str, work: Callable[[], T]) -> Future[T]:
        """For slow calls that a request makes side by side. A failure is logged."""

        def logged() -> T:
            try:
                return work()
            except Exception:
                log.exception("The job %s failed.", name)
                raise

        return self._pool.submit(logged)

    def run_now(self, jobs: Sequence[Job], wait_s: float) -> list[Job]:
        """Has the jobs run at once. Returns those that did not finish in time."""
        asked = time.monotonic()
        for job in jobs:
            self._states[job].is_urgent.set()
            self.wake(job)

        def late() -> list[Job]:
            return [job for job in jobs if self._states[job].finished_run_began < asked]

        # A job that was already slow when we asked is not waited for again.
        stuck = {job for job in jobs if self._states[job].running_s() > wait_s}
        with self.waiting(), self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: stuck.issuperset(late()), wait_s)
        return late()

    def status(self) -> list[JobStatus]:
        return [_status(job, state) for job, state in self._states.items()]

    def is_stalled(self, job: Job) -> bool:
        return self._states[job].running_s() > STALLED_AFTER_S

    def stalled(self) -> list[Job]:
        return list(filter(self.is_stalled, self._states))

    def problems(self) -> list[Problem]:
        problems = []
        for job, state in self._states.items():
            failure = state.error and (
                state.reason or f"Has failed ({state.error}); the log has more."
            )
            if message := "Has not finished for over a minute." * self.is_stalled(job) or failure:
                problems.append(Problem(source=job.name, message=message, kind="stopped"))
        return problems

    @property
    def is_idle(self) -> bool:
        """Whether no request is being answered."""
        return self._no_requests.is_set()

    def give_way(self) -> None:
        """Long work calls this between steps, so that a request has the interpreter to itself."""
        self.note_progress()
        self._no_requests.wait(GIVE_WAY_S)

    def note_progress(self) -> None:
        """A job that gets from step to step has not stalled, however long it takes."""
        for state in self._states.values():
            if state.thread is threading.current_thread():
                state.running_since = time.monotonic()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Marks the time in which a request is being answered."""
        token = _in_request.set(True)
        try:
            with self._counting_requests(1):
                yield
        finally:
            _in_request.reset(token)

    def waiting(self) -> AbstractContextManager[None]:
        """Marks the time in which a request waits for long work, which must not pause for it."""
        return self._counting_requests(-1 if _in_request.get() else 0)

    @contextmanager
    def _counting_requests(self, change: int) -> Iterator[None]:
        self._add_requests(change)
        try:
            yield
        finally:
            self._add_requests(-change)

    def _add_requests(self, change: int) -> None:
        with self._changed:
            self._requests += change
            if self._requests > 0:
                self._no_requests.clear()
            else:
                self._no_requests.set()

    def _on_topics(self, topics: Set[str]) -> None:
        for job, state in self._states.items():
            if not (topics.isdisjoint(job.topics) or state.is_due.is_set()):
                state.is_due.set()

    def _repeat(self, job: Job, state: _JobState) -> None:
        rest_until = time.monotonic() + job.start_after_s
        while True:
            # Just past the multiple, so that a job for each second never runs before its second.
            every_s = job.every_s
            regular_s = every_s and every_s - (time.time() - 0.01) % every_s
            wait_s = min(
                state.due_at - time.monotonic(), math.inf if regular_s is None else regular_s
            )
            state.due_at = math.inf
            state.is_due.wait(None if wait_s == math.inf else wait_s)
            state.is_urgent.wait(max(rest_until - time.monotonic(), 0))
            if self._is_paused and job.topics and job.cpu_share:
                with self._changed:
                    self._changed.wait_for(
                        lambda: not self._is_paused or state.is_urgent.is_set(), LONGEST_PAUSE_S
                    )
            state.is_due.clear()
            state.is_urgent.clear()
            if self.is_stopping:
                return
            began, cpu_before_s = time.monotonic(), time.thread_time()
            self._run(job, state)
            self._charge(job, state, began, time.thread_time() - cpu_before_s)
            rest_until = max(began + job.least_gap_s, min(state.paid_until, state.due_at))
            if state.error:
                rest_until = max(rest_until, time.monotonic() + RETRY_AFTER_S)
                state.is_due.set()

    def _charge(self, job: Job, state: _JobState, began: float, cpu_s: float) -> None:
        if not (share := job.cpu_share):
            return
        # Only a job with regular runs gives up part of its share, since those bound its rest.
        if job.every_s:
            resting = sum(each.paid_until > began for each in self._states.values())
            share = min(share, SHARED_CPU_SHARE / (resting + 1))
        paid_until = max(state.paid_until, began - SAVED_UP_CPU_S / share) + cpu_s / share
        state.paid_until = min(paid_until, began + (job.every_s or math.inf))

    def _run(self, job: Job, state: _JobState) -> None:
        began = state.running_since = time.monotonic()
        try:
            self._core.retrying(lambda: job.run(self._core))
            state.error = None
        except Exception as error:
            # Of several failures in a row, only the first is logged.
            if not state.error and not self.is_stopping:
                log.exception("The job %s failed, and will be tried again.", job.name)
            state.reason = str(error) if isinstance(error, SourceError) else None
            state.error = type(error).__name__
        with self._changed:
            state.running_since, state.is_stall_logged = None, False
            state.finished_run_began, state.last_run_at = began, time.time()
            self._changed.notify_all()

    def _log_stalls(self) -> None:
        for job in self.stalled():
            if not self._states[job].is_stall_logged:
                self._states[job].is_stall_logged = True
                log.warning("The job %s has not finished for over a minute.", job.name)


def _status(job: Job, state: _JobState) -> JobStatus:
    conditions = {
        "stalled": state.running_s() > STALLED_AFTER_S,
        "failing": state.error,
        "running": state.running_since,
    }
    return JobStatus(
        name=job.name,
        state=next((name for name, holds in conditions.items() if holds), "waiting"),
        last_run_at=time_of(state.last_run_at),
        error=state.error,
    )
