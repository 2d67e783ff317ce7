"""Puts each finding on the timeline as it opens, gets worse and clears."""

import time
from typing import Any

import msgspec

from hermes_watch.core.checks import Severity, gravity
from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.features.events import Baseline, Comparison, EventKind, NewEvent
from hermes_watch.findings.kinds import KINDS, URGENT_KINDS, Finding
from hermes_watch.findings.runner import FINDINGS_TOPIC, CheckRunner, Report

# Some findings rest on our own samples, and take this long to come back after a restart.
SETTLES_IN_S = 15
# A check can fall in the middle of Hermes's work on its files, as when it updates its skills.
BRIEF_S = 15


class _Open(msgspec.Struct):
    kind: str
    profile: str | None
    severity: Severity
    subject: str
    message: str
    link: str
    facts: dict[str, Any]


class _Saved(msgspec.Struct):
    open: dict[str, _Open]
    checked: set[tuple[str, str | None]]
    """These kinds have been checked for these profiles, so a new finding of theirs is news."""


_FINDINGS = Baseline("findings", _Saved)


class FindingRecorder:
    """It tells only the changes that it saw itself, since another instance's view can differ."""

    def __init__(self, core: Core) -> None:
        self._core, self._started_at = core, time.time()
        self._known: dict[str, _Open] | None = None
        """These are the findings that we have seen, or found in the store, and not seen clear."""
        self._inherited: set[str] = set()
        self._off_since: float | None = None

    def note(self, report: Report, now: float) -> None:
        places = [None, *(profile.name for profile in self._core.home.profiles())]
        sure = {(kind, p) for kind in KINDS for p in places if report.is_sure_of(kind, p)}
        is_settled = now - self._started_at >= SETTLES_IN_S
        seen = {(finding.id, finding.severity) for finding in report.findings}, sure, is_settled
        known, inherited = dict(self._known or {}), set(self._inherited)

        def tell(comparison: Comparison[_Saved]) -> tuple[_Saved, list[NewEvent]]:
            saved = comparison.before or _Saved({}, set())
            if self._known is None:
                known.update(saved.open)
                inherited.update(saved.open)
                self._off_since = comparison.not_before
            present, events = {finding.id: finding for finding in report.findings}, []
            inherited.difference_update(present)
            for finding in present.values():
                was, is_ours = saved.open.get(finding.id), finding.id in known
                known[finding.id] = current = _open(finding)
                if was and gravity(finding.severity) > gravity(was.severity):
                    saved.open[finding.id] = current
                    events.append(_event("finding_worsened", finding.id, current, now))
                elif not was and not is_ours:
                    saved.open[finding.id] = current
                    events += self._opening(finding, current, saved, comparison)
            for gone in known.keys() - present.keys():
                is_waited_for = gone in inherited and not is_settled
                if is_waited_for or not report.is_sure_of(known[gone].kind, known[gone].profile):
                    continue
                del known[gone]
                if (was := saved.open.pop(gone, None)) and self._is_checked(was.kind):
                    since = self._off_since if gone in inherited else comparison.not_before
                    events += _clearing(gone, was, since, comparison)
            inherited.intersection_update(known)
            return _Saved(saved.open, saved.checked | sure), events

        if _FINDINGS.compare(self._core, None, seen, now, tell):
            self._known, self._inherited = known, inherited

    def _is_checked(self, kind: str) -> bool:
        return kind in KINDS and kind not in self._core.settings.findings.ignore

    def _opening(
        self, finding: Finding, current: _Open, saved: _Saved, comparison: Comparison[_Saved]
    ) -> list[NewEvent]:
        now = comparison.at
        at = min(finding.since.timestamp() if finding.since else now, now)
        # Without evidence, a finding's `since` is only when we first saw it.
        is_dated = at < self._started_at
        if not is_dated and (finding.kind, finding.profile) not in saved.checked:
            return []
        if comparison.store.has("finding_cleared", finding.id, at):
            at, is_dated = now, False
        is_after_restart = not is_dated and at - self._started_at < SETTLES_IN_S
        not_before = self._off_since if is_after_restart else None
        return [_event("finding_opened", finding.id, current, at, not_before)]


def _clearing(
    finding_id: str, finding: _Open, not_before: float | None, comparison: Comparison[_Saved]
) -> list[NewEvent]:
    """A finding that held only briefly is taken back, unless it was urgent enough for an alert."""
    store, lately = comparison.store, comparison.at - BRIEF_S
    is_brief = store.has("finding_opened", finding_id, lately)
    is_back = store.has("finding_cleared", finding_id, lately)
    was_clock_set_back = store.has("finding_opened", finding_id, comparison.at)
    if is_brief and not (is_back or was_clock_set_back) and finding.kind not in URGENT_KINDS:
        store.withdraw(finding_id, lately)
        return []
    return [_event("finding_cleared", finding_id, finding, comparison.at, not_before)]


def _open(finding: Finding) -> _Open:
    facts = finding.facts.model_dump(mode="json")
    about = finding.kind, finding.profile, finding.severity, finding.subject
    return _Open(*about, finding.message, finding.link, facts)


def _event(
    kind: EventKind, finding_id: str, finding: _Open, at: float, not_before: float | None = None
) -> NewEvent:
    return NewEvent(
        kind,
        finding.profile,
        at,
        "No longer so: " * (kind == "finding_cleared") + finding.message,
        finding.link,
        finding.subject,
        {"finding_id": finding_id, "finding_kind": finding.kind, "finding": finding.facts},
        finding.severity,
        not_before,
        key=finding_id,
    )


def recorded_span(core: Core) -> tuple[float, float] | None:
    """Returns when a server first and last recorded the findings."""
    return _FINDINGS.span(core, None)


def _note(core: Core) -> None:
    recorder, now = core.service(FindingRecorder), time.time()
    recorder.note(core.service(CheckRunner).report, now)


NOTE_FINDINGS = Job("note_findings", _note, every_s=5, topics={FINDINGS_TOPIC}, least_gap_s=0.25)
