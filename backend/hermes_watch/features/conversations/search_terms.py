"""What a query asks for, and whether a message holds it. Every source is searched by this."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hermes_watch.features.conversations.base import Conversation
from hermes_watch.hermes.messages.search import Candidate
from hermes_watch.hermes.messages.searchable import Passage
from hermes_watch.hermes.transcript import Body
from hermes_watch.hermes.word_search import must_stand_alone

SNIPPET_CHARS = 200
# A quotation mark that does not enclose whole words is plain text.
_TERM = re.compile(r'["“]([^"“”]*[^"“”\s][^"“”]*)["”](?!\S)|(\S+)')


class Found(NamedTuple):
    passage: Passage
    """This one holds the most terms."""
    masked: str


@dataclass(slots=True)
class Match:
    place: int
    """Places fall from newest to oldest within a source. The next page starts below."""
    conversation: Conversation
    row: Candidate
    body: Body
    found: Found
    label: str | None


class SearchTerms:
    """A term is a word, or a phrase in quotation marks. Case and the kind of space are ignored."""

    def __init__(self, query: str) -> None:
        found = _TERM.findall(query.replace("\0", " "))
        self.terms = [" ".join((phrase or word).split()) for phrase, word in found]
        self.words = " ".join(self.terms).split()
        self._tests = [_test(term.casefold()) for term in self.terms]
        self._any = re.compile("|".join(map(_pattern, self.terms)), re.IGNORECASE)

    def find(self, passages: Iterable[Passage]) -> Found | None:
        """Returns None unless each term is in one of the passages."""
        texts = ((each, each.text) for each in passages if each.stored)
        holding = [(each, text, held) for each, text in texts if (held := self._held(text))]
        if not self._are_all(held for *_, held in holding):
            return None
        # A secret is not searched, or guesses could spell it out letter by letter.
        shown = []
        for passage, text, held in holding:
            masked = passage.masked(text)
            still_held = held if masked is text else held & self._held(masked)
            shown.append((Found(passage, masked), still_held))
        if not self._are_all(held for _, held in shown):
            return None
        return max(shown, key=lambda pair: len(pair[1]))[0]

    def snippet(self, text: str) -> str:
        found = self._any.search(text)
        start = max((found.start() if found else 0) - SNIPPET_CHARS // 4, 0)
        stop = max(start + SNIPPET_CHARS, found.end() if found else 0)
        return "…" * bool(start) + " ".join(text[start:stop].split()) + "…" * (stop < len(text))

    def _held(self, text: str) -> set[int]:
        folded = text.casefold()
        return {index for index, test in enumerate(self._tests) if test(folded)}

    def _are_all(self, held: Iterable[set[int]]) -> bool:
        return len({index for each in held for index in each}) == len(self.terms)


def _test(term: str) -> Callable[[str], object]:
    if " " in term or must_stand_alone(term):
        return re.compile(_pattern(term)).search
    return lambda text: term in text


def _pattern(term: str) -> str:
    if must_stand_alone(term):
        return rf"{term}(?<![a-z0-9]{term})(?![a-z0-9])"
    return r"\s+".join(map(re.escape, term.split()))
