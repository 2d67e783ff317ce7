"""Turns the end of a conversation's history into exchanges and calls."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hermes_watch.features.activity.tables import ActivityRow, ActivityStatus, Exchange
from hermes_watch.features.conversations import Conversation
from hermes_watch.hermes.messages.text import parse_json, preview_of
from hermes_watch.hermes.messages.tool_messages import approval_of, failure_of
from hermes_watch.hermes.messages.tool_targets import targets_of
from hermes_watch.hermes.transcript import Body, Call, Entry
from hermes_watch.hermes.values import batches, encodable
from hermes_watch.masking import masked_start

MOST_TARGET_CHARS = 2000
# No model answers this soon, so a reply that is this near its prompt was written together with it.
_WRITTEN_TOGETHER_S = 0.1
# A branch begins with copies of its parent's messages, which are written within this time.
_COPIED_WITHIN_S = 1
# A result can have 100,000 characters, so only this many replies are read at a time.
_REPLIES_AT_A_TIME = 32


class HistoryEnd(NamedTuple):
    """These rows replace all that a conversation has from the two places on."""

    exchanges_from: int
    calls_from: int
    exchanges: list[Exchange]
    calls: list[ActivityRow]
    read: tuple[int, int]


def read_end(conversation: Conversation, length: int, last_id: int | None) -> HistoryEnd:
    """Reads what follows the first `length` entries, unless those are no longer what they were."""
    history = conversation.outline().history
    length = length if [entry.id for entry in history[length - 1 : length]] == [last_id] else 0

    def last_read(is_wanted: Callable[[Entry], bool]) -> int:
        return next((p for p in range(length - 1, 0, -1) if is_wanted(history[p])), 0)

    first = _first_own(conversation, history)
    exchanges_from = last_read(lambda entry: entry.starts_turn)
    calls_from = last_read(lambda entry: entry.role != "tool")
    return HistoryEnd(
        exchanges_from,
        calls_from,
        list(_exchanges(conversation, history, max(exchanges_from, first))),
        list(_calls(conversation, history, max(calls_from, first))),
        (len(history), history[-1].id if history else 0),
    )


def _first_own(conversation: Conversation, history: Sequence[Entry]) -> int:
    if conversation.relation != "branch":
        return 0
    copied_at = (conversation.facts().started_at or 0) + _COPIED_WITHIN_S
    return next((p for p, each in enumerate(history) if (each.at or 0) > copied_at), len(history))


def _exchanges(
    conversation: Conversation, history: Sequence[Entry], start: int
) -> Iterator[Exchange]:
    places = [place for place in range(start, len(history)) if history[place].starts_turn]
    bodies = conversation.bodies(history[place].id for place in places)
    for place, stop in pairwise([*places, len(history)]):
        prompt, last = history[place], history[stop - 1]
        replies = [entry for entry in history[place:stop] if entry.role == "assistant"]
        waited_s = (replies[0].at or 0) - (prompt.at or 0) if replies else None
        body = bodies.get(prompt.id)
        yield Exchange(
            place,
            prompt.id,
            encodable(preview_of(body.content)) if body else None,
            prompt.label,
            prompt.at,
            last.at,
            conversation.times_are_events if waited_s is None else waited_s > _WRITTEN_TOGETHER_S,
            len(replies),
            last.role == "assistant" and not (last.calls_tools or last.is_cut_off),
            last.is_cut_off,
        )


def _calls(
    conversation: Conversation, history: Sequence[Entry], start: int
) -> Iterator[ActivityRow]:
    edges = [place for place in range(start, len(history)) if history[place].role != "tool"]
    spans = [span for span in pairwise([*edges, len(history)]) if history[span[0]].calls_tools]
    for some in batches(spans, _REPLIES_AT_A_TIME):
        bodies = conversation.bodies(
            each.id for place, stop in some for each in history[place:stop]
        )
        for place, stop in some:
            if body := bodies.get((reply := history[place]).id):
                results = [
                    bodies[each.id] for each in history[place + 1 : stop] if each.id in bodies
                ]
                is_last = stop == len(history) and reply.state != "rewound"
                for number, call in enumerate(body.calls):
                    result = _take_result(results, call)
                    row = _row(conversation, reply, place, number, call, result)
                    row = row._replace(is_awaited=is_last and not result)
                    yield from _for_each_target(row, call)


def _take_result(results: list[Body], call: Call) -> Body | None:
    for place, result in enumerate(results):
        if not call.id or not result.answers or result.answers.id in (None, call.id):
            return results.pop(place)
    return None


def _row(
    conversation: Conversation,
    reply: Entry,
    place: int,
    number: int,
    call: Call,
    result: Body | None,
) -> ActivityRow:
    # Hermes 0.13 stores no tool's name with its result, and the name decides what a failure is.
    is_named = result and result.answers and result.answers.name == call.name
    failure = result and (result.failure if is_named else failure_of(call.name, result.content))
    status: ActivityStatus = "unknown" if not result else "error" if failure else "ok"
    return ActivityRow(
        f"{conversation.profile}.{reply.id}.{number}",
        conversation.id,
        place,
        reply.at or 0,
        "other",
        encodable(call.name),
        None,
        status,
        encodable(failure or None),
        reply.id,
        number,
        encodable(call.id),
        approval_of(result.content, failure or None) if result else None,
    )


def _for_each_target(row: ActivityRow, call: Call) -> Iterator[ActivityRow]:
    kind, targets = targets_of(call.name or "", parse_json(call.arguments))
    for count, target in enumerate(targets):
        # A target is masked before it is stored, so that a search cannot be used to guess a secret.
        shown = target and masked_start(encodable(target), MOST_TARGET_CHARS)
        yield row._replace(id=f"{row.id}.{count}" if count else row.id, kind=kind, target=shown)
