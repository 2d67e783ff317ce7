"""Keeps each machine's latest answer. A server's requests read these, and never wait for one."""

import asyncio
import math
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.features.machines.identity import is_own_home
from hermes_watch.features.machines.models import MachineFailure
from hermes_watch.features.machines.settings import MachineSettings

if TYPE_CHECKING:
    import httpx

    from hermes_watch.features.machines.client import Summary

MACHINES_TOPIC = "machines"
# Each question runs the other machine's checks, so it is asked often only while someone looks.
REST_S, REST_WHILE_SHOWN_S = 15.0, 4.0
_STEP_S = 0.1


@dataclass(frozen=True)
class Contact:
    """What has come of asking one machine. Two are equal if only their times of asking differ."""

    settings: MachineSettings
    summary: "Summary | None" = None
    """The last good answer is kept through a failure."""
    is_own_home: bool = False
    failure: MachineFailure | None = None
    failing_since: float | None = None
    answered_at: float | None = field(default=None, compare=False)
    ended: float = field(default=-math.inf, compare=False)
    """On the monotonic clock."""


class MachinePoller:
    def __init__(self, core: Core) -> None:
        self.transport: httpx.AsyncBaseTransport | None = None
        """The demo answers in place of the network."""
        self._core = core
        self._contacts: dict[str, Contact] = {}
        self._shown_until = -math.inf
        self._round: Future[None] | None = None
        self._lock = threading.Lock()

    def contacts(self) -> dict[str, Contact]:
        """A command has no background job, so it waits here for the answers."""
        if not self._core.scheduler.is_started and (asking := self.begin()):
            asking.result()
        return self._current()

    def begin(self) -> Future[None] | None:
        """Lets a command ask the machines while it reads the home."""
        with self._lock:
            if (not self._round or self._round.done()) and self._due():
                self._round = self._core.scheduler.run_once(ASK_MACHINES.name, self._ask_due)
            return self._round

    def note_shown(self) -> None:
        self._shown_until = time.monotonic() + REST_S
        if self._core.scheduler.is_started and self._due():
            self._core.scheduler.wake(ASK_MACHINES)

    def poll(self) -> None:
        self._contacts = self._current()
        if self._due():
            self._ask_due()
        if waits := self._waits_s():
            self._core.scheduler.run_again_in(ASK_MACHINES, min(waits.values()))

    def _current(self) -> dict[str, Contact]:
        """What was learnt under other settings does not count."""
        known = self._contacts
        return {
            name: known[name] if name in known and known[name].settings == own else Contact(own)
            for name, own in self._core.settings.machines.items()
        }

    def _waits_s(self) -> dict[str, float]:
        now = time.monotonic()
        rest_s = REST_WHILE_SHOWN_S if now < self._shown_until else REST_S
        return {name: each.ended + rest_s - now for name, each in self._current().items()}

    def _due(self) -> list[str]:
        return [name for name, wait_s in self._waits_s().items() if wait_s <= 0]

    def _ask_due(self) -> None:
        # `asyncio.run` would end by waiting for a look-up of a name that has hung.
        with closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(self._ask_side_by_side())
            loop.run_until_complete(loop.shutdown_asyncgens())

    async def _ask_side_by_side(self) -> None:
        """While a slow machine keeps this going, a server still asks the others as they are due."""
        scheduler = self._core.scheduler
        asking: dict[tuple[str, MachineSettings], asyncio.Task[None]] = {}
        is_first = True
        try:
            while not scheduler.is_stopping:
                due = self._due() if is_first or scheduler.is_started else []
                for name, contact in self._current().items():
                    if name in due and (name, contact.settings) not in asking:
                        asking[name, contact.settings] = asyncio.create_task(
                            self._ask(name, contact)
                        )
                if not asking:
                    return
                is_first = False
                await asyncio.wait(asking.values(), timeout=_STEP_S)
                for key in [key for key, task in asking.items() if task.done()]:
                    asking.pop(key).result()
                scheduler.note_progress()
        finally:
            for task in asking.values():
                task.cancel()
            await asyncio.gather(*asking.values(), return_exceptions=True)

    async def _ask(self, name: str, before: Contact) -> None:
        # It imports httpx, for which a user with one machine should not pay.
        from hermes_watch.features.machines.client import Question, ask

        core, machines = self._core, self._core.settings.machines
        # Finding the zone can mean reading the log, which must not hold up the other answers.
        zone = await asyncio.to_thread(core.zone, None)
        kinds = (kind for each in core.features for check in each.checks for kind in check.kinds)
        question = Question(
            zone=zone,
            tokens=[each.token.get_secret_value() for each in machines.values() if each.token],
            facts_by_kind={kind.name: kind.facts for kind in kinds},
            transport=self.transport,
        )
        began, answer = time.time(), await ask(before.settings, question)
        if isinstance(answer, MachineFailure):
            after = replace(before, failure=answer, failing_since=before.failing_since or began)
        else:
            identity = answer.identity.after(before.summary.identity if before.summary else None)
            summary = replace(answer, identity=identity)
            is_own = await asyncio.to_thread(core.retrying, lambda: is_own_home(core, identity))
            after = Contact(before.settings, summary, is_own, answered_at=time.time())
        if core.settings.machines.get(name) == before.settings:
            self._contacts = self._contacts | {name: replace(after, ended=time.monotonic())}
            if after != before:
                core.topics.announce({MACHINES_TOPIC})


ASK_MACHINES = Job(
    "ask_machines",
    lambda core: core.service(MachinePoller).poll(),
    cpu_share=None,
    reads_settings=True,
)
