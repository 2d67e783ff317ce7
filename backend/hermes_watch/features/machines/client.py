"""Asks one machine for its findings, its spend and its turns in progress."""

import asyncio
import json
import ssl
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import TypeVar
from zoneinfo import ZoneInfo

import httpx
from pydantic import ValidationError

from hermes_watch.core.checks import SEVERITIES
from hermes_watch.core.model import Model
from hermes_watch.core.wording import link, plural
from hermes_watch.features.machines import answers
from hermes_watch.features.machines.answers import MOST_ITEMS, page_of
from hermes_watch.features.machines.identity import HomeIdentity
from hermes_watch.features.machines.models import (
    FailureReason,
    FindingCounts,
    MachineFailure,
    MachineFinding,
    MachineTurn,
    MachineUnchecked,
    misses_usage,
)
from hermes_watch.features.machines.settings import MachineSettings
from hermes_watch.masking import spellings

# A busy server waits 5 seconds for its checks before it answers.
TIMEOUT_S = 8.0
MOST_BYTES = 2 * 2**20
_MOST_TURNS, _MOST_FACTS_CHARS = 10, 4000
_LIVE_STATES = "running", "waiting_for_user", "stalled"
_REFUSALS: dict[int, FailureReason] = {401: "token", 403: "host"}

A = TypeVar("A", bound=answers.Answer)


@dataclass(frozen=True)
class Question:
    """What is the same for every machine."""

    zone: ZoneInfo
    tokens: Collection[str]
    facts_by_kind: Mapping[str, type[Model]]
    transport: httpx.AsyncBaseTransport | None


@dataclass(frozen=True)
class Spend:
    day: date
    today_usd: float | None
    month_usd: float | None
    pace_usd_per_day: float | None
    leaves_out_unpriced: bool
    partial: bool


@dataclass(frozen=True)
class Summary:
    identity: HomeIdentity
    counts: FindingCounts
    findings: list[MachineFinding]
    unchecked: list[MachineUnchecked]
    running: int
    turns: list[MachineTurn]
    spend: Spend


class _BadAnswerError(Exception):
    def __init__(self, reason: FailureReason, status: int | None = None) -> None:
        self.failure = MachineFailure(reason=reason, http_status=status)


async def ask(machine: MachineSettings, question: Question) -> Summary | MachineFailure:
    """A failure holds none of the machine's words, and none of httpx's, which can quote a token."""
    headers = {"Accept-Encoding": "identity"}
    if machine.token:
        headers["Authorization"] = f"Bearer {machine.token.get_secret_value()}"
    try:
        # The token goes to the named host alone: not to a proxy, and not after a redirect.
        http = httpx.AsyncClient(
            headers=headers,
            follow_redirects=False,
            trust_env=False,
            timeout=None,
            verify=_certificates(),
            transport=question.transport,
        )
        # One limit covers all of it, since an answer that trickles never times out by itself.
        async with http, asyncio.timeout(TIMEOUT_S):
            return await _Client(http, machine.url, question).summary()
    except _BadAnswerError as error:
        return error.failure
    except TimeoutError:
        return MachineFailure(reason="timeout")
    except (httpx.NetworkError, httpx.InvalidURL, OSError, UnicodeError) as error:
        is_certificate = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return MachineFailure(reason="certificate" if is_certificate else "no_connection")
    except (httpx.HTTPError, ValidationError):
        return MachineFailure(reason="wrong")


@cache
def _certificates() -> ssl.SSLContext:
    """This follows SSL_CERT_FILE, which a client that ignores the environment would not."""
    return httpx.create_ssl_context()


class _Client:
    def __init__(self, http: httpx.AsyncClient, url: str, question: Question) -> None:
        self._http, self._url, self._question = http, url, question
        self._tokens = {each for token in question.tokens for each in spellings(token)}

    async def summary(self) -> Summary:
        status = await self._get(answers.Status, "status")
        identity = HomeIdentity(status.home_id, status.home, await self._newest_session())
        page = await self._get(answers.Findings, "findings", limit=MOST_ITEMS)
        return Summary(
            identity,
            FindingCounts(**dict(page.open)),
            [self._finding(each) for each in page.items if not each.snoozed_until],
            _unchecked(page),
            *await self._running(),
            await self._spend(status),
        )

    async def _get(self, shape: type[A], route: str, **query: str | int | tuple[str, ...]) -> A:
        async with self._http.stream("GET", f"{self._url}/api/{route}", params=query) as response:
            if (status := response.status_code) != 200:
                reason = "redirect" if response.is_redirect else _REFUSALS.get(status, "wrong")
                raise _BadAnswerError(reason, status)
            # We did not ask for compression, with which a few bytes could fill the memory.
            if response.headers.get("content-encoding", "identity") != "identity":
                raise _BadAnswerError("wrong")
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise _BadAnswerError("too_large")
        return shape.model_validate_json(body, context=self._tokens)

    async def _newest_session(self) -> tuple[str, ...]:
        shape = answers.Page[answers.Session]
        page = await self._get(shape, "sessions", sort="started_at", limit=1)
        return tuple(each.id for each in page.items[:1])

    def _finding(self, finding: answers.Finding) -> MachineFinding:
        return MachineFinding(
            **finding.model_dump(exclude={"severity", "facts", "link", "snoozed_until"}),
            severity=finding.severity if finding.severity in SEVERITIES else "warning",
            facts=self._facts(finding),
            url=page_of(self._url, finding.link),
        )

    def _facts(self, finding: answers.Finding) -> Model | None:
        """The page words a finding from its facts, in the reader's language."""
        shape = self._question.facts_by_kind.get(finding.kind)
        with suppress(ValueError):
            text = json.dumps(finding.facts, allow_nan=False)
            has_token = any(token in text for token in self._tokens)
            if shape and len(text) <= _MOST_FACTS_CHARS and not has_token:
                return shape.model_validate(finding.facts)
        return None

    async def _running(self) -> tuple[int, list[MachineTurn]]:
        try:
            page = await self._get(
                answers.Page[answers.Turn],
                "turns",
                state=_LIVE_STATES,
                subagents="false",
                limit=_MOST_TURNS,
            )
        except _BadAnswerError as error:
            if error.failure.http_status != 404:
                raise
            return await self._running_conversations()
        return page.total, [
            MachineTurn(
                **turn.model_dump(include={"title", "profile", "source", "started_at"}),
                state=turn.state if turn.state in _LIVE_STATES else "running",
                tool=step.name if (step := turn.waiting_on) and step.kind == "tool" else None,
                url=self._conversation(turn.conversation_id, of=turn.profile, turn=turn.id),
            )
            for turn in page.items[:_MOST_TURNS]
        ]

    async def _running_conversations(self) -> tuple[int, list[MachineTurn]]:
        """The first release has no turns, but knows which conversations are in one."""
        page = await self._get(
            answers.Page[answers.Conversation],
            "conversations",
            running="true",
            subagents="false",
            limit=_MOST_TURNS,
        )
        return page.total, [
            MachineTurn(
                title=each.title or each.preview,
                profile=each.profile,
                source=each.source,
                state="running",
                tool=each.current_tool,
                started_at=each.turn_started_at,
                url=self._conversation(each.id, of=each.profile),
            )
            for each in page.items[:_MOST_TURNS]
        ]

    def _conversation(self, conversation_id: str, **query: str | None) -> str:
        return page_of(self._url, link("conversations", conversation_id, **query))

    async def _spend(self, status: answers.Status) -> Spend:
        zone = self._question.zone
        day = datetime.now(zone).date()
        page = await self._get(answers.Budgets, "costs/budgets")
        today, month = page.today, page.month
        if page.timezone != str(zone):
            # A sum must be over one and the same day.
            today, month = await self._usage(day, day), await self._usage(day.replace(day=1), day)
        return Spend(
            day,
            today.cost_usd,
            month.cost_usd,
            page.pace_usd_per_day,
            leaves_out_unpriced=bool(month.unpriced_tokens or month.partly_priced_tokens),
            partial=page.partial or not status.home_exists or misses_usage(page.problems),
        )

    async def _usage(self, first: date, last: date) -> answers.Usage:
        period = {"since": str(first), "until": str(last), "tz": str(self._question.zone)}
        return (await self._get(answers.Costs, "costs", **period, limit=1)).overall


def _unchecked(page: answers.Findings) -> list[MachineUnchecked]:
    found = [MachineUnchecked(**dict(each)) for each in page.unchecked]
    if not found and any(problem.kind == "partial" for problem in page.problems):
        message = "Some checks have not finished."
        found.append(MachineUnchecked(reason="unfinished", message=message))
    if (snoozed := page.total - sum(dict(page.open).values())) > 0:
        message = f"{plural(snoozed, 'finding is', 'findings are')} snoozed."
        found.append(MachineUnchecked(reason="snoozed", message=message))
    return found
