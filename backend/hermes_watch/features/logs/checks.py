"""An error that no other rule knows, and that is new in the log or has surged."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count, islice, takewhile
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.checks import (
    MOST_ERROR_CHARS,
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    RepeatCount,
    Severity,
    identify,
)
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import link, plural
from hermes_watch.features.logs.collector import LOGS
from hermes_watch.features.logs.query import (
    HourOfRecords,
    LogFilter,
    LogQuery,
    LogRecord,
    as_records,
    querying_logs,
)
from hermes_watch.hermes.logs.health import is_unknown_fault
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.masking import masked_start
from hermes_watch.units import DAY_S, HOUR_S

# A new error is only a note until it has come this often.
_FEW = 3
# One that comes slowly is waited for this long before it counts as over.
_LONGEST_QUIET_S = 6 * HOUR_S
# One fault can log many different lines, so only the most frequent are read, and fewer are told.
_MOST_READ, _MOST_TOLD = 50, 5

Cause = Literal["new", "surge"]


class LogErrorFacts(Model):
    cause: Cause
    logger: str | None
    times: int = Field(description="Since it was new, or in the last hour of a surge.")
    usual_per_hour: float | None = Field(description="Null where the log is too short to tell.")
    error: str


class LogLimits(Section):
    log_errors_per_hour: RepeatCount = 10
    log_surge_factor: Amount = 5


class _Judgement(NamedTuple):
    cause: Cause
    severity: Severity
    since: float
    times: int
    usual_per_hour: float | None = None


def _new(
    hours: Mapping[int, HourOfRecords], last_at: float, begins_at: float, now: float
) -> _Judgement | None:
    """An error is new on its first day, if the log had gone an hour without it."""
    first_at, times = hours[max(hours)].first_at, sum(each.records for each in hours.values())
    usual_gap_s = (last_at - first_at) / max(times - 1, 1)
    is_over = now - last_at > max(HOUR_S, 2 * usual_gap_s)
    if is_over or now - first_at > DAY_S or first_at - begins_at < HOUR_S:
        return None
    return _Judgement("new", "warning" if times >= _FEW else "info", first_at, times)


def _surge(
    hours: Mapping[int, HourOfRecords], begins_at: float, limits: LogLimits
) -> _Judgement | None:
    """The usual rate is taken from before the surge, so that a long one does not hide itself."""
    if (times := hours[0].records if 0 in hours else 0) < limits.log_errors_per_hour:
        return None
    surge = [*takewhile(lambda h: h in hours and hours[h].records * 3 >= times, count())]
    since = hours[surge[-1]].first_at
    before_h = (since - begins_at) / HOUR_S
    if before_h < 1:
        # Nothing is known of the time before. What has been so for a day counts as usual.
        is_usual = len(surge) * HOUR_S > DAY_S
        return None if is_usual else _Judgement("surge", "warning", since, times)
    usual = sum(each.records for hour, each in hours.items() if hour > surge[-1]) / before_h
    if times < usual * limits.log_surge_factor:
        return None
    return _Judgement("surge", "warning", since, times, round(usual, 1))


def _log_errors(query: LogQuery, limits: LogLimits, now: float) -> Iterator[Finding]:
    faults = [
        (times, last)
        for times, last in query.faults().values()
        if last.level >= LEVELS["ERROR"] or times >= limits.log_errors_per_hour
    ]
    lasts = [last for _, last in sorted(faults, key=lambda each: (-each[1].level, -each[0]))]
    begins_at = (lasts and query.begins_at()) or now
    for last, record in zip(lasts, as_records(lasts[:_MOST_READ]), strict=False):
        is_error = last.level >= LEVELS["ERROR"]
        if not is_unknown_fault(record.message, is_error):
            continue
        hours = replace(query, wanted=LogFilter(LEVELS["WARNING"], fault=last.fault)).by_hour(now)
        judgement = _new(hours, last.seconds, begins_at, now) if is_error and hours else None
        if judgement := judgement or _surge(hours, begins_at, limits):
            yield _finding(record, judgement)


def _finding(record: LogRecord, judgement: _Judgement) -> Finding:
    cause, severity, since, times, usual = judgement
    source = record.logger or "Hermes"
    if cause == "new":
        message = f"{source} has logged a new error {plural(times, 'time')}."
    else:
        against = "" if usual is None else f", against a usual {usual:g}"
        message = f"{source} has logged one error {times:,} times in the last hour{against}."
    exception = (
        (record.detail or "").rpartition("\n")[2] if "Traceback" in (record.detail or "") else ""
    )
    error = masked_start(f"{record.message} {exception}".strip(), MOST_ERROR_CHARS)
    return Finding(
        id=identify("log_errors", record.profile, record.group or ""),
        kind="log_errors",
        severity=severity,
        profile=record.profile,
        subject=source,
        message=message,
        detail=error,
        facts=LogErrorFacts(
            cause=cause, logger=record.logger, times=times, usual_per_hour=usual, error=error
        ),
        since=time_of(since),
        link=link("logs", group=record.group, profile=record.profile),
        fix="Read it in the log, and see what changed when it began.",
    )


def _check(context: CheckContext[LogLimits]) -> Iterator[Finding]:
    now = context.now.timestamp()
    wanted = LogFilter(LEVELS["WARNING"], since=now - _LONGEST_QUIET_S)
    with querying_logs(context.core, context.use(LOGS), wanted) as queries:
        for query in queries:
            yield from islice(_log_errors(query, context.limits, now), _MOST_TOLD)


def _is_about_platform(finding: Finding, cause: Finding) -> bool:
    """An adapter begins its lines with the platform's name, and its library's logger has it too."""
    name = re.escape(cause.subject)
    return cause.subject != "gateway" and bool(
        re.match(rf"\[{name}\]", finding.detail or "", re.IGNORECASE)
        or re.search(rf"(?:^|[._]){name}(?:[._]|$)", finding.subject)
    )


_KIND = Kind(
    "log_errors",
    LogErrorFacts,
    rank=135,
    explained_by=("platform_down", "gateway_down"),
    is_about=_is_about_platform,
)
CHECK_LOG_ERRORS = Check(
    "logs",
    _check,
    [_KIND],
    uses=[LOGS],
    limits=LogLimits,
    least_gap_s=10,
)
