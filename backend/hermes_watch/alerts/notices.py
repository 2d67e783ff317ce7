"""Puts findings into words for a channel, at several lengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hermes_watch.alerts.channels import Notice
from hermes_watch.core.checks import Severity
from hermes_watch.core.wording import plural
from hermes_watch.findings.kinds import Finding
from hermes_watch.hermes.home import DEFAULT_PROFILE

_MOST_LISTED = 20


class SentAlert(NamedTuple):
    """A channel was told of this finding, and has yet to be told that it cleared."""

    finding_id: str
    kind: str
    profile: str | None
    severity: Severity
    message: str


@dataclass(frozen=True)
class Wording:
    """It uses a finding's `message` alone, since its detail and facts can quote a transcript."""

    place: str
    """This tells this machine's alerts from another's."""
    dashboard_url: str | None
    has_several_profiles: bool

    def opening(self, findings: Sequence[Finding]) -> Notice:
        first, base = findings[0], (self.dashboard_url or "").rstrip("/")
        lines = [self._in_profile(each.profile, "In", "") + each.message for each in findings]
        if len(findings) > 1:
            title = f"{plural(len(findings), 'finding')} on {self.place}"
            bodies = [_joined(each, base) for each in _lists(lines)] + _lists(lines)[-1:]
        else:
            title = f"{first.severity.capitalize()} on {self.place}: {first.kind}"
            advice = first.fix, first.command, base and base + first.link
            bodies = [_joined(*lines, *advice[:parts]) for parts in (3, 2, 1, 0)]
        return Notice(title, bodies[0], first.severity, bodies[1:])

    def clearing(self, alerts: Sequence[SentAlert]) -> Notice:
        what = alerts[0].kind if len(alerts) == 1 else plural(len(alerts), "finding")
        body, *shorter = _lists(
            [
                self._in_profile(each.profile, "No longer so in", "No longer so: ") + each.message
                for each in alerts
            ]
        )
        return Notice(f"Cleared on {self.place}: {what}", body, None, shorter)

    def _in_profile(self, profile: str | None, words: str, otherwise: str) -> str:
        """The profile comes first, so that no cut can take it away."""
        is_named = profile and (self.has_several_profiles or profile != DEFAULT_PROFILE)
        return f"{words} profile {profile}: " if is_named else otherwise


def _lists(lines: Sequence[str]) -> list[str]:
    """Returns ever shorter lists, each of which counts what it leaves out."""
    return [
        _joined(*lines[:shown], f"And {len(lines) - shown} more." * (shown < len(lines)))
        for shown in range(min(len(lines), _MOST_LISTED), 0, -1)
    ]


def _joined(*lines: str | None) -> str:
    return "\n".join(filter(None, lines))
