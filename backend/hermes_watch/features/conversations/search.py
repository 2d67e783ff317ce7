"""Search over every transcript. A message matches if it holds each term, ignoring case."""

import heapq
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Annotated

from fastapi import HTTPException, Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.paging import Page, PagingArg, encode_cursor
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.copy_search import search_copies
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.query import ConversationQuery, querying_conversations
from hermes_watch.features.transcripts import SEARCHABLE_COPIES
from hermes_watch.hermes.messages.search import Candidate, MessageSearch
from hermes_watch.hermes.transcript import SUMMARY_LABEL, Body
from hermes_watch.hermes.values import as_epoch, batches
from hermes_watch.hermes.word_search import holds_all
from hermes_watch.masking import mask

TIME_LIMIT_S = 0.5
# Up to this many candidates are all checked, so that a total can be exact.
COUNTED = 100
SNIPPET_CHARS = 200
_NEWEST = 2**63 - 1
_INK = ""
router = new_router("/api/search")

MOST_QUERY_CHARS = 200
DEFAULT_LIMIT = 20

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_CURSOR = TypeAdapter(tuple[_Count, dict[str, _Count]])


class Hit(Model):
    conversation_id: str
    profile: str | None
    title: str | None
    session_id: str
    message_id: int
    role: str
    label: str | None
    tool: str | None
    created_at: Time | None
    removed_at: Time | None = Field(None, description="Set where the hit is in a kept copy.")
    snippet: str = Field(description="The text around the match.")


class SearchPage(Page[Hit]):
    total_is_exact: bool = Field(
        description="If false, `total` counts the matches seen so far, and older messages may "
        "hold more."
    )


@dataclass(frozen=True)
class SearchTerms:
    words: Sequence[str]

    def in_text(self, text: str) -> bool:
        return holds_all(text, [word.casefold() for word in self.words])

    def snippet(self, text: str) -> str:
        text = mask(text)
        found = re.search("|".join(map(re.escape, self.words)), text, re.IGNORECASE)
        start = max((found.start() if found else 0) - SNIPPET_CHARS // 4, 0)
        stop = max(start + SNIPPET_CHARS, found.end() if found else 0)
        return "…" * bool(start) + " ".join(text[start:stop].split()) + "…" * (stop < len(text))


@dataclass(slots=True)
class _Match:
    place: int
    """Positions fall from newest to oldest within a source. The next page starts below."""
    conversation: Conversation
    row: Candidate
    body: Body
    label: str | None = None

    @property
    def text(self) -> str:
        return (self.body.summary or "") if self.label == SUMMARY_LABEL else self.body.searchable


@dataclass
class _Matches:
    matches: list[_Match] = field(default_factory=list)
    floor: int = 0
    """Nothing below this position has been searched. It is 0 once the source is exhausted."""


def _search(
    query: ConversationQuery,
    terms: SearchTerms,
    seen: int,
    places: Mapping[str, int] | None,
    limit: int,
) -> SearchPage:
    """Earlier pages had `seen` hits, and `places` says where each source is to resume."""
    progress: dict[str, _Matches] = {}
    kept = {f"{own.profile.name}/kept": own for own in query.removed if own.copies.exist}
    names = [_INK, *(own.profile.name for own in query.profiles), *kept]
    starts = places or dict.fromkeys(names, _NEWEST)
    for own in query.profiles:
        if (name := own.profile.name) in starts and own.table.session_count:
            with query.reading(name):
                share_s = TIME_LIMIT_S / len(query.profiles)
                progress[name] = _search_profile(own, terms, starts[name], limit, share_s)
    for name in filter(starts.__contains__, kept):
        with query.reading(kept[name].profile.name):
            share_s = TIME_LIMIT_S / len(kept)
            found, floor = search_copies(
                kept[name], terms.words, terms.in_text, starts[name], limit, share_s
            )
            progress[name] = _Matches([_Match(*each) for each in found], floor)
    if _INK in starts:
        progress[_INK] = _Matches([m for m in _search_ink(query, terms) if m.place < starts[_INK]])
    streams = [[(name, match) for match in each.matches] for name, each in progress.items()]
    merged = heapq.merge(*streams, key=lambda pair: -(as_epoch(pair[1].row.at) or 0))
    page = list(islice(merged, limit))
    following = {}
    for name, each in progress.items():
        shown = [match for source, match in page if source == name]
        if len(shown) < len(each.matches):
            following[name] = each.matches[len(shown)].place + 1
        elif each.floor:
            following[name] = each.floor
    return SearchPage(
        items=[_hit(match, terms) for _, match in page],
        total=seen + sum(map(len, streams)),
        total_is_exact=not any(each.floor for each in progress.values()),
        next=encode_cursor((seen + len(page), following)) if following else None,
        problems=query.problems,
    )


def _search_profile(
    own: ProfileConversations, terms: SearchTerms, before: int, limit: int, within_s: float
) -> _Matches:
    finder, deadline = MessageSearch(own.transcripts(), terms.words), time.monotonic() + within_s
    progress = _Matches(floor=before)
    while progress.floor and len(progress.matches) <= limit:
        candidates = finder.below(progress.floor, max(COUNTED, limit + 1))
        for batch in batches(candidates.found, limit + 1):
            if len(progress.matches) > limit and candidates.floor:
                return progress
            progress.matches += _check(own, terms, batch)
            progress.floor = batch[-1].id
        progress.floor = candidates.floor
        if time.monotonic() > deadline:
            break
    return progress


def _check(
    own: ProfileConversations, terms: SearchTerms, candidates: list[Candidate]
) -> Iterator[_Match]:
    """Yields the real matches. A compaction's copy is left out, since its original matches."""
    transcripts, find = own.transcripts(), cache(own.find)
    bodies = transcripts.bodies(candidate.id for candidate in candidates)
    for row in candidates:
        body, conversation = bodies.get(row.id), find(row.session_id)
        if body is None or conversation is None:
            continue
        in_summary = body.summary is not None and terms.in_text(body.summary)
        if not (in_summary or terms.in_text(body.searchable)):
            continue
        is_copy, summaries = False, set()
        # A conversation's first session holds copies only once something in it is inactive.
        if in_summary or row.session_id != conversation.id or (
            transcripts.has_inactive_rows(row.session_id)
        ):  # fmt: skip
            outline = conversation.outline()
            is_copy, summaries = row.id in outline.originals, {c.summary_id for c in outline.cuts}
        if not is_copy and terms.in_text(body.searchable):
            label = conversation.label_of(row.role, body.content)
            yield _Match(row.id, conversation, row, body, label)
        elif in_summary and row.id in summaries:
            yield _Match(row.id, conversation, row, body, SUMMARY_LABEL)


def _search_ink(query: ConversationQuery, terms: SearchTerms) -> list[_Match]:
    found = []
    for conversation in query.ink:
        history = conversation.outline().history
        bodies = conversation.bodies(entry.id for entry in history)
        found += [
            _Match(0, conversation, Candidate(e.id, e.session_id, e.role, e.at), body, e.label)
            for e in history
            if terms.in_text((body := bodies[e.id]).searchable)
        ]
    found.sort(key=lambda match: as_epoch(match.row.at) or 0)
    # Places count from the oldest, so that new matches leave these places as they are.
    for place, match in enumerate(found, 1):
        match.place = place
    return found[::-1]


def _hit(match: _Match, terms: SearchTerms) -> Hit:
    conversation, facts = match.conversation, match.conversation.facts()
    return Hit(
        conversation_id=conversation.id,
        profile=conversation.profile,
        title=facts.title or facts.preview,
        session_id=match.row.session_id,
        message_id=match.row.id,
        role=match.row.role,
        label=match.label,
        tool=next((c.name for c in (match.body.answers, *match.body.calls) if c), None),
        created_at=time_of(as_epoch(match.row.at)),
        removed_at=time_of(conversation.removal.at) if conversation.removal else None,
        snippet=terms.snippet(match.text),
    )


@router.get("")
def search_messages(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    q: Annotated[str, Query(max_length=MOST_QUERY_CHARS, description="Plain words.")],
) -> SearchPage:
    """Messages that hold every word, newest first. A page can be short, and still have a `next`."""
    if not (words := q.replace("\0", " ").split()):
        raise HTTPException(422, "q: give at least one word.")
    seen, places = paging.cursor_as(_CURSOR) or (0, None)
    of_copies = core.gather(SEARCHABLE_COPIES, profile).problems
    with querying_conversations(core, profile) as query:
        query.problems += [each for each in of_copies if each not in query.problems]
        return _search(query, SearchTerms(words), seen, places, paging.limit or DEFAULT_LIMIT)
