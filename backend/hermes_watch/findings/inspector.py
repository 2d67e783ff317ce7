"""Runs the checks, and keeps the latest outcome of each."""

import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from hermes_watch.findings.chats import OpenChats
from hermes_watch.findings.checks import CHECKS, Check, OpenLogs, Survey
from hermes_watch.findings.finding import Finding, rank
from hermes_watch.findings.notebook import Notebook
from hermes_watch.findings.rules.files import source_unreadable
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.live.hub import Hub
from hermes_watch.problems import Problem
from hermes_watch.settings import FindingKind, Settings
from hermes_watch.store.database import StateDatabase
from hermes_watch.store.findings import FindingStore

TOPIC = "findings"
# Below this the first scan takes about a second, and a request waits for it.
LARGE_DATABASE_BYTES = 128 * 2**20
_UNFINISHED = Problem(
    source="findings", message="Some checks wait for the first scan of the home.", kind="partial"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    problems: list[Problem]
    started: float
    """On the monotonic clock."""
    crashed: bool


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    """Ranked."""
    problems: list[Problem]
    unsure: frozenset[tuple[FindingKind, str | None]]
    """Kinds and profiles whose evidence could not be read. None stands for every profile."""

    def is_sure_of(self, kind: FindingKind, profile: str | None) -> bool:
        """Whether the absence of such a finding means that it has cleared."""
        return not any(k == kind and (not p or profile in (None, p)) for k, p in self.unsure)

    def of(self, profile: str | None) -> "Report":
        def concerns(owner: str | None) -> bool:
            return profile is None or owner in (None, profile)

        return Report(
            [finding for finding in self.findings if concerns(finding.profile)],
            [problem for problem in self.problems if concerns(problem.profile)],
            self.unsure,
        )


class Inspector:
    def __init__(self, hub: Hub, settings: Settings, open_logs: OpenLogs) -> None:
        self.hub, self.settings, self._open_logs = hub, settings, open_logs
        self.notebook = Notebook(FindingStore(StateDatabase(hub.state_dir)))
        self.chats = OpenChats(settings.findings)
        self.outcomes: dict[Check, Outcome] = {}
        self.is_patrolled = False
        self._alert_problems: list[Problem] = []
        self._locks = {check: threading.Lock() for check in CHECKS}
        self._since: dict[str, datetime] = {}
        self._publishing = threading.Lock()
        self._published = Report([], [], frozenset())

    def inspect(self, profile: str | None = None, at_once: bool = False) -> Report:
        """As of now. `at_once` leaves a long first scan to the patrol, and says so."""
        self.hub.profiles(profile)  # Refuses an unknown one.
        asked = time.monotonic()
        for check in CHECKS:
            if not (at_once and self._would_wait_for(check)):
                self.run(check, asked)
        return self.publish().of(profile)

    def _would_wait_for(self, check: Check) -> bool:
        if not (self.is_patrolled and check.scans) or check in self.outcomes:
            return False
        files = (stamp(profile.state_db) for profile in self.hub.home.profiles())
        return sum(file.size for file in files if file) >= LARGE_DATABASE_BYTES

    def set_alert_problems(self, problems: list[Problem]) -> None:
        self._alert_problems = problems

    def run(self, check: Check, asked: float) -> None:
        """Callers that arrive during a run share the next one."""
        with self._locks[check]:
            before = self.outcomes.get(check)
            if before and before.started > asked:
                return
            started, crashed = time.monotonic(), False
            survey = Survey(
                self.hub, self.settings, self._open_logs, self.chats, self.notebook.earlier_sizes
            )
            try:
                findings = list(check.run(survey))
            except Exception as error:
                # One check's fault must not hide the others' findings, or pass for all clear.
                if not (before and before.crashed):
                    log.exception("The check for %s failed.", check.kinds[0])
                findings, crashed = [], True
                message = f"Could not be checked ({type(error).__name__}); the log has more."
                source = ", ".join(check.kinds)
                survey.problems.append(Problem(source=source, message=message, kind="stopped"))
            self.outcomes[check] = Outcome(findings, survey.problems, started, crashed)

    def publish(self) -> Report:
        """The report of the latest outcomes. If it has changed, clients are told."""
        with self._publishing:
            before, report = self._published, self._report()
            self._published = report
        if (report.findings, report.unsure) != (before.findings, before.unsure):
            self.hub.broadcast.announce({TOPIC})
        return report

    def _report(self) -> Report:
        waiting = [check for check in CHECKS if check not in self.outcomes]
        outcomes = [(check, self.outcomes[check]) for check in CHECKS if check in self.outcomes]
        met = [problem for _, outcome in outcomes for problem in outcome.problems]
        met += [_UNFINISHED] if waiting else []
        problems = list(dict.fromkeys(met + self.notebook.problems + self._alert_problems))
        found = [finding for _, outcome in outcomes for finding in outcome.findings]
        found += [finding for problem in problems for finding in source_unreadable(problem)]
        ignored = self.settings.findings.ignore
        # Where one file has several problems, the gravest is kept.
        distinct = {f.id: f for f in sorted(found, key=rank, reverse=True) if f.kind not in ignored}
        since = self._date(distinct.values())
        findings = [
            finding.model_copy(
                update={
                    "since": since[finding.id],
                    "command": self._for_this_home(finding.command),
                    "snoozed_until": self.notebook.snoozed_until(finding),
                }
            )
            for finding in distinct.values()
        ]
        unsure = frozenset(
            (kind, problem.profile)
            for check, outcome in outcomes
            for problem in outcome.problems
            if _hides_evidence(problem)
            for kind in check.kinds
        ) | {(kind, None) for check in waiting for kind in check.kinds}
        if waiting:
            unsure |= {("source_unreadable", None)}
        return Report(sorted(findings, key=rank), problems, unsure)

    def _date(self, findings: Iterable[Finding]) -> dict[str, datetime]:
        """A job that fails again has been failing since the first time."""
        now, known = datetime.now(UTC), self._since
        self._since = since = {f.id: min(f.since or now, known.get(f.id, now)) for f in findings}
        return since

    def _for_this_home(self, command: str | None) -> str | None:
        """After `hermes profile use`, the default profile must be named too."""
        if not command or not command.startswith("hermes ") or command.startswith("hermes -p "):
            return command
        is_default = self.hub.home.active_profile() == DEFAULT_PROFILE
        return command if is_default else command.replace(" ", f" -p {DEFAULT_PROFILE} ", 1)


def _hides_evidence(problem: Problem) -> bool:
    """A log or a trace in poor shape can stay so for good, and hides little."""
    findings = source_unreadable(problem)
    return any(finding.severity != "info" for finding in findings)
