"""How a copy is written: a few facts for each session, and its messages in compressed parts.

SessionFacts, MessageRow, Body and Call are stored as JSON, so a new field needs a default.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import msgspec

from hermes_watch.core.store import StoreError
from hermes_watch.hermes.messages.searchable import own_passages, summary_passages
from hermes_watch.hermes.messages.transcripts import MessageRow, with_lasting_keys
from hermes_watch.hermes.transcript import Body, Call
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask

# A part is unpacked whole, and a larger one would hardly compress better.
_PART_CHARS, _PART_MESSAGES = 64_000, 200
_ID_BITS = 19

T = TypeVar("T")


@dataclass(frozen=True)
class SessionFacts:
    digest: int
    """This is the digest of Hermes's row, which changes whenever the copy must."""
    transcript_revision: int | None
    title: str | None
    preview: str | None
    source: str | None
    model: str | None
    relation: str
    started_at: float | None
    last_active_at: float | None
    ended_at: float | None
    end_reason: str | None
    cwd: str | None
    git_branch: str | None
    times_are_events: bool
    system_prompt_tokens: int | None
    earlier_until_id: int = 0
    """The messages up to this id are those of a removed session that had the same id."""
    is_cut: bool = False


class Part(NamedTuple):
    first_id: int
    last_id: int
    messages: int
    active: int
    outline: bytes
    bodies: bytes

    @classmethod
    def of(cls, rows: Sequence[MessageRow], bodies: Mapping[int, Body]) -> "Part":
        kept = {row.id: _masked(bodies[row.id]) for row in rows}
        outline = _packed([with_lasting_keys(row, kept[row.id]) for row in rows])
        active = sum(row.state == "active" for row in rows)
        return cls(rows[0].id, rows[-1].id, len(rows), active, outline, _packed(kept))


def in_parts(rows: Iterable[MessageRow]) -> Iterator[list[MessageRow]]:
    part: list[MessageRow] = []
    chars = 0
    for row in rows:
        part.append(row)
        chars += row.chars
        if chars >= _PART_CHARS or len(part) == _PART_MESSAGES:
            yield part
            part, chars = [], 0
    if part:
        yield part


def rows_in(outline: bytes) -> list[MessageRow]:
    return _unpacked(outline, list[MessageRow])


def bodies_in(packed: bytes) -> dict[int, Body]:
    bodies = _unpacked(packed, dict[int, Body])
    return {
        i: body if body.sent else replace(body, sent=body.content) for i, body in bodies.items()
    }


def words_in(packed: bytes) -> str:
    """Returns each word once. It also takes them out of the index, so a change must empty that."""
    bodies = bodies_in(packed).values()
    passages = (each for body in bodies for each in (*own_passages(body), *summary_passages(body)))
    text = encodable(" ".join(each.text for each in passages))
    return " ".join(dict.fromkeys(text.casefold().replace("\0", " ").split()))


def place_of(row: MessageRow) -> int:
    """Returns a number that orders the messages of all sessions by time."""
    return (int((row.at or 0) * 1000) + 1) << _ID_BITS | row.id % (1 << _ID_BITS)


def _masked(body: Body) -> Body:
    """Leaves `sent` empty where it repeats the content."""
    return Body(
        _text(body.content),
        "" if body.sent == body.content else _text(body.sent),
        body.summary and _text(body.summary),
        body.reasoning and _text(body.reasoning),
        tuple(map(_masked_call, body.calls)),
        body.answers and _masked_call(body.answers),
        body.failure and _text(body.failure),
    )


def _masked_call(call: Call) -> Call:
    return Call(encodable(call.id), encodable(call.name), _text(call.arguments))


def _text(text: str) -> str:
    return mask(text if text.isascii() else encodable(text))


def _packed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value))


def _unpacked(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(zlib.decompress(data), type=kind)
    except (zlib.error, msgspec.DecodeError, TypeError):
        raise StoreError("corrupt", "A copy in it is damaged.") from None
