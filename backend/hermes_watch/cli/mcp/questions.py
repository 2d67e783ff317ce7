"""What an agent can ask. A class's docstring and fields are its tool's schema.

Every model call pays for the schemas, and every later one for an answer, so both are short.
"""

import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from hermes_watch.alerts.digest import digest_until_now
from hermes_watch.alerts.digest_text import DigestText
from hermes_watch.cli.mcp.turn_text import turn_line, turn_lines
from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem, time_of
from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME, Period
from hermes_watch.core.wording import dollars, plural
from hermes_watch.features.bill.routes import list_cost_changes, list_savings
from hermes_watch.features.bill.savings import Saving
from hermes_watch.features.turns.routes import get_turn, list_turns
from hermes_watch.findings.kinds import awake
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.units import DAY_S, HOUR_S

MOST_FINDINGS, MOST_ITEMS, MOST_TURNS, MOST_PROBLEMS = 8, 5, 3, 3
_MOST_DETAIL_CHARS = 200
_Days = Annotated[int, Field(ge=1, le=366)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    profile: str = Field("", description="All by default.")

    @abstractmethod
    def answer(self, core: Core) -> Iterator[str]: ...


class WhatIsWrong(Question):
    """What needs attention now in this Hermes agent (gateway, cron jobs, providers, memory, \
budget), with fixes."""

    def answer(self, core: Core) -> Iterator[str]:
        report = core.service(CheckRunner).check_now(self.profile or None)
        findings = awake(report.findings)
        for each in findings[:MOST_FINDINGS]:
            since = each.since and each.since.astimezone(core.zone(each.profile))
            when = f" Since {since:%Y-%m-%d %H:%M %Z}." if since else ""
            yield f"{each.severity}: {_of(each.profile)}{each.message}{when}"
            if each.detail:
                yield f"  Quoted: {each.detail[:_MOST_DETAIL_CHARS]}"
            yield f"  Fix: {each.fix}"
            if each.command:
                yield f"  $ {each.command}"
        yield from _more(len(findings) - MOST_FINDINGS, "`hermes-watch check` lists all")
        yield from report.closing_lines()


class WhatHappened(Question):
    """What happened lately: trouble, restarts, config changes, spend, cron runs, and what was \
learned."""

    hours: int = Field(24, ge=1, le=366 * 24)

    def answer(self, core: Core) -> Iterator[str]:
        digest = digest_until_now(core, self.profile or None, self.hours * HOUR_S)
        text = DigestText(digest, quotes=False)
        yield text.period()
        for part in text.parts():
            yield part.heading
            yield from (f"  {line}" for line in part.cut(MOST_ITEMS))
        yield from text.notes()
        yield from _unread(digest.problems)


class WhyBillChanged(Question):
    """Why model spend in the last days differs from the equal period before, by cause."""

    days: _Days = 7

    def answer(self, core: Core) -> Iterator[str]:
        paging, period = Paging(MOST_ITEMS, None), _last(self.days * DAY_S)
        page = list_cost_changes(core, self.profile or None, paging, period, {})
        yield (
            f"The last {plural(self.days, 'day')} cost {_usd(page.after_usd)}, against "
            f"{_usd(page.before_usd)} in the period before."
        )
        zone = core.zone(self.profile or None)
        for each in page.items:
            yield f"- {_of(each.profile)}{each.message}"
            for event in each.events[:1]:
                at = event.at.astimezone(zone)
                yield f"  Perhaps because, at {at:%Y-%m-%d %H:%M}: {event.message}"
        if page.next:
            rest = page.other_pages_usd
            yield f"- Everything else ({'-' if rest < 0 else '+'}{dollars(abs(rest))})."
        if page.first_use_at:
            first = page.first_use_at.astimezone(zone)
            yield f"The records begin on {first:%Y-%m-%d}, so the period before is not whole."
        if page.leaves_out_unpriced:
            yield "Usage with no price counts as no cost."
        yield from _unread(page.problems)


class WhatToSave(Question):
    """Settings that would cut model spend, with what each saves a month and gives up."""

    def answer(self, core: Core) -> Iterator[str]:
        page = list_savings(core, self.profile or None, Paging(MOST_ITEMS, None), ALL_TIME)
        if page.monthly_bill_usd is None:
            yield "The bill is unknown."
        else:
            bill, saved = dollars(page.monthly_bill_usd), _usd(page.monthly_usd)
            yield f"A month like the last 30 days costs {bill}, and {saved} of it could be saved."
        for each in page.items:
            yield f"- {_worth(each)} a month: {_of(each.profile)}{each.message}"
            yield f"  Fix: {each.fix} Gives up: {each.gives_up}"
            if each.command:
                yield f"  $ {each.command}"
            else:
                yield from (f"    {line}" for line in (each.setting or "").splitlines())
        yield from _more(page.total - MOST_ITEMS, "the Costs page lists all")
        yield from _unread(page.problems)


class WhySlow(Question):
    """Where a turn's time went. Explains the slowest turn of the last day, and lists the latest \
with their ids."""

    turn: str = Field("", description="A turn's id, to explain that one.")
    conversation: str = Field("", description="A session id, to look only there, at any time.")

    def answer(self, core: Core) -> Iterator[str]:
        profile = self.profile or None
        if self.turn:
            turn = get_turn(core, profile, self.turn)
            yield from turn_lines(turn)
            yield from _unread(turn.problems)
            return
        within, day = self.conversation or None, ALL_TIME if self.conversation else _last(DAY_S)
        longest = list_turns(core, profile, Paging(1, None), day, within, sort="duration_s")
        latest = list_turns(core, profile, Paging(MOST_TURNS, None), ALL_TIME, within)
        for each in longest.items or latest.items[:1]:
            yield "The slowest:" if longest.items else "None began in the last day. The last one:"
            yield from turn_lines(get_turn(core, each.profile, each.id))
        yield "The latest:" if latest.items else "No turn was found."
        yield from (f"- {turn_line(each)}" for each in latest.items)
        yield from _unread(latest.problems)


QUESTIONS: dict[str, type[Question]] = {
    "what_is_wrong": WhatIsWrong,
    "what_happened": WhatHappened,
    "why_bill_changed": WhyBillChanged,
    "what_to_save": WhatToSave,
    "why_slow": WhySlow,
}


def _last(seconds: float) -> Period:
    now = time.time()
    return Period(str(time_of(now - seconds)), str(time_of(now)), None)


def _of(profile: str | None) -> str:
    return "" if profile in (None, DEFAULT_PROFILE) else f"[{profile}] "


def _usd(usd: float | None) -> str:
    return "an unknown amount" if usd is None else dollars(usd)


def _worth(saving: Saving) -> str:
    tokens = saving.monthly_included_tokens + saving.monthly_unpriced_tokens
    return dollars(saving.monthly_usd) if saving.monthly_usd else plural(tokens, "token")


def _more(rest: int, where: str) -> list[str]:
    return [f"And {rest} more; {where}."] if rest > 0 else []


def _unread(problems: Iterable[Problem]) -> Iterator[str]:
    """An answer from part of the home must not pass for the whole."""
    distinct = [*{each.source: each for each in problems}.values()]
    for each in distinct[:MOST_PROBLEMS]:
        yield f"Not read whole: {each.source}: {each.message}"
    yield from _more(len(distinct) - MOST_PROBLEMS, "the System page lists all")
