"""Finds the home's own secrets by their exact value. They are held in memory and nowhere else."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq
from urllib.parse import quote

from hermes_watch.masking import pairs
from hermes_watch.masking.shapes import CUT, Span

SHORTEST = 6
# A value is looked for by its start, so that it is also found where it has been cut short.
_START_CHARS = 8
# A shorter value can be part of an id or a word by chance, so it must stand alone.
_DISTINCTIVE_CHARS = 12
_CUT = re.compile(CUT)
_WORD_BEFORE = re.compile(r"(?<=[A-Za-z0-9_])(?<!\\[nrt])")
_WORD_AFTER = re.compile(r"[A-Za-z0-9_]")
# Local servers take any key, such as "ollama", and such a word is everywhere.
_PLAIN_PASSWORD = re.compile(r"[a-z]{0,11}|\d{0,7}|\W*")
_PLAIN_KEY = re.compile(r"[A-Za-z]?[a-z_ -]{0,19}|[A-Z_ -]*|\d{0,11}|\W*")
_STAND_IN = re.compile(r"\$\{.*\}|<.*>|(?i:your[-_ ].*)|~?/[a-z.]+/.*|\w+://.*|.*\.\.\.")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z0-9]{20})[\w+=.:-]+", re.ASCII)
_PUBLIC_NAME = re.compile(
    r"(?i:(?:^|_)(?:ids?|models?|name|users?|channel|host|image|hash|sha\d*|fingerprint|ref|rev"
    r"|commit|public_key|voice|address))$"
)


def is_secret_setting(name: str, value: str) -> bool:
    if len(value) < SHORTEST or _STAND_IN.fullmatch(value):
        return False
    if pairs.names_password(name):
        return not _PLAIN_PASSWORD.fullmatch(value)
    if pairs.names_secret(name):
        return not _PLAIN_KEY.fullmatch(value)
    return bool(_RANDOM.fullmatch(value)) and not _PUBLIC_NAME.search(name)


def spellings(value: str) -> set[str]:
    """Returns the value as it is, as JSON quotes it, and as a URL does."""
    in_json = (json.dumps(value, ensure_ascii=flag)[1:-1] for flag in (True, False))
    return {value, *in_json, quote(value, safe="", errors="replace")}


class KnownValues:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._by_start: dict[str, list[str]] = {}
        for spelling in {each for value in values for each in spellings(value)}:
            self._by_start.setdefault(spelling[:_START_CHARS], []).append(spelling)

    def find(self, text: str) -> Iterator[Span]:
        for opening in filter(text.__contains__, self._by_start):
            start = -1
            while (start := text.find(opening, start + 1)) >= 0:
                for value in self._by_start[opening]:
                    same = sum(takewhile(bool, map(eq, value, text[start : start + len(value)])))
                    if _is_secret(text, start, start + same, is_whole=same == len(value)):
                        yield start, start + same


def _is_secret(text: str, start: int, stop: int, is_whole: bool) -> bool:
    if not is_whole:
        return bool(_CUT.match(text, stop)) and not _PLAIN_KEY.fullmatch(text, start, stop)
    is_in_word = _WORD_BEFORE.match(text, start) or _WORD_AFTER.match(text, stop)
    return stop - start >= _DISTINCTIVE_CHARS or not is_in_word
