"""Search over every transcript. A message matches if it holds each term, ignoring case."""

import heapq
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Annotated

from fastapi import HTTPException, Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.paging import Page, PagingArg, encode_cursor
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.copy_search import search_copies
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.query import ConversationQuery, querying_conversations
from hermes_watch.features.conversations.search_terms import Match, SearchTerms
from hermes_watch.features.transcripts import SEARCHABLE_COPIES
from hermes_watch.hermes.messages.search import Candidate, Candidates, MessageSearch
from hermes_watch.hermes.messages.searchable import MessagePart, own_passages, summary_passages
from hermes_watch.hermes.transcript import SUMMARY_LABEL
from hermes_watch.hermes.values import as_epoch, batches

TIME_LIMIT_S = 3.0
# A first page that the indexes have found something for waits no longer than this for the rest.
QUICK_LIMIT_S = 0.1
# Up to this many candidates are all checked, so that a total can be exact.
COUNTED = 100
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
    part: MessagePart = Field(description="Where in the message the snippet is from.")
    call_index: int | None = Field(description="For a `tool_call`, its place in `tool_calls`.")
    snippet: str = Field(description="The text around the match.")


class SearchPage(Page[Hit]):
    total_is_exact: bool = Field(
        description="If false, `total` counts the matches seen so far, and older messages may "
        "hold more."
    )


@dataclass
class _Matches:
    matches: list[Match] = field(default_factory=list)
    floor: int = 0
    """Nothing below this position has been searched. It is 0 once the source is exhausted."""


def _search(
    query: ConversationQuery,
    terms: SearchTerms,
    seen: int,
    places: Mapping[str, int] | None,
    limit: int,
    within_s: float,
) -> SearchPage:
    """Earlier pages had `seen` hits, and `places` says where each source is to resume."""
    progress: dict[str, _Matches] = {}
    kept = {f"{own.profile.name}/kept": own for own in query.removed if own.copies.exist}
    scanned = {f"{own.profile.name}/scan": own for own in query.profiles}
    names = [_INK, *(own.profile.name for own in query.profiles), *scanned, *kept]
    starts = places or dict.fromkeys(names, _NEWEST)
    finder = cache(lambda own: MessageSearch(own.transcripts(), terms.terms))
    for own in query.profiles:
        if (name := own.profile.name) in starts and own.table.session_count:
            with query.reading(name):
                share_s = within_s / len(query.profiles)
                step = finder(own).look_up
                progress[name] = _search_profile(own, terms, step, starts[name], limit, share_s)
    if not places and any(each.matches for each in progress.values()):
        within_s = min(within_s, QUICK_LIMIT_S)
    deadline = time.monotonic() + within_s
    # Small profiles come first, and leave the time that they do not need to the large ones.
    waiting = sorted(
        filter(starts.__contains__, scanned), key=lambda n: scanned[n].table.session_count
    )
    for done, name in enumerate(waiting):
        if (own := scanned[name]).table.session_count:
            with query.reading(own.profile.name):
                share_s = (deadline - time.monotonic()) / (len(waiting) - done)
                # What is older than the indexes' matches would not be on this page.
                least = progress.get(own.profile.name, _Matches()).floor
                step = partial(finder(own).scan, least_id=least)
                progress[name] = _search_profile(
                    own, terms, step, starts[name], limit, share_s, least
                )
    for name in filter(starts.__contains__, kept):
        with query.reading(kept[name].profile.name):
            share_s = within_s / len(kept)
            progress[name] = _Matches(
                *search_copies(kept[name], terms, starts[name], limit, share_s)
            )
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
    own: ProfileConversations,
    terms: SearchTerms,
    step: Callable[[int, int], Candidates],
    before: int,
    limit: int,
    within_s: float,
    least: int = 0,
) -> _Matches:
    progress, deadline = _Matches(floor=before), time.monotonic() + within_s
    while progress.floor > least and len(progress.matches) <= limit:
        candidates = step(progress.floor, max(COUNTED, limit + 1))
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
) -> Iterator[Match]:
    """Yields the real matches. A compaction's copy is left out, since its original matches."""
    transcripts, find = own.transcripts(), cache(own.find)
    bodies = transcripts.bodies(candidate.id for candidate in candidates)
    for row in candidates:
        if not (body := bodies.get(row.id)):
            continue
        in_text, in_summary = terms.find(own_passages(body)), terms.find(summary_passages(body))
        if not (in_text or in_summary) or not (conversation := find(row.session_id)):
            continue
        is_in_history, summaries = True, set()
        # A conversation's first session holds copies only once something in it is inactive.
        if in_summary or row.session_id != conversation.id or (
            transcripts.has_inactive_rows(row.session_id)
        ):  # fmt: skip
            outline = conversation.outline()
            is_in_history = row.id in outline.positions
            summaries = {cut.summary_id for cut in outline.cuts}
        if in_text and is_in_history:
            label = conversation.label_of(row.role, body.content)
            yield Match(row.id, conversation, row, body, in_text, label)
        elif in_summary and row.id in summaries:
            yield Match(row.id, conversation, row, body, in_summary, SUMMARY_LABEL)


def _search_ink(query: ConversationQuery, terms: SearchTerms) -> list[Match]:
    found = []
    for conversation in query.ink:
        history = conversation.outline().history
        bodies = conversation.bodies(entry.id for entry in history)
        found += [
            Match(0, conversation, Candidate(e.id, e.session_id, e.role, e.at), body, hit, e.label)
            for e in history
            if (hit := terms.find(own_passages(body := bodies[e.id])))
        ]
    found.sort(key=lambda match: as_epoch(match.row.at) or 0)
    # Places count from the oldest, so that new matches leave these places as they are.
    for place, match in enumerate(found, 1):
        match.place = place
    return found[::-1]


def _hit(match: Match, terms: SearchTerms) -> Hit:
    conversation, body, passage = match.conversation, match.body, match.found.passage
    calls = body.answers, *body.calls[passage.call_index :]
    return Hit(
        conversation_id=conversation.id,
        profile=conversation.profile,
        title=conversation.name(),
        session_id=match.row.session_id,
        message_id=match.row.id,
        role=match.row.role,
        label=match.label,
        tool=next((call.name for call in calls if call), None),
        part=passage.part,
        call_index=passage.call_index,
        created_at=time_of(as_epoch(match.row.at)),
        removed_at=time_of(conversation.removal.at) if conversation.removal else None,
        snippet=terms.snippet(match.found.masked),
    )


@router.get("")
def search_messages(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    q: Annotated[
        str, Query(max_length=MOST_QUERY_CHARS, description='Words, and "phrases in quotes".')
    ],
    quick: Annotated[
        bool, Query(description="Scan for a tenth of a second, in place of up to three.")
    ] = False,
) -> SearchPage:
    """Messages that hold every term, newest first. A page can be short, and still have a `next`."""
    if not (terms := SearchTerms(q)).words:
        raise HTTPException(422, "q: give at least one word.")
    seen, places = paging.cursor_as(_CURSOR) or (0, None)
    of_copies = core.gather(SEARCHABLE_COPIES, profile).problems
    with querying_conversations(core, profile, with_logs=False) as query:
        query.problems += [each for each in of_copies if each not in query.problems]
        within_s = min(QUICK_LIMIT_S, TIME_LIMIT_S) if quick else TIME_LIMIT_S
        return _search(query, terms, seen, places, paging.limit or DEFAULT_LIMIT, within_s)
