"""Finds secrets by their looks: vendors' keys, private keys and credentials in URLs."""

import re
import string
from collections.abc import Iterator

Span = tuple[int, int]

_WORD_BYTES = (string.ascii_letters + string.digits + "_-").encode()
# Every key is a long word. With this table, bytes.find gets to those far faster than a pattern.
_IS_WORD = bytes(byte in _WORD_BYTES for byte in range(256))
_LONG_WORD = b"\1" * 16

# Ordinary names share these prefixes, so what follows must hold a long stretch without a break.
_PREFIXES = (
    r"sk[-_]|rk_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|gsk_|xai-"
    r"|pplx-|nvapi-|tvly-|r8_|npm_|pypi-|do[opr]_v1_|ntn_|syt_|hsk-|csk-|brv_|fpk_|mem0_|bb_live_"
    r"|retaindb_|tskey-|lin_api_|shpat_|dckr_pat_|GOCSPX-|AGE-SECRET-KEY-"
)
_KEY = re.compile(
    # In JSON and in URLs, the end of an escape runs into the word.
    r"(?:(?<=\\)[nrt]|(?<=%)[0-9A-Fa-f]{2}|(?<=\[)\d{1,2}m|[-_]{1,2})?("
    rf"(?:{_PREFIXES})(?=[\w-]{{0,80}}?(?:[A-Za-z0-9]{{16}}|\d[A-Za-z0-9]{{7}}|[A-Za-z0-9]{{7}}\d))"
    r"[\w-]{12,}"
    # The prefix fc_ is left out, since it starts the id of a function call.
    r"|(?:fal_|fc-|fw[-_]|exa_|am_)(?=[\w-]{0,80}?[A-Za-z0-9]{20})[\w-]+"
    r"|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}\b"
    # These match a JSON Web Token, a Discord bot's token, and the ends of three more tokens.
    r"|eyJ[\w-]{10,}\.[\w-]{2,}(?:\.[\w-]+){0,3}|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"
    r"|(?<=\bya29\.)[\w.-]+|(?<=\bSG\.)[\w-]+\.[\w-]{16,}|(?<=\d{6}:)(?=[\w-]{0,34}[A-Z])[\w-]{30,}"
    r")",
    re.ASCII,
)
_BASE64 = "[A-Za-z0-9+/=]"
# Each pattern is tried only where its key occurs in the text, which is faster than a search.
_AFTER_LANDMARK = {
    b"://": re.compile(
        r"://(?:[^\s:/@\"'\\]{0,200}:(?![$<{\[*]|\d{1,5}[/?#,])([^\s/\"'\\]{1,2000})@"
        r"|(?=[\w-]{0,40}\d)([\w-]{20,2000})@"
        r"|(?:hooks\.slack\.com/\w+/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w/-]{16,}))"
    ),
    b"bearer ": re.compile(
        r"(?i:bearer) +((?=[\w.~+/-]{0,19}\d|[\w.~+/-]{20})[\w.~+/-]{7,}[\w=]=*)"
    ),
    b"cookie: ": re.compile(r"(?i:cookie): ([\w.-]{1,80}=[^\n\"'\\]{8,})"),
    b"curl ": re.compile(
        r"curl [^\n|]{0,300}?(?<= )(?:-u|--user) [\"']?[\w.@-]{1,80}:(?![$<{\[])([^\s\"'\\]{4,})"
    ),
}

_PEM_OPENING = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr]){0,8}"
)
# Escapes, line numbers or headers can stand between the lines of a key.
_PEM_LINE = re.compile(rf"(?:(?!-----).){{0,120}}?(?<!{_BASE64}){_BASE64}{{40,}}", re.DOTALL)
_PEM_REST = re.compile(r"(?:(?!-----).){0,400}?(?=(?:\s|\\{1,4}[nr]){0,8}-----END)", re.DOTALL)
_PEM_TORN_LINE = re.compile(rf"(?:\s|\\+[nr]){{1,8}}{_BASE64}+")


def find(text: str, folded: bytes) -> Iterator[Span]:
    words, stop = folded.translate(_IS_WORD) + b"\0", 0
    while (start := words.find(_LONG_WORD, stop)) >= 0:
        stop = words.find(0, start)
        if key := _KEY.match(text, start):
            yield key.span(1)
    for landmark, pattern in _AFTER_LANDMARK.items():
        stop = 0
        while (start := folded.find(landmark, stop)) >= 0:
            found = pattern.match(text, start)
            stop = found.end() if found else start + 1
            if found:
                yield found.span(found.lastindex or 0)
    if b"private key" in folded:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Span]:
    stop = 0
    while opening := _PEM_OPENING.search(text, stop):
        start = stop = opening.end()
        while line := _PEM_LINE.match(text, stop):
            stop = line.end()
        if rest := _PEM_REST.match(text, stop) or (
            stop > start and _PEM_TORN_LINE.match(text, stop)
        ):
            stop = rest.end()
        if stop > start:
            yield start, stop
