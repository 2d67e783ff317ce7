"""Finds secrets by their name, in a .env file, JSON, YAML, a URL, a header or a flag."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hermes_watch.masking.shapes import Span

_NAME_CHARS, _VALUE_CHARS = 40, 20_000
_CLOSERS = ",;:.)]}>"
# After a word such as "key" come the rest of the name, a closing quote and a separator.
_AFTER_WORD = (
    rb"(?P<suffix>(?:_[a-z0-9]{1,12}){0,2})"
    rb"(?P<separator>(?:\\{0,3}[\"']\]?|\*\*|`)?[ \t]{0,20}"
    rb"(?::=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?)[ \t]{0,20}"
    rb"| is:? | |\\{0,3}[\"'], ?(?=\\{0,3}[\"']))"
)
_WORDS = {
    word: re.compile(word + ending + _AFTER_WORD)
    for word, ending in {
        b"key": b"",
        b"token": b"",
        b"secret": b"",
        b"pass": b"(?:word|wd|phrase)?",
        b"pwd": b"",
        b"credential": b"s?",
        b"auth": b"(?:orization)?",
        b"sig": b"(?:nature)?",
    }.items()
}
_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_-"

_PASSWORD = re.compile(r"pass(?:word|wd|phrase)$|[_-](?:pass|pwd)$")
_SURE = re.compile(
    r"(?:token|secret|credentials?|authorization|[_-]auth"
    r"|(?:api|access|secret|private|signing|encryption|master|account|subscription)[_-]?key)$"
)
_HARMLESS = re.compile(
    r"(?:page|next|continuation|sync|max|min|per|first|last|[be]os|pad|unk|sep|cls|mask|stop)"
    r"[_-]?token$|(?:session|cache|public|pub|primary|foreign|sort|partition|idempotency|dedupe?"
    r"|object|s3|row|routing|storage|issue|project|hot|mon)[_-]?key$"
)
_HARMLESS_SUFFIX = re.compile(r"_(?:id|file|path|dir|ur[il]|env|name|hash|sha\d*|arn|endpoint)$")

_SCHEME = re.compile(r"(?i:basic|bearer|token|bot|key|apikey|digest) +")
_QUOTE = re.compile(r"\\{0,3}[\"'`]")
_PLACEHOLDER = re.compile(
    r"[\s<{\[(,)\]}…]|\$[{(A-Z_]|\$[a-z_]+\b|%[(s]|\*\*\*|\.\.\.|~?/[a-z.]+/|\./|--|(?i:your[-_ ])"
)
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]{0,80}[(\[]|[a-z_]{1,40}(?:\.[A-Za-z_]{1,40}){1,5}(?![\w.@-])"
)
# An unquoted value ends before the next pair of a query or a connection string, and before Chinese
# or Japanese.
_BARE = re.compile(
    rf"(?:(?![&;,][\w.-]{{1,40}}=|\)\])[^\s\"'`\\\u2e80-\uffef]){{1,{_VALUE_CHARS}}}"
)
_LINE_END = re.compile(r"[\r\n\"]|\\[nr]|$")
_NOTHING = re.compile(
    r"(?i:null|none|nil|true|false|undefined|str|string|bytes|bool|required|optional|missing|unset"
    r"|invalid|expired|empty|include|omit|same-origin)"
)
_WORDY = re.compile(r"[A-Z]?[^\W\dA-Z]{1,15}(?:[-_/][^\W\d]{1,15}){0,5}[.:!?]?|[A-Z_]{1,40}")
_IDENTIFIER = re.compile(r"[a-z]{0,15}(?:_[a-z]{1,15}){1,6}[):]*|(?:[A-Z][a-z]{2,15}){2,5}")
_RANDOM = re.compile(r"(?=.{0,40}\d)(?=.{0,40}[A-Za-z])[\w+/=.:%-]{16,}", re.ASCII)


class _Name(NamedTuple):
    text: str
    separator: bytes
    is_sure: bool
    """If this is false, the value is a secret only if it looks like one."""
    is_password: bool

    @property
    def is_variable(self) -> bool:
        return self.text.isupper() and self.separator == b"="


def find(text: str, folded: bytes) -> Iterator[Span]:
    for word, pattern in _WORDS.items():
        position = folded.find(word)
        while position >= 0 and (pair := pattern.search(folded, position)):
            position = pair.end()
            if name := _name(text, folded, pair):
                # No value is read twice, which keeps the time linear.
                start, position, is_quoted = _value(text, position, name)
                value = text[start:position] if is_quoted else text[start:position].rstrip(_CLOSERS)
                if _is_secret(name, value, is_quoted, bool(_LINE_END.match(text, position))):
                    yield start, start + len(value)


def _name(text: str, folded: bytes, pair: re.Match[bytes]) -> _Name | None:
    """Returns the name before the separator, or None if it cannot name a secret."""
    separator, suffix, stop = pair["separator"], pair["suffix"].decode(), pair.start("suffix")
    before = folded[max(stop - _NAME_CHARS, 0) : stop]
    lead = before.rstrip(_NAME_BYTES)
    # In JSON, the n of a line break runs into the name.
    name = text[stop - len(before) + len(lead) + lead.endswith(b"\\") : stop]
    if (separator == b" " or b"," in separator) and not name.startswith("--"):
        return None
    if separator == b"= " and name.isupper():
        # This is an empty variable followed by another word, which is not its value.
        return None
    lower, is_assigned = name.lower(), separator == b"="
    if _HARMLESS.search(lower) or _HARMLESS_SUFFIX.search(suffix):
        return None
    is_password = bool(_PASSWORD.search(lower)) or name == "Pwd"
    is_sure = not suffix and bool(
        is_password
        or _SURE.search(lower)
        or (is_assigned and name.endswith("_KEY"))
        or (lower == "key" and lead.endswith(b"api "))
    )
    is_likely = (
        (name.isupper() and not name.endswith("PWD"))
        or (is_assigned and lead.endswith((b"?", b"&")))
        or lower.endswith(("_key", "-key"))
        or lower + suffix == "auth"
    )
    return _Name(name, separator, is_sure, is_password) if is_sure or is_likely else None


def _value(text: str, start: int, name: _Name) -> tuple[int, int, bool]:
    """Returns the value's span, empty for a placeholder or code, and whether it is in quotes."""
    if quote := _QUOTE.match(text, start):
        start = quote.end()
    if name.text.lower().endswith("authorization") and (scheme := _SCHEME.match(text, start)):
        start = scheme.end()
    is_code = not (quote or name.is_variable) and _CODE.match(text, start)
    if is_code or _PLACEHOLDER.match(text, start):
        return start, start, False
    found = (_up_to(quote[0]) if quote else _BARE).match(text, start)
    return start, found.end() if found else start, bool(quote)


def _is_secret(name: _Name, value: str, is_quoted: bool, ends_line: bool) -> bool:
    if not name.is_sure:
        return bool(_RANDOM.fullmatch(value))
    if len(value) < (4 if name.is_password or name.is_variable else 6) or _NOTHING.fullmatch(value):
        return False
    if value.isdigit():
        return name.is_password or len(value) >= 8
    if is_quoted or name.is_variable:
        return True
    if not name.is_password and _IDENTIFIER.fullmatch(value):
        return False
    if not _WORDY.fullmatch(value):
        return True
    if name.separator == b"=":
        # An argument in code, as in connect(password=password), is no secret.
        return not (value.endswith(name.text) or value.isupper())
    if name.text.startswith("--"):
        return name.is_password
    # Plain words after a colon are prose, unless they are all of a line that is a setting.
    return ends_line and b"is" not in name.separator and (name.is_password or "_" in name.text)


@cache
def _up_to(quote: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|[^\\\n])){{1,{_VALUE_CHARS}}}")
