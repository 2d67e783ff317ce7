"""A provider that has no usable credential, or whose calls fail."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Amount, Finding, Kind, RepeatCount, identify, unbroken
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.wording import counted, hermes, link
from hermes_watch.features.logs import FailureLimits, Failures, LogHealth
from hermes_watch.features.system.log_corrections import UNUSABLE, logged_provider
from hermes_watch.features.system.setup import ProfileSetup, Provider
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.messages.latest import last_reply_at
from hermes_watch.units import DAY_S

_REFUSALS = (401, 402, 403)
# Hermes can wait ten minutes between attempts. So few failures then mean a long outage.
_SLOW_FAILURES, _SLOW_SPAN_S = 3, 600

Cause = Literal["revoked", "dead", "cooling_down", "missing"]
_CAUSES: dict[Cause, tuple[str, str]] = {
    "revoked": ("The login to the provider {} was revoked", "Sign in again."),
    "dead": ("The provider {} has refused every key", "Add a key that works."),
    "cooling_down": (
        "Every credential for the provider {} is out of use after an error",
        "Check its limits and its credit, or add another credential.",
    ),
    "missing": ("Hermes has no usable credential for the provider {}", "Sign in, or add a key."),
}


class CredentialFacts(Model):
    provider: str
    cause: Cause
    in_use: bool = Field(description="Otherwise it is a fallback.")
    stand_in: str | None = Field(description="The provider that answers in its place.")
    status: int | None = Field(description="The HTTP status that put the last one out of use.")
    back_at: Time | None = Field(description="When Hermes tries a credential again.")
    error: str | None


class ProviderFacts(Model):
    provider: str
    errors: int
    at_least: bool = Field(description="The log may no longer hold the first of them.")
    minutes: float
    answered_since: bool
    is_down: bool = Field(description="If so, `errors` are all that followed its last success.")
    stand_in: str | None = Field(description="The provider that answers in its place.")
    status: int | None = Field(description="The HTTP status of the last one.")
    refused: bool = Field(
        description="That status is about the key or the credit, so it will not pass by itself."
    )
    error: str | None


class ProviderLimits(FailureLimits):
    provider_errors: RepeatCount = 10
    provider_errors_in_a_row: RepeatCount = 5
    provider_minutes: Amount = 30


PROVIDER_KINDS = (
    Kind("credentials_unusable", CredentialFacts, rank=35),
    Kind("provider_errors", ProviderFacts, rank=40),
)


@dataclass
class ProviderRules:
    profile: Profile
    setup: ProfileSetup
    log: LogHealth
    limits: ProviderLimits
    now: float

    def findings(self) -> Iterator[Finding]:
        """Yields at most one for each provider, since a lack of credentials explains its errors."""
        fallbacks = {route.provider for route in self.setup.config.fallbacks}
        found = [
            self._unusable(each)
            for each in self.setup.providers
            if each.state in UNUSABLE and (each.in_use or each.name in fallbacks)
        ]
        if not any(each.subject == self.setup.provider for each in found):
            found += self._missing()
        yield from found
        for name in {*self.log.names("provider")} - {logged_provider(f.subject) for f in found}:
            yield from self._errors(name)

    @cached_property
    def _answers(self) -> dict[str, float]:
        return self.log.successes("provider")

    @cached_property
    def _main(self) -> Provider | None:
        return next((each for each in self.setup.providers if each.in_use), None)

    @cached_property
    def _unlogged_answer_at(self) -> float:
        """Hermes logs no call above level INFO, and 0.19 none for which it is told no usage."""
        replied_at = last_reply_at(self.profile.state_db) or 0
        is_logged = replied_at - max(self._answers.values(), default=0) < 60
        return 0 if is_logged else replied_at

    def _unanswered(
        self, part: Literal["provider", "login"], name: str, answered_at: float
    ) -> Failures | None:
        """Returns the failures that no success has followed, unless they are long past."""
        failures = self.log.failures(part, name, answered_at)
        if not failures or self.now - failures.last_at > self.limits.failure_days * DAY_S:
            return None
        if self._unlogged_answer_at > failures.first_at:
            return self.log.failures(part, name, self._unlogged_answer_at)
        return failures

    def _stand_in(self, name: str, since: float) -> str | None:
        """Returns another provider that has answered since then, and is not failing itself."""
        for other, at in self._answers.items():
            if other != logged_provider(name) and at > since:
                failures = self.log.failures("provider", other, at)
                if not failures or failures.total < _SLOW_FAILURES:
                    return other
        return None

    def _unusable(self, provider: Provider) -> Finding:
        cause: Cause = "revoked" if provider.auth_types == ["oauth"] else "dead"
        cause = "cooling_down" if provider.state == "cooling_down" else cause
        since = provider.last_error_at.timestamp() if provider.last_error_at else None
        # Hermes tries a resting credential again, and then dates its error anew.
        name = logged_provider(provider.name)
        failures = self._unanswered("provider", name, self._answers.get(name, 0))
        since = min(filter(None, (since, failures and failures.first_at)), default=None)
        return self._credential_finding(provider.name, provider, cause, since, failures)

    def _missing(self) -> Iterator[Finding]:
        """The gateway logs that it found no credential. It does not say for which provider."""
        main, answers = self._main, self._answers
        name = logged_provider(main.name) if main else None
        answered_at = answers.get(name, 0) if name else max(answers.values(), default=0)
        # The user may have moved here from a provider that answered, which ended older failures.
        if edited := stamp(self.profile.config_file):
            spare = {logged_provider(each.provider or "") for each in self.setup.config.fallbacks}
            earlier = (at for other, at in answers.items() if other not in spare)
            answered_at = max([answered_at, *(at for at in earlier if at < edited.mtime_ns / 1e9)])
        if main and main.usable_credentials and (saved := stamp(self.profile.path / "auth.json")):
            answered_at = max(answered_at, saved.mtime_ns / 1e9)
        if failures := self._unanswered("login", "", answered_at):
            shown = main.name if main else "in use"
            yield self._credential_finding(shown, main, "missing", failures.first_at, failures)

    def _credential_finding(
        self, name: str, provider: Provider | None, cause: Cause, since: float | None,
        failures: Failures | None,
    ) -> Finding:  # fmt: skip
        in_use, profile = not provider or provider.in_use, self.profile.name
        stand_in = self._stand_in(name, since or self.now) if in_use else None
        predicate, fix = _CAUSES[cause]
        effect = f"{stand_in} answers in its place" if stand_in else "no other has answered since"
        can_add = provider and cause != "cooling_down"
        return Finding(
            id=identify("credentials_unusable", profile, name),
            kind="credentials_unusable",
            severity="critical" if in_use and not stand_in else "warning",
            profile=profile,
            subject=name,
            message=f"{predicate.format(name)}, and "
            f"{effect if in_use else 'it cannot serve as a fallback'}.",
            detail=failures.error if failures else None,
            facts=CredentialFacts(
                provider=name,
                cause=cause,
                in_use=in_use,
                stand_in=stand_in,
                status=provider.last_error_code if provider else None,
                back_at=provider.cooling_down_until if provider else None,
                error=failures.error if failures else None,
            ),
            since=time_of(since),
            link=link("system", profile=profile),
            fix=fix,
            command=hermes(profile, "auth", *(("add", name) if can_add else ("list",))),
        )

    def _errors(self, name: str) -> Iterator[Finding]:
        limits, window_s = self.limits, self.limits.provider_minutes * 60
        unanswered = self._unanswered("provider", name, self._answers.get(name, 0))
        if unanswered and self._is_down(name, unanswered):
            stand_in = self._stand_in(name, unanswered.first_at)
            # Once the user has moved to another provider, this one's failures no longer matter.
            is_main = self._main and logged_provider(self._main.name) == name
            if is_main or not stand_in or self.now - unanswered.last_at <= window_s:
                yield self._error_finding(name, unanswered, stand_in, is_down=True)
            return
        recent = self.log.failures("provider", name, self.now - window_s)
        if recent and recent.total >= limits.provider_errors:
            began_at = min(
                unbroken(self.log.times("provider", name), window_s / 3), default=self.now
            )
            recent = recent._replace(first_at=min(recent.first_at, began_at))
            yield self._error_finding(name, recent, None, False, is_answered=not unanswered)

    def _is_down(self, name: str, failures: Failures) -> bool:
        is_slow = failures.last_at - failures.first_at >= _SLOW_SPAN_S
        if failures.total >= self.limits.provider_errors_in_a_row:
            return True
        if is_slow and failures.total >= _SLOW_FAILURES:
            return True
        # Hermes takes a refused key out of use, and goes on with the next of its pool.
        has_another_key = any(
            logged_provider(each.name) == name
            and 0 < (each.usable_credentials or 0) < (each.credentials or 0)
            for each in self.setup.providers
        )
        return failures.status in _REFUSALS and not (has_another_key and failures.total == 1)

    def _error_finding(
        self,
        name: str,
        failures: Failures,
        stand_in: str | None,
        is_down: bool,
        is_answered: bool = False,
    ) -> Finding:
        profile, minutes = self.profile.name, self.limits.provider_minutes
        refused = is_down and failures.status in _REFUSALS
        calls = f"{counted(failures.total, failures.is_cut, 'call')} to the provider {name}"
        status = f" (HTTP {failures.status})" if failures.status else ""
        message = f"{calls} failed in {minutes:g} minutes{status}."
        if is_down:
            minutes = max(minutes, math.ceil((failures.last_at - failures.first_at) / 60))
            message = f"{calls} failed{status}, and none has succeeded since."
            message += f" {stand_in} answers in its place." if stand_in else ""
        return Finding(
            id=identify("provider_errors", profile, name),
            kind="provider_errors",
            severity="critical" if is_down and not stand_in else "warning",
            profile=profile,
            subject=name,
            message=message[0].upper() + message[1:],
            detail=failures.error,
            facts=ProviderFacts(
                provider=name,
                errors=failures.total,
                at_least=failures.is_cut,
                minutes=minutes,
                answered_since=is_answered,
                is_down=is_down,
                stand_in=stand_in,
                status=failures.status,
                refused=refused,
                error=failures.error,
            ),
            since=time_of(failures.first_at),
            link=link("logs", level="warning", q="API call failed", profile=profile),
            fix="Check its key and its credit."
            if refused
            else "Check its status and your limits there, or switch to another provider.",
            command=hermes(profile, "auth", "list") if refused else hermes(profile, "model"),
        )
