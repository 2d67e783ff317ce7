"""What we read of another hermes-watch's answers. None of it is trusted.

A field with a default is one that the first release lacks. Unknown fields are ignored.
"""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
)

from hermes_watch.masking import MASK, masked_start

MOST_ITEMS = 50
_MOST_TEXT_CHARS = 1000
_LINK = re.compile(r"/(?!/)[\w%~.:@+,=/-]*(?:\?[\w%~.:@+,=/&-]*)?", re.ASCII)

T = TypeVar("T")


def _without_tokens(text: str, info: ValidationInfo) -> str:
    """The context holds our tokens, which a machine could send back."""
    tokens: Collection[str] = info.context or ()
    for token in tokens:
        text = text.replace(token, MASK)
    return masked_start(text, _MOST_TEXT_CHARS)


def _first_items(items: object) -> object:
    return items[:MOST_ITEMS] if isinstance(items, list) else items


def _plausible(time: datetime) -> datetime | None:
    return time if 1971 <= time.year < 3000 else None


def page_of(url: str, link: str) -> str:
    """Returns the linked page of the dashboard at `url`, or its first page if the link leaves."""
    steps = re.split(r"[/\\]", unquote(link.partition("?")[0]))
    return url + (link if _LINK.fullmatch(link) and ".." not in steps else "/")


Text = Annotated[str, AfterValidator(_without_tokens)]
_Few = Annotated[list[T], BeforeValidator(_first_items)]
_Count = Annotated[int, Field(ge=0, le=10**15, strict=True)]
_Dollars = Annotated[float, Field(ge=0, le=1e15, strict=True)]
_Time = Annotated[AwareDatetime, AfterValidator(_plausible)]


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Status(Answer):
    home: Text
    home_exists: bool
    home_id: Text | None = None


class Problem(Answer):
    source: Text
    kind: Text


class Page(Answer, Generic[T]):
    items: _Few[T]
    total: _Count
    problems: _Few[Problem]


class Finding(Answer):
    id: Text
    kind: Text
    severity: Text
    profile: Text | None
    message: Text
    detail: Text | None
    facts: dict[str, Any]
    since: _Time | None
    link: Text
    fix: Text
    snoozed_until: _Time | None


class Counts(Answer):
    critical: _Count
    warning: _Count
    info: _Count


class Unchecked(Answer):
    reason: Text
    profile: Text | None
    message: Text


class Findings(Page[Finding]):
    open: Counts
    unchecked: _Few[Unchecked] = Field(default_factory=list)


class Usage(Answer):
    cost_usd: _Dollars | None
    unpriced_tokens: _Count | None
    partly_priced_tokens: _Count | None


class Budgets(Answer):
    today: Usage
    month: Usage
    pace_usd_per_day: _Dollars | None
    timezone: Text
    partial: bool
    problems: _Few[Problem]


class Costs(Answer):
    overall: Usage


class Step(Answer):
    kind: Text
    name: Text | None


class Turn(Answer):
    id: Text
    conversation_id: Text
    profile: Text
    title: Text | None
    source: Text | None
    state: Text
    started_at: _Time | None
    waiting_on: Step | None


class Conversation(Answer):
    id: Text
    profile: Text | None
    title: Text | None
    preview: Text | None
    source: Text | None
    current_tool: Text | None
    turn_started_at: _Time | None


class Session(Answer):
    id: Text
