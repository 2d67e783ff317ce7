"""Runs each check as a job of its own, and publishes the findings as soon as any check ends.

The absence of a finding proves nothing while its check has not run, is stuck, or has read only
part of its evidence. The report therefore lists such kinds as unsure.
"""

import logging
import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from hermes_watch.core import checks
from hermes_watch.core.checks import Check, CheckContext, Unchecked
from hermes_watch.core.collector import is_partial
from hermes_watch.core.core import Core
from hermes_watch.core.index import IndexLostError
from hermes_watch.core.model import Model, Problem, Time
from hermes_watch.core.questions import one_question
from hermes_watch.core.scheduler import Job
from hermes_watch.core.wording import plural
from hermes_watch.features.actions import offers_for
from hermes_watch.findings.kinds import (
    CHECKS,
    KINDS,
    Finding,
    FindingKind,
    awake,
    is_explained,
    rank,
)
from hermes_watch.findings.snoozes import Snoozes
from hermes_watch.findings.unreadable import SOURCE_UNREADABLE, source_unreadable
from hermes_watch.hermes.home import DEFAULT_PROFILE

FINDINGS_TOPIC = "findings"
# A request waits this long for the checks, and then answers with those that have ended.
WAIT_FOR_CHECKS_S = 5.0

_UNFINISHED = Unchecked(reason="unfinished", message="Some checks have not finished.")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckOutcome:
    findings: list[Finding]
    problems: list[Problem]
    crashed: bool = False
    unchecked: Sequence[Unchecked] = ()


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    """The findings are sorted by `rank`."""
    problems: list[Problem]
    unsure: frozenset[tuple[FindingKind, str | None]]
    """The evidence for these kinds and profiles could not be read. None means every profile."""
    unchecked: Sequence[Unchecked] = ()

    def closing_lines(self, is_clear_elsewhere: bool = True) -> list[str]:
        """Returns what follows the open findings. "All clear" needs all checked and none found."""
        snoozed = len(self.findings) - len(awake(self.findings))
        lines = [f"{plural(snoozed, 'finding is', 'findings are')} snoozed."] if snoozed else []
        lines += [each.message for each in self.unchecked]
        return lines if lines or self.findings or not is_clear_elsewhere else ["All clear."]

    def is_sure_of(self, kind: FindingKind, profile: str | None) -> bool:
        """Returns whether the absence of such a finding means that it has cleared."""
        return not any(k == kind and (not p or profile in (None, p)) for k, p in self.unsure)

    def of(self, profile: str | None) -> "Report":
        def concerns(owner: str | None) -> bool:
            return profile is None or owner in (None, profile)

        return Report(
            [finding for finding in self.findings if concerns(finding.profile)],
            [problem for problem in self.problems if concerns(problem.profile)],
            self.unsure,
            [each for each in self.unchecked if concerns(each.profile)],
        )


class CheckStatus(Model):
    name: str
    state: Literal["ok", "pending", "stalled", "failing"] = Field(
        description="Whether it works, whatever it finds. It is `pending` until its first run "
        "ends, and `stalled` once a run has lasted a minute."
    )
    kinds: list[FindingKind] = Field(description="Unless it is `ok`, these can be out of date.")
    last_run_at: Time | None


class CheckRunner:
    def __init__(self, core: Core) -> None:
        self.snoozes = Snoozes(core.store)
        self.report = Report([], [], frozenset((kind, None) for kind in KINDS), [_UNFINISHED])
        """This is the report that was last published."""
        self.alert_problems: list[Problem] = []
        self.config_findings: list[checks.Finding] = []
        self._core = core
        self._outcomes: dict[Check[Any], CheckOutcome] = {}
        self._since: dict[object, datetime] = {}
        self._publishing = threading.Lock()

    def check_now(self, profile: str | None = None) -> Report:
        self._core.profiles(profile)  # This refuses a profile that does not exist.
        late = self._core.scheduler.run_now(list(CHECK_JOBS.values()), WAIT_FOR_CHECKS_S)
        return self.publish(late).of(profile)

    def statuses(self) -> list[CheckStatus]:
        jobs = {job.name: job for job in self._core.scheduler.status()}

        def status(check: Check[Any]) -> CheckStatus:
            job, outcome = jobs[CHECK_JOBS[check].name], self._outcomes.get(check)
            conditions = {
                "stalled": job.state == "stalled",
                "failing": job.state == "failing" or (outcome and outcome.crashed),
                "pending": not outcome,
            }
            return CheckStatus(
                name=check.name,
                state=next((name for name, holds in conditions.items() if holds), "ok"),
                kinds=[kind.name for kind in check.kinds],
                last_run_at=job.last_run_at,
            )

        return list(map(status, CHECKS))

    def run(self, check: Check[Any]) -> None:
        is_first = check not in self._outcomes
        before = self._outcomes.get(check, CheckOutcome([], []))
        try:
            with one_question():
                self._outcomes[check] = self._outcome_of(check, before)
        except IndexLostError:
            raise
        except Exception as error:
            # One check's fault must not hide the others' findings, or pass for all clear.
            source = ", ".join(kind.name for kind in check.kinds) or check.name
            if not before.crashed:
                log.exception("The check for %s failed.", source)
            message = f"Could not be checked ({type(error).__name__}); the log has more."
            problem = Problem(source=source, message=message, kind="stopped")
            self._outcomes[check] = CheckOutcome([], [problem], crashed=True)
        if is_first or self._outcomes[check] != before:
            self.publish()

    def _outcome_of(self, check: Check[Any], before: CheckOutcome) -> CheckOutcome:
        core, index = self._core, self._core.index
        results = {collector: core.gather(collector, None) for collector in check.uses}
        problems = [problem for each in results.values() for problem in each.problems]
        context, found = CheckContext(core, core.settings.findings, results, problems), []
        if check.accepts_partial or not is_partial(problems):
            found = list(map(_as_served, check.run(context)))
        if context.again_in_s is not None:
            core.scheduler.run_again_in(CHECK_JOBS[check], context.again_in_s)
        if index.is_lost:
            raise IndexLostError
        if is_partial(context.problems):
            # What was found on the whole evidence stands until the evidence is whole again.
            found = before.findings + [f for f in found if check.accepts_partial]
            found = list({finding.id: finding for finding in found}.values())
        return CheckOutcome(found, context.problems, unchecked=context.unchecked)

    def publish(self, late: Collection[Job] = ()) -> Report:
        """Builds a report from the latest outcomes, and tells clients and alerts of a change."""
        with self._publishing:
            before, report = self.report, self._report(late)
            self.report = report
        if replace(report, problems=before.problems) != before:
            self._core.topics.announce({FINDINGS_TOPIC})
        return report

    def _report(self, late: Collection[Job]) -> Report:
        scheduler, outcomes = self._core.scheduler, dict(self._outcomes)
        unfinished = [
            check
            for check, job in CHECK_JOBS.items()
            if check not in outcomes or job in late or scheduler.is_stalled(job)
        ]
        met = [p for check in CHECKS if check in outcomes for p in outcomes[check].problems]
        if unfinished:
            message = f"Some checks have not finished: {', '.join(c.name for c in unfinished)}."
            met.append(Problem(source="findings", message=message, kind="partial"))
        met += self.snoozes.problems() + self.alert_problems + scheduler.problems()
        problems = list(dict.fromkeys(met))
        found = [finding for outcome in outcomes.values() for finding in outcome.findings]
        own = [*self.config_findings, *(f for p in problems for f in source_unreadable(p))]
        found += map(_as_served, own)
        unsure: set[tuple[str, str | None]] = {
            (kind.name, problem.profile)
            for check, outcome in outcomes.items()
            for problem in filter(_hides_evidence, outcome.problems)
            for kind in check.kinds
        }
        unsure |= {(kind.name, None) for check in unfinished for kind in check.kinds}
        unchecked = [each for c in CHECKS if c in outcomes for each in outcomes[c].unchecked]
        unsure |= {(kind, each.profile) for each in unchecked for kind in each.kinds}
        if is_partial(problems):
            unsure.add((SOURCE_UNREADABLE.name, None))
            unchecked.append(_UNFINISHED)
        if ignored := self._core.settings.findings.ignore:
            message = f"The config turns off {', '.join(ignored)}."
            unchecked.append(Unchecked(reason="ignored", kinds=ignored, message=message))
        findings = self._finished(found)
        explained = [finding for finding in findings if is_explained(finding, findings)]
        # A finding that is left out for its cause has not cleared.
        unsure |= {(finding.kind, finding.profile) for finding in explained}
        shown = [finding for finding in findings if finding not in explained]
        return Report(shown, problems, frozenset(unsure), unchecked)

    def _finished(self, found: Iterable[Finding]) -> list[Finding]:
        ignored = self._core.settings.findings.ignore
        # Where one file has several problems, the gravest is kept.
        distinct = {f.id: f for f in sorted(found, key=rank, reverse=True) if f.kind not in ignored}
        since, allows_actions = self._date(distinct.values()), self._core.settings.allow_actions
        findings = [
            finding.model_copy(
                update={
                    "since": since[finding.id],
                    "command": self._for_this_home(finding.command),
                    "actions": offers_for(finding.command) if allows_actions else [],
                    "snoozed_until": self.snoozes.until(finding),
                }
            )
            for finding in distinct.values()
        ]
        return sorted(findings, key=rank)

    def _date(self, findings: Iterable[Finding]) -> dict[str, datetime]:
        """Keeps each earliest date, since a job that fails again has been failing all along."""
        now, known = datetime.now(UTC), self._since
        # Evidence dates each severity anew: a budget is exceeded later than it is nearly spent.
        keys = [(f, (f.id, f.since and f.severity)) for f in findings]
        self._since = {key: min(f.since or now, known.get(key, now)) for f, key in keys}
        return {f.id: self._since[key] for f, key in keys}

    def _for_this_home(self, command: str | None) -> str | None:
        """Names the default profile in a command if `hermes profile use` has chosen another."""
        if not command or not command.startswith("hermes ") or command.startswith("hermes -p "):
            return command
        is_default = self._core.home.active_profile() == DEFAULT_PROFILE
        return command if is_default else command.replace(" ", f" -p {DEFAULT_PROFILE} ", 1)


def _as_served(finding: checks.Finding) -> Finding:
    """Without `actions`, pydantic inspects its default each time, which leaves 50 kB of garbage."""
    return Finding.model_construct(**{"actions": [], **dict(finding)})


def _hides_evidence(problem: Problem) -> bool:
    """Returns False for a damaged log or trace, which can stay so for good and hides little."""
    is_grave = any(finding.severity != "info" for finding in source_unreadable(problem))
    return is_grave or problem.kind == "partial"


def _job_of(check: Check[Any]) -> Job:
    return Job(
        f"check_{check.name}",
        lambda core: core.service(CheckRunner).run(check),
        every_s=check.every_s,
        topics={collector.topic for collector in check.uses if collector.topic},
        least_gap_s=check.least_gap_s,
        start_after_s=1,
        reads_settings=True,
    )


CHECK_JOBS = {check: _job_of(check) for check in CHECKS}
# This notices what no check does: a snooze that has run out, and a job that has stalled.
PUBLISH_FINDINGS = Job(
    "publish_findings", lambda core: core.service(CheckRunner).publish(), every_s=5, start_after_s=1
)
