"""Finds secrets by their looks: vendors' keys, private keys and credentials in URLs."""

import re
import string
from collections.abc import Iterator

Span = tuple[int, int]
MASK = "[redacted]"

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
# Hermes cuts prompts, errors and names short, and leaves one of these or nothing in the gap.
CUT = r"(?:\.\.\.|…|\Z)"
_CUT_KEY = re.compile(
    rf"(?<![\w-])(?:{_PREFIXES}|AIza|A[KS]IA)(?=[\w-]*?(?:[A-Z]\w*[a-z\d]|\d[a-z]))[\w-]{{4,}}\Z",
    re.ASCII,
)
_CUT_KEY_CHARS = 32
_BASE64 = "[A-Za-z0-9+/=]"
_NO_PLACEHOLDER = r"(?!\$[{(]|\$\w{3,}@|\{[{\w]\w*[}. \[]|<[\w -]+>|\[[\w -]+\]|\*\*\*|%[(s])"
_URL = (
    # A user's name can be an email address, and a number after the colon is a port.
    rf"://(?:[^\s:/\"'\\\[]{{0,200}}:{_NO_PLACEHOLDER}(?!\d{{1,5}}[/?#,])"
    r"(?:([^\s/\"'\\]{1,2000})@(?=[\w-]{1,80}[.:])|((?:(?!://)[^\s\"'\\]){1,2000})@)"
    # What is no port is a password even where the @ has been cut off.
    r"|(?<!docker://)(?<!oci://)(?<!ollama://)(?<!file://)(?<!s3://)"
    rf"(?:[\w.%+-]{{0,200}}|[\w.%+@-]{{1,200}}(?=:[^\s/]{{1,200}}{CUT})):"
    r"(?![$<{\[*%/:.,;)`]|\d{1,5}(?![A-Za-z\d])|(?i:\w{0,12}port|x+|n+)\b)"
    r"((?:(?!\.\.\.|://)[^\s\"'\\…]){1,200})"
    r"|(?=[\w-]{0,40}\d)([\w-]{20,2000})@"
    r"|(?:hooks\.slack\.com/\w+/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w/-]{16,}))"
)
_OPEN_QUOTE = r"(?:\\{0,3}[\"'])"
_ARGUMENT = r"(?![$<{\[-])([^\s\"'\\]{4,})"
_COOKIES = r"([\w.-]{1,80}=[^\n\"'\\]{8,})"
_LOGIN = rf"{_OPEN_QUOTE}?[\w.@+-]{{1,80}}:{_ARGUMENT}"
# Each pattern is tried only where its key occurs in the text, which is faster than a search.
_AFTER_LANDMARK = {
    b"://": re.compile(_URL),
    b"bearer ": re.compile(
        r"(?i:bearer) +((?=[\w.~+/-]{0,19}\d|[\w.~+/-]{20})[\w.~+/-]{7,}[\w=]=*)"
    ),
    b"cookie": re.compile(
        rf"(?i:cookies?)(?:{_OPEN_QUOTE}?\]? ?[:=] ?\[?{_OPEN_QUOTE}?|,? {_OPEN_QUOTE}){_COOKIES}"
    ),
    b"curl ": re.compile(
        rf"curl [^\n|]{{0,300}}?(?<= )(?:-[uU] ?{_LOGIN}|-b {_OPEN_QUOTE}?{_COOKIES})"
    ),
    # Two numbers are a user and a group, as Docker takes them.
    b"-user": re.compile(rf"-user[ =](?!\d+:|(\w+):\1\b){_LOGIN}"),
    b"mysql": re.compile(rf"mysql\w{{0,8}} [^\n|;&]{{0,200}}?(?<= )-p{_OPEN_QUOTE}?{_ARGUMENT}"),
    b"sshpass ": re.compile(rf"sshpass -p ?{_OPEN_QUOTE}?{_ARGUMENT}"),
    b"identified ": re.compile(
        rf"(?i:identified (?:with \w+ )?by) {_OPEN_QUOTE}(?![$<{{\[%])([^\n\"'\\]{{4,200}})"
    ),
}
# Every cookie's value is a secret, in a map of cookies and in a browser's export of them.
_COOKIE_JAR = re.compile(rf"(?i:cookies?){_OPEN_QUOTE}? ?[:=] ?(?:(\{{[^{{}}]*)|\[[^\[\]]*)")
_COOKIE_VALUE = rf"{_OPEN_QUOTE}: ?{_OPEN_QUOTE}(?!\[)([^\s\"'\\]{{8,}})"
_IN_MAP, _IN_LIST = re.compile(_COOKIE_VALUE), re.compile(f"value{_COOKIE_VALUE}")

# A diff or a page of a file can show a key's lines without its first. They have a fixed length.
_IS_BASE64 = bytes(bool(re.match(_BASE64, chr(byte))) for byte in range(256))
_FULL_LINE = b"\1" * 64
_KEY_LINE = re.compile(
    r"(?:(?<=\\)n\+?|(?<![^\s|\"'-])\+?)(?=(?:[^A-Z]{0,40}[A-Z]){12})(?=(?:[^a-z]{0,40}[a-z]){12})"
    rf"({_BASE64}{{64}}(?:{_BASE64}{{6}})?)(?=[\r\n\"']|\\+[nr\"]|\Z)"
)

_PEM_OPENING = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr]){0,8}"
)
# Escapes, line numbers or headers can stand between the lines of a key.
_PEM_LINE = re.compile(rf"(?:(?!-----).){{0,120}}?(?<!{_BASE64}){_BASE64}{{40,}}", re.DOTALL)
_PEM_REST = re.compile(r"(?:(?!-----).){0,400}?(?=(?:\s|\\{1,4}[nr]){0,8}-----END)", re.DOTALL)
_PEM_TORN_LINE = re.compile(rf"(?:\s|\\+[nr]){{1,8}}{_BASE64}+")
_PEM_TORN_START = re.compile(rf"{_BASE64}{{8,}}(?={CUT})")


def find(text: str, folded: bytes) -> Iterator[Span]:
    words, stop = folded.translate(_IS_WORD) + b"\0", 0
    while (start := words.find(_LONG_WORD, stop)) >= 0:
        stop = words.find(0, start)
        if key := _KEY.match(text, start):
            yield key.span(1)
    for landmark, pattern in _AFTER_LANDMARK.items():
        if landmark not in folded:
            continue
        stop = 0
        while (start := folded.find(landmark, stop)) >= 0:
            found = pattern.match(text, start)
            stop = found.end() if found else start + 1
            if found:
                yield found.span(found.lastindex or 0)
    if b"private key" in folded:
        yield from _private_keys(text)
    if b"cookie" in folded:
        yield from _cookies(text)
    if len(text) >= len(_FULL_LINE):
        yield from _key_lines(text, folded)
    yield from _cut_keys(text, words)


def _cut_keys(text: str, words: bytes) -> Iterator[Span]:
    """Finds the start of a key that is too short to be known, but for the cut after it."""
    cuts = [len(text)]
    for mark in "...", "…":
        position = -1
        while (position := text.find(mark, position + 1)) >= 0:
            cuts.append(position)
    for cut in cuts:
        start = words.rfind(0, max(cut - _CUT_KEY_CHARS, 0), cut) + 1
        if 6 < cut - start <= _CUT_KEY_CHARS and _CUT_KEY.match(text, start, cut):
            yield start, cut


def _cookies(text: str) -> Iterator[Span]:
    for jar in _COOKIE_JAR.finditer(text):
        values = (_IN_MAP if jar[1] else _IN_LIST).finditer(text, *jar.span())
        yield from (value.span(1) for value in values)


def _key_lines(text: str, folded: bytes) -> Iterator[Span]:
    runs, stop = folded.translate(_IS_BASE64) + b"\0", 0
    while (start := runs.find(_FULL_LINE, stop)) >= 0:
        stop = runs.find(0, start)
        # A text that is nothing else can be an id, such as a cursor.
        if stop - start < len(text) and (line := _KEY_LINE.match(text, start)):
            yield line.span(1)


def _private_keys(text: str) -> Iterator[Span]:
    stop = 0
    while opening := _PEM_OPENING.search(text, stop):
        start = stop = opening.end()
        while line := _PEM_LINE.match(text, stop):
            stop = line.end()
        torn = _PEM_TORN_LINE if stop > start else _PEM_TORN_START
        if rest := _PEM_REST.match(text, stop) or torn.match(text, stop):
            stop = rest.end()
        if stop > start:
            yield start, stop
