"""Starts each action once, holds it to its time limit, and records it in the timeline."""

import logging
import shlex
import threading
import time
import uuid
from dataclasses import dataclass, field

from hermes_watch.core.core import Core
from hermes_watch.core.model import time_of
from hermes_watch.core.scheduler import Job
from hermes_watch.core.store import StoreError
from hermes_watch.core.wording import link
from hermes_watch.features.actions.models import Action, ActionState, Verb
from hermes_watch.features.events import NewEvent, record_event
from hermes_watch.hermes.commands import (
    CannotRunError,
    HermesCommand,
    arguments_for,
    job_words,
    reports_failure,
)
from hermes_watch.hermes.home import Profile
from hermes_watch.masking import mask

# `cron run` does the whole job before it returns, and a restart first waits for running turns.
TIME_LIMITS_S: dict[Verb, float] = {"run": 1800, "pause": 60, "resume": 60, "restart": 600}
# The same request this soon after an action's end is taken for a second tap.
SECOND_TAP_S = 5.0
MOST_RUNNING, MOST_KEPT, MOST_OUTPUT_CHARS = 8, 100, 4000
_LOOK_EVERY_S, _REAP_EVERY_S = 0.1, 5.0
_PAST = {"run": "run", "pause": "paused", "resume": "resumed", "restart": "restarted"}
_SENTENCES: dict[ActionState, str] = {
    "running": "Hermes was asked to {verb} {subject}.",
    "succeeded": "{Subject} was {past} on request.",
    "failed": "Hermes was asked to {verb} {subject}, and that failed.",
    "timed_out": "Hermes was asked to {verb} {subject}, and was stopped at the time limit.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    profile: Profile
    job_id: str | None = None
    name: str = field(default="gateway", compare=False)


@dataclass(eq=False)
class Attempt:
    verb: Verb
    target: Target
    arguments: list[str]
    command: HermesCommand
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    started_at: float = field(default_factory=time.time)
    began_s: float = field(default_factory=time.monotonic)
    ended_s: float | None = None
    result: Action | None = None
    is_over: threading.Event = field(default_factory=threading.Event)

    def report(self) -> Action:
        return self.result or self.described("running", self.command.output())

    def described(self, state: ActionState, output: str, exit_code: int | None = None) -> Action:
        target = self.target
        subject = "gateway" if target.job_id is None else f"job “{target.name}”"
        words = {"subject": f"the {subject}", "Subject": f"The {subject}"}
        return Action(
            id=self.id,
            verb=self.verb,
            profile=target.profile.name,
            job_id=target.job_id,
            subject=target.name,
            command=shlex.join(["hermes", *self.arguments]),
            state=state,
            message=_SENTENCES[state].format(verb=self.verb, past=_PAST[self.verb], **words),
            output=mask(output)[-MOST_OUTPUT_CHARS:],
            exit_code=exit_code,
            became_gateway=state == "succeeded" and exit_code is None,
            started_at=time_of(self.started_at),
            ended_at=None if state == "running" else time_of(time.time()),
        )

    def outcome(self) -> Action | None:
        """Returns None while it is still under way."""
        command = self.command
        if (code := command.exit_code()) is not None:
            output = command.output()
            has_failed = code != 0 or reports_failure(output)
            return self.described("failed" if has_failed else "succeeded", output, code)
        is_late = time.monotonic() - self.began_s > TIME_LIMITS_S[self.verb]
        if self.verb == "restart" and command.is_gateway():
            # A gateway is never ended for being slow to connect.
            is_up = is_late or not command.is_starting()
            return self.described("succeeded", command.output()) if is_up else None
        if is_late:
            command.end()
            return self.described("timed_out", command.output())
        return None


class ActionRunner:
    def __init__(self, core: Core) -> None:
        self._core, self._lock = core, threading.Lock()
        self._attempts: list[Attempt] = []

    def find(self, action_id: str) -> Attempt | None:
        return next((each for each in self._attempts if each.id == action_id), None)

    def start(self, verb: Verb, target: Target) -> Attempt:
        """Raises CannotRunError. A second tap is given the first one's attempt."""
        home = self._core.home
        with self._lock:
            if repeated := self._repeated(verb, target):
                return repeated
            if sum(not each.result for each in self._attempts) >= MOST_RUNNING:
                raise CannotRunError(f"{MOST_RUNNING} actions are under way. Wait for one to end.")
            job_id = target.job_id
            words = ["gateway", verb] if job_id is None else job_words(verb, job_id)
            arguments = arguments_for(home, target.profile, words)
            command = HermesCommand(home, target.profile, arguments)
            attempt = Attempt(verb, target, arguments, command)
            self._record(attempt, attempt.report())
            old = self._attempts[:-MOST_KEPT]
            alive = [each for each in old if not each.result or each.command.exit_code() is None]
            self._attempts = [*alive, *self._attempts[-MOST_KEPT:], attempt]
        self._core.scheduler.wake(FOLLOW_ACTIONS)
        return attempt

    def follow(self) -> None:
        attempts = self._attempts
        for attempt in attempts:
            if not attempt.result and (result := attempt.outcome()):
                attempt.ended_s, attempt.result = time.monotonic(), result
                attempt.command.discard_output()
                self._record(attempt, result)
                attempt.is_over.set()
        # A command that became the gateway is still our child, and would be left as a zombie.
        has_children = [each for each in attempts if each.command.exit_code() is None]
        if not all(each.result for each in attempts):
            self._core.scheduler.run_again_in(FOLLOW_ACTIONS, _LOOK_EVERY_S)
        elif has_children:
            self._core.scheduler.run_again_in(FOLLOW_ACTIONS, _REAP_EVERY_S)

    def _repeated(self, verb: Verb, target: Target) -> Attempt | None:
        """A pause that follows a resume is a new one, however soon it comes."""
        own = [each for each in self._attempts if each.target == target]
        for each in own:
            if each.verb == verb and (
                each.ended_s is None
                or (each is own[-1] and time.monotonic() - each.ended_s < SECOND_TAP_S)
            ):
                return each
        return None

    def _record(self, attempt: Attempt, action: Action) -> None:
        profile, job_id = action.profile, action.job_id
        page = link("cron", job_id, of=profile) if job_id else link("system", profile=profile)
        facts = action.model_dump(include={"verb", "job_id", "state", "exit_code"})
        event = NewEvent(
            "action", profile, attempt.started_at, action.message, page, action.subject, facts
        )
        try:
            record_event(self._core, event._replace(key=action.id), replaces=True)
        except StoreError as error:
            # A full disk is no reason to keep the user from restarting the gateway.
            log.warning("The timeline lacks this: %s %s", action.message, error)


FOLLOW_ACTIONS = Job(
    "follow_actions", lambda core: core.service(ActionRunner).follow(), cpu_share=None
)
