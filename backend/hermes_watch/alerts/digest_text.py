"""Puts a digest into words: a heading that answers each question, and a few lines under it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hermes_watch.alerts.digest import Digest
from hermes_watch.core.checks import SEVERITIES
from hermes_watch.core.wording import cost_text, listed, plural
from hermes_watch.features.events import CONFIRM_EVERY_S, AccountLine
from hermes_watch.features.history.changes import Change
from hermes_watch.features.sessions import Usage
from hermes_watch.hermes.home import DEFAULT_PROFILE

# With this many lines under each heading, a digest fills about one screen.
MOST_LINES = 4
_MOST_QUOTED_CHARS = 70
_BAD_OUTCOMES = "failed", "interrupted", "missed", "undelivered"


class Part(NamedTuple):
    heading: str
    lines: list[str]

    def cut(self, most: int) -> list[str]:
        rest = len(self.lines) - most
        if rest <= 1 and most:
            return self.lines
        return [*self.lines[:most], f"And {rest} more."] if most else []


@dataclass(frozen=True)
class DigestText:
    digest: Digest
    quotes: bool
    """Only a terminal is shown what the agent wrote into its memory."""

    def period(self) -> str:
        since, until = self._local(self.digest.since), self._local(self.digest.until)
        return f"{since:%a %d %b %H:%M} to {until:%a %d %b %H:%M %Z}"

    def parts(self) -> list[Part]:
        parts = self._now(), self._trouble(), self._changes(), self._spend(), self._jobs()
        return [part for part in (*parts, self._learned()) if part]

    def notes(self) -> Iterator[str]:
        """Says what the digest cannot know."""
        digest, unknown = self.digest, "trouble that came and went is not known."
        first, last = digest.recorded_since, digest.recorded_until
        if not first or not last or last < digest.since:
            yield f"No server was watching, so {unknown}"
        else:
            if first > digest.since:
                yield f"Before {self._when(first)} no server was watching, so {unknown}"
            if digest.until - last > timedelta(seconds=2 * CONFIRM_EVERY_S):
                yield f"After {self._when(last)} no server was watching, so {unknown}"
        if any(problem.kind == "partial" for problem in digest.problems):
            yield "The home is still being read, so the figures are incomplete."
        if digest.truncated:
            yield "The period holds more than was counted, so the counts are too low."

    def _now(self) -> Part:
        digest = self.digest
        counts = Counter(finding.severity for finding in digest.findings)
        words = {"critical": ("critical", "critical"), "warning": ("warning",), "info": ("note",)}
        states = [plural(counts[each], *words[each]) for each in SEVERITIES[::-1] if counts[each]]
        states += [f"{digest.snoozed} snoozed"] * bool(digest.snoozed)
        states += ["not everything was checked"] * bool(digest.unchecked)
        lines = [self._of(each.profile) + each.message for each in digest.findings]
        lines += [each.message for each in digest.unchecked]
        return Part(f"Now: {', '.join(states) or 'all clear'}.", lines)

    def _trouble(self) -> Part:
        """What is still open is counted here, and has its line under "Now"."""
        still_open = {finding.id for finding in self.digest.findings}
        broke = [e for e in self.digest.events if e.severity in ("warning", "critical")]
        if not broke:
            return Part("Trouble: none was recorded.", [])
        mended = sum(bool(e.cleared_at) or e.kind == "finding_cleared" for e in broke)
        began = sum(event.kind != "finding_cleared" for event in broke)
        lines = [self._event(e) for e in broke if e.facts.get("finding_id") not in still_open]
        return Part(f"Trouble: {began} began, {mended} mended.", lines)

    def _changes(self) -> Part | None:
        events = [event for event in self.digest.events if not event.severity]
        lines = [self._event(event) for event in sorted(events, key=lambda e: e.at, reverse=True)]
        return Part(f"Changes: {len(lines)}.", lines) if lines else None

    def _event(self, event: AccountLine) -> str:
        notes = [f"{event.count} times"] * (event.count > 1)
        if event.cleared_at:
            notes.append(f"mended {self._when(event.cleared_at)}")
        when = f"{'By ' * bool(event.not_before)}{self._when(event.at)}"
        ending = f" ({', '.join(notes)})" if notes else ""
        return f"{when}  {self._of(event.profile)}{event.message}{ending}"

    def _spend(self) -> Part:
        spend, before = self.digest.spend, self.digest.spend_before
        if spend.total_tokens is None:
            return Part("Spend: unknown.", [])
        heading = f"Spend: {_cost(spend)}, against {_cost(before)} in the period before"
        is_priced = not any(u.unpriced_tokens or u.partly_priced_tokens for u in (spend, before))
        if is_priced and spend.cost_usd and before.cost_usd:
            heading += f" ({spend.cost_usd / before.cost_usd - 1:+,.0%})"
        models = [f"{name} {_cost(usage)}" for name, usage in self.digest.spend_by_model.items()]
        return Part(f"{heading}.", [listed(models)] if models else [])

    def _jobs(self) -> Part:
        def bad(outcomes: Mapping[str, int]) -> int:
            return sum(outcomes.get(each, 0) for each in _BAD_OUTCOMES)

        jobs = sorted(self.digest.jobs, key=lambda job: -bad(job.outcomes))
        total = sum((Counter(job.outcomes) for job in jobs), Counter[str]())
        lines = [
            f"{self._of(job.profile)}{job.name}: {_runs(job.outcomes)}"
            for job in jobs
            if bad(job.outcomes)
        ]
        return Part(f"Jobs: {_runs(total) or 'no run was recorded'}.", lines)

    def _learned(self) -> Part:
        groups: dict[tuple[str, str], list[Change]] = defaultdict(list)
        for change in self.digest.learned:
            name = f"skill {change.skill}" if change.skill else change.file
            groups[change.profile, name].append(change)
        lines = []
        for (profile, name), changes in groups.items():
            actions = Counter(change.action for change in changes)
            line = ", ".join(f"{count} {action}" for action, count in actions.items())
            if self.quotes and (gist := next(filter(None, map(_gist, changes)), None)):
                line += f': "{gist}"'
            lines.append(f"{self._of(profile)}{name}, {line}")
        count = len(self.digest.learned)
        heading = f"{plural(count, 'change')} to memory and skills" if count else "nothing new"
        return Part(f"Learned: {heading}.", lines)

    def _of(self, profile: str | None) -> str:
        return "" if profile in (None, DEFAULT_PROFILE) else f"[{profile}] "

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.digest.timezone))

    def _when(self, moment: datetime) -> str:
        return f"{self._local(moment):%a %H:%M}"


def _cost(usage: Usage) -> str:
    return cost_text(usage) or "unknown"


def _runs(outcomes: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(outcomes).most_common())


def _gist(change: Change) -> str:
    """Returns the start of what was added. A whole skill is known by its description."""
    text = "\n".join(line.text for line in change.diff if line.kind == "added")
    if described := re.match(r"---\n(?:.*\n)*?description: *(.{3,})", text):
        text = described[1]
    text = " ".join(text.split())
    return text if len(text) <= _MOST_QUOTED_CHARS else f"{text[: _MOST_QUOTED_CHARS - 1]}…"
