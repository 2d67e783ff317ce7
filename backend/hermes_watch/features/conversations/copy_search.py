"""Searches the copies of removed conversations."""

import time
from functools import cache
from operator import attrgetter

from hermes_watch.features.conversations.from_removed import RemovedConversations
from hermes_watch.features.conversations.search_terms import Match, SearchTerms
from hermes_watch.features.transcripts import place_of
from hermes_watch.hermes.messages.search import Candidate
from hermes_watch.hermes.messages.searchable import own_passages, summary_passages
from hermes_watch.hermes.transcript import SUMMARY_LABEL


def search_copies(
    own: RemovedConversations,
    terms: SearchTerms,
    before: int,
    most: int,
    within_s: float,
) -> tuple[list[Match], int]:
    """Returns the matches below a place, newest first, and the place down to which it looked."""
    deadline, find = time.monotonic() + within_s, cache(own.find)
    matches: list[Match] = []
    floor = 0
    with own.copies.reading() as copies:
        parts = copies.parts_that_may_hold(terms.words, before)
    for part in parts:
        # Parts overlap in time, so only the matches above the next part's newest are in order.
        is_enough = sum(match.place > part.last_place for match in matches) > most
        if part.last_place < before - 1 and (is_enough or time.monotonic() > deadline):
            floor = part.last_place + 1
            break
        with own.copies.reading() as copies:
            session_id, messages = copies.messages_of(part)
        for row, body in messages:
            if (place := place_of(row)) >= before:
                continue
            in_text, in_summary = terms.find(own_passages(body)), terms.find(summary_passages(body))
            if not (in_text or in_summary):
                continue
            if not (conversation := find(session_id)):
                break
            outline, found = conversation.outline(), Candidate(row.id, session_id, row.role, row.at)
            # A compaction's copy is not in the history, so each message is found once.
            if in_text and (position := outline.positions.get(row.id)) is not None:
                label = outline.history[position].label
                matches.append(Match(place, conversation, found, body, in_text, label))
            elif in_summary and any(cut.summary_id == row.id for cut in outline.cuts):
                matches.append(Match(place, conversation, found, body, in_summary, SUMMARY_LABEL))
    found_in_order = sorted(matches, key=attrgetter("place"), reverse=True)
    return [match for match in found_in_order if match.place >= floor], floor
