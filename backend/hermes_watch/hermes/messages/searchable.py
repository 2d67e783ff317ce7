"""The texts of a message that a search looks at."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hermes_watch.hermes.transcript import Body, Call
from hermes_watch.masking import mask

MessagePart = Literal["content", "tool_call", "reasoning", "summary"]

_JSON_OPENINGS = ("{", "[", "<untrusted_tool_result")
_UNICODE_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Passage(NamedTuple):
    part: MessagePart
    stored: str
    is_json: bool = False
    call_index: int | None = None

    @property
    def text(self) -> str:
        """This is the text as a page shows it, but not yet masked."""
        return _unescaped(self.stored) if self.is_json else self.stored

    def masked(self, text: str) -> str:
        """Masks `text`. Some secrets are known only with their escapes, and some only without."""
        masked = mask(self.stored)
        if text is self.stored:
            return masked
        return mask(text if masked is self.stored else _unescaped(masked))


def own_passages(body: Body) -> Iterator[Passage]:
    """Yields all but a summary that was merged into the message."""
    is_result = body.answers is not None
    yield Passage("content", body.content, is_result and body.content.startswith(_JSON_OPENINGS))
    if body.answers:
        yield Passage("content", _text_of(body.answers), is_json=True)
    for index, call in enumerate(body.calls):
        yield Passage("tool_call", _text_of(call), is_json=True, call_index=index)
    if body.reasoning:
        yield Passage("reasoning", body.reasoning)


def summary_passages(body: Body) -> list[Passage]:
    return [Passage("summary", body.summary)] if body.summary else []


def _text_of(call: Call) -> str:
    return f"{call.name or ''} {call.arguments}"


def _unescaped(text: str) -> str:
    """It parses nothing, since the JSON can be wrapped, cut short or followed by a warning."""
    if "\\" not in text:
        return text
    return "\\".join(map(_without_escapes, text.split("\\\\")))


def _without_escapes(text: str) -> str:
    for escape, character in ("\\n", "\n"), ("\\t", "\t"), ("\\r", "\r"), ('\\"', '"'):
        text = text.replace(escape, character)
    if "\\u" not in text:
        return text
    return _UNICODE_ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
