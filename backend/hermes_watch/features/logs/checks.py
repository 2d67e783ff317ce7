"""Model calls that fail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from hermes_watch.core.checks import (
    MOST_ERROR_CHARS,
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    RepeatCount,
    identify,
)
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import hermes, link, plural
from hermes_watch.features.logs.collector import LOGS
from hermes_watch.features.logs.query import LogFilter, as_records, querying_logs
from hermes_watch.features.logs.tables import LoggedEvents
from hermes_watch.hermes.clock import offset_in
from hermes_watch.hermes.logs.events import FAILED_ATTEMPT, ProviderError, parse_failed_attempt
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.masking import masked_start

_REFUSALS = (401, 402, 403)
_MOST_ERRORS_READ = 500


class ProviderFacts(Model):
    provider: str
    errors: int
    minutes: float
    answered_since: bool
    status: int | None = Field(description="The HTTP status of the last one.")
    refused: bool = Field(
        description="That status is about the key or the credit, so it will not pass by itself."
    )
    error: str | None


class ProviderLimits(Section):
    provider_errors: RepeatCount = 10
    provider_errors_in_a_row: RepeatCount = 5
    provider_minutes: Amount = 30


def provider_errors(
    profile: str, errors: Sequence[ProviderError], answered_at: float | None, limits: ProviderLimits
) -> Iterator[Finding]:
    """`errors` are one provider's within the period, oldest first. A few are routine."""
    last, minutes = errors[-1], limits.provider_minutes
    unanswered = sum(error.at > (answered_at or 0) for error in errors)
    refused = unanswered > 0 and last.status in _REFUSALS
    is_down = refused or unanswered >= limits.provider_errors_in_a_row
    if not is_down and len(errors) < limits.provider_errors:
        return
    status = f" (HTTP {last.status})" if last.status else ""
    error = masked_start(last.summary, MOST_ERROR_CHARS)
    yield Finding(
        id=identify("provider_errors", profile, last.provider),
        kind="provider_errors",
        severity="critical" if is_down else "warning",
        profile=profile,
        subject=last.provider,
        message=f"{plural(len(errors), 'call')} to the provider {last.provider} failed in "
        f"{minutes:g} minutes{status}{', and none has succeeded since' * bool(unanswered)}.",
        detail=error,
        facts=ProviderFacts(
            provider=last.provider,
            errors=len(errors),
            minutes=minutes,
            answered_since=not unanswered,
            status=last.status,
            refused=refused,
            error=error,
        ),
        since=time_of(errors[0].at),
        link=link("logs", level="warning", q="API call failed", profile=profile),
        fix="Check its key and its credit." if refused else "Wait, or switch to another provider.",
        command=hermes(profile, "auth", "list") if refused else hermes(profile, "model"),
    )


def _check(context: CheckContext[ProviderLimits]) -> Iterator[Finding]:
    since = context.now.timestamp() - context.limits.provider_minutes * 60
    wanted = LogFilter(LEVELS["WARNING"], (FAILED_ATTEMPT,), since=since)
    with querying_logs(context.core, context.use(LOGS), wanted) as queries:
        for query in queries:
            errors: dict[str, list[ProviderError]] = defaultdict(list)
            for record in reversed(as_records(query.newest(_MOST_ERRORS_READ))):
                if not record.at:
                    continue
                if error := parse_failed_attempt(record.message, record.at.timestamp()):
                    errors[error.provider].append(error)
            for provider, own in errors.items():
                wall_s = LoggedEvents(query.tables, query.profile).last_answer_wall_s(provider)
                answered_at = wall_s and wall_s - offset_in(query.zone, wall_s)
                yield from provider_errors(query.profile, own, answered_at, context.limits)


CHECK_PROVIDERS = Check(
    "providers",
    _check,
    [Kind("provider_errors", ProviderFacts, rank=40)],
    uses=[LOGS],
    limits=ProviderLimits,
    least_gap_s=2,
    every_s=30,
)
