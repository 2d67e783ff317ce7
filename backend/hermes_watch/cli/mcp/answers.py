"""Answers each question in a few lines, from the same routes and sentences as the pages."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import singledispatch

from fastapi import HTTPException

from hermes_watch.alerts.digest import digest_until_now
from hermes_watch.alerts.digest_text import DigestText
from hermes_watch.app import create_core
from hermes_watch.cli.mcp import questions
from hermes_watch.cli.mcp.turn_text import turn_line, turn_lines
from hermes_watch.cli.output import printable
from hermes_watch.core.core import Core, UnknownProfileError
from hermes_watch.core.model import Problem, time_of
from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME, Period
from hermes_watch.core.wording import dollars, plural
from hermes_watch.errors import SourceError
from hermes_watch.features.bill.routes import list_cost_changes, list_savings
from hermes_watch.features.bill.savings import Saving
from hermes_watch.features.turns.routes import get_turn, list_turns
from hermes_watch.findings.kinds import awake
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.masking import masked_start
from hermes_watch.settings import Settings
from hermes_watch.units import DAY_S, HOUR_S

MOST_FINDINGS, MOST_ITEMS, MOST_TURNS, MOST_PROBLEMS = 8, 5, 3, 3
_MOST_LINE_CHARS, _MOST_DETAIL_CHARS = 500, 200


def answer(settings: Settings, question: questions.Question) -> str:
    """Raises RefusalError, or SettingsError."""
    # A core that stayed open would keep the index from a server that starts later.
    with closing(create_core(settings)) as core:
        try:
            return "\n".join(map(_short, core.retrying(lambda: [*_lines(question, core)])))
        except HTTPException as error:
            raise questions.RefusalError(_short(error.detail)) from None
        except (SourceError, UnknownProfileError) as error:
            raise questions.RefusalError(_short(str(error))) from None


def _short(line: str) -> str:
    """Text from the home stays on its own line, so that it cannot pass for one of ours."""
    return printable(masked_start(line, _MOST_LINE_CHARS)) + "…" * (len(line) > _MOST_LINE_CHARS)


@singledispatch
def _lines(question: questions.Question, core: Core) -> Iterator[str]:
    raise NotImplementedError


@_lines.register
def _what_is_wrong(question: questions.WhatIsWrong, core: Core) -> Iterator[str]:
    report = core.service(CheckRunner).check_now(question.profile or None)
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
    if core.settings.machines:
        yield "That is for this machine. `hermes-watch check` adds the other machines' findings."


@_lines.register
def _what_happened(question: questions.WhatHappened, core: Core) -> Iterator[str]:
    digest = digest_until_now(core, question.profile or None, question.hours * HOUR_S)
    text = DigestText(digest, quotes=False)
    yield text.period()
    for part in text.parts():
        yield part.heading
        yield from (f"  {line}" for line in part.cut(MOST_ITEMS))
    yield from text.notes()
    yield from _unread(digest.problems)


@_lines.register
def _why_bill_changed(question: questions.WhyBillChanged, core: Core) -> Iterator[str]:
    paging, period = Paging(MOST_ITEMS, None), _last(question.days * DAY_S)
    page = list_cost_changes(core, question.profile or None, paging, period, {})
    yield (
        f"The last {plural(question.days, 'day')} cost {_usd(page.after_usd)}, against "
        f"{_usd(page.before_usd)} in the period before."
    )
    zone = core.zone(question.profile or None)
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


@_lines.register
def _what_to_save(question: questions.WhatToSave, core: Core) -> Iterator[str]:
    page = list_savings(core, question.profile or None, Paging(MOST_ITEMS, None), ALL_TIME)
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


@_lines.register
def _why_slow(question: questions.WhySlow, core: Core) -> Iterator[str]:
    profile = question.profile or None
    if question.turn:
        turn = get_turn(core, profile, question.turn)
        yield from turn_lines(turn)
        yield from _unread(turn.problems)
        return
    within, day = question.conversation or None, ALL_TIME if question.conversation else _last(DAY_S)
    longest = list_turns(core, profile, Paging(1, None), day, within, sort="duration_s")
    latest = list_turns(core, profile, Paging(MOST_TURNS, None), ALL_TIME, within)
    for each in longest.items or latest.items[:1]:
        yield "The slowest:" if longest.items else "None began in the last day. The last one:"
        yield from turn_lines(get_turn(core, each.profile, each.id))
    yield "The latest:" if latest.items else "No turn was found."
    yield from (f"- {turn_line(each)}" for each in latest.items)
    yield from _unread(latest.problems)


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
