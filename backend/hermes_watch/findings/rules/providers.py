"""Model calls that fail."""

from collections.abc import Iterator, Sequence

from hermes_watch.findings.facts import ProviderFacts
from hermes_watch.findings.finding import MOST_ERROR_CHARS, Finding, identify
from hermes_watch.findings.wording import hermes, link, plural
from hermes_watch.hermes.logs.provider_errors import ProviderError
from hermes_watch.masking import masked_start
from hermes_watch.model import time_of
from hermes_watch.settings import Thresholds

_REFUSALS = (401, 402, 403)


def provider_errors(
    profile: str, errors: Sequence[ProviderError], answered_at: float | None, limits: Thresholds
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
