from collections import Counter
from typing import Annotated

from fastapi import HTTPException, Path, Query, WebSocket
from pydantic import Field

from hermes_watch.core.checks import Severity, Unchecked
from hermes_watch.core.feature import Feature
from hermes_watch.core.model import Model
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.core.sockets import serve_client
from hermes_watch.core.topics import Subscription
from hermes_watch.errors import SourceError
from hermes_watch.findings.kinds import Finding, FindingKind, awake, rank
from hermes_watch.findings.runner import (
    CHECK_JOBS,
    FINDINGS_TOPIC,
    PUBLISH_FINDINGS,
    CheckRunner,
    Report,
)
from hermes_watch.findings.timeline import NOTE_FINDINGS

router = new_router("/api/findings")

_FindingId = Annotated[str, Path(description="A finding's `id`.")]

MOST_HOURS = 366 * 24


class OpenFindings(Model):
    """How many there are, without the snoozed ones."""

    critical: int = 0
    warning: int = 0
    info: int = 0

    @classmethod
    def of(cls, report: Report) -> "OpenFindings":
        return cls.model_validate(Counter(finding.severity for finding in awake(report.findings)))


class FindingPage(Page[Finding]):
    open: OpenFindings = Field(description="Whatever the filters but `profile`.")
    unchecked: list[Unchecked] = Field(
        description="All is clear only where this is empty and there is no finding, even a "
        "snoozed one."
    )


@router.get("")
def list_findings(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    kind: Annotated[FindingKind | None, Query(description="Only those of this kind.")] = None,
    severity: Annotated[
        Severity | None, Query(description="Only those of exactly this severity.")
    ] = None,
    snoozed: Annotated[
        bool | None, Query(description="Only the snoozed, or only the others.")
    ] = None,
) -> FindingPage:
    """What needs attention: the gravest first, and the snoozed last."""
    report = core.service(CheckRunner).check_now(profile)
    chosen = (
        finding
        for finding in report.findings
        if kind in (None, finding.kind)
        and severity in (None, finding.severity)
        and snoozed in (None, finding.snoozed_until is not None)
    )
    page = paging.cut(chosen, rank)
    return FindingPage(
        **vars(page),
        problems=report.problems,
        open=OpenFindings.of(report),
        unchecked=report.unchecked,
    )


@router.put("/{finding_id}/snooze")
def snooze_finding(
    core: CoreArg,
    finding_id: _FindingId,
    hours: Annotated[float, Query(gt=0, le=MOST_HOURS, description="For how long.")] = 24,
) -> Finding:
    """Quiets a finding until the time is up or it gets worse. The home is not touched."""
    return _snooze(core.service(CheckRunner), finding_id, hours)


@router.delete("/{finding_id}/snooze")
def wake_finding(core: CoreArg, finding_id: _FindingId) -> Finding:
    """Ends a snooze."""
    return _snooze(core.service(CheckRunner), finding_id, None)


def _snooze(runner: CheckRunner, finding_id: str, hours: float | None) -> Finding:
    findings = runner.check_now().findings
    finding = next((each for each in findings if each.id == finding_id), None)
    if finding is None:
        raise HTTPException(404, "There is no such finding. It may have cleared.")
    try:
        runner.snoozes.set(finding, hours)
    except SourceError as error:
        raise HTTPException(503, f"store.db: {error}") from None
    runner.publish()
    return finding.model_copy(update={"snoozed_until": runner.snoozes.until(finding)})


@router.websocket("/ws")
async def open_findings(socket: WebSocket, core: CoreArg, profile: ProfileArg) -> None:
    """Pushes the counts, so that a hidden tab can show them and still fetch nothing."""

    async def send_counts(subscription: Subscription) -> None:
        while True:
            report = core.service(CheckRunner).report
            await socket.send_json(OpenFindings.of(report.of(profile)).model_dump())
            while FINDINGS_TOPIC not in await subscription.next():
                pass

    await serve_client(socket, core.topics, send_counts)


FINDINGS = Feature(
    "findings",
    routers=[router],
    jobs=[*CHECK_JOBS.values(), PUBLISH_FINDINGS, NOTE_FINDINGS],
    # The Overview, at the root, leads with the findings.
    pages=[""],
    topics=[FINDINGS_TOPIC],
)
