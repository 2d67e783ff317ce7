"""Finds secrets by their name, in a .env file, JSON, YAML, XML, code, a command or a sentence."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hermes_watch.masking.shapes import CUT, MASK, Span

_NAME_CHARS, _LEAD_CHARS, _VALUE_CHARS = 40, 120, 20_000
_CLOSERS = ",;:.)]}>"
# A few words can stand between a name and a long value, as in "here is the api key for it".
_GAP = rb"(?:[ ,]{1,2}-{0,2}[a-z]{1,12}){0,4}(?:[\s:,.`*\"'?-]|\\{1,2}[n\"]){1,12}(?=[\w+/=.-]{16})"
# After a word such as "key" come the rest of the name, a closing quote and a separator.
_AFTER_WORD = (
    rb"(?P<suffix>(?:_[a-z0-9]{1,12}){0,2})(?P<separator>"
    # The value can be a field of its own, as in Kubernetes, and a name can have a type.
    rb"(?P<field>(?:[\s\"',]|\\{1,3}[n\"]){1,40}value\\{0,3}[\"']?[:=] ?"
    rb"|</(?:key|name)>(?:\s|\\n){0,40}<(?:string|value)>|>(?=[^<>\n]{4,2000}</))"
    rb"|(?:\??: ?[a-z&][\w.\[\]|&' ]{1,30}?| string) ?= ?(?=\\{0,3}[\"'`])"
    rb"|(?:\\{0,3}[\"']\]?|\*\*|`)?[ \t]{0,20}"
    rb"(?::=|=>(?=[ \"'\\])|=(?!=[ =\"'\\])|:(?!:)(?:\*\*(?= ))?)[ \t]{0,20}"
    rb"| is:? |[ \t]{1,20}|\\{0,3}[\"'], ?(?=\\{0,3}[\"'])|(?=" + _GAP + rb"))"
)
_AFTER_GAP = re.compile(_GAP)
_CHINESE = re.compile(
    r"(?:(?P<password>密[码碼]|口令)|[密秘][钥鑰]|令牌)\** ?(?:[是为為][:：]?|[:：=])\** {0,4}"
)
_WORDS = {
    word: re.compile(word + ending + _AFTER_WORD)
    for word, ending in {
        b"key": b"",
        b"token": b"",
        b"secret": b"",
        b"pass": b"(?:word|wd|phrase)?",
        b"pwd": b"",
        b"_pat": b"",
        b"credential": b"s?",
        b"auth": b"(?:orization)?",
        b"sig": b"(?:nature)?",
    }.items()
}
_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_-"

_PASSWORD = re.compile(r"pass(?:word|wd|phrase)$|(?:[_-]|require)(?:pass|pwd)$")
_SURE = re.compile(
    r"(?:token|secret|credentials?|authorization|[_-]auth|_pat"
    r"|(?:api|access|secret|private|signing|encryption|master|account|subscription)[_-]?key)$"
)
_HARMLESS = re.compile(
    r"(?:page|next|continuation|sync|max|min|per|first|last|[be]os|pad|unk|sep|cls|mask|stop)"
    r"[_-]?token$|(?:session|cache|public|pub|primary|foreign|sort|partition|idempotency|dedupe?"
    r"|object|s3|row|routing|storage|issue|project|hot|mon)[_-]?key$"
)
_HARMLESS_SUFFIX = re.compile(r"_(?:id|file|path|dir|ur[il]|env|name|hash|sha\d*|arn|endpoint)$")

# These stand before a name whose value follows after a space: a command, or an entry of .netrc.
_SETS = re.compile(rb"(?:config(?:ure)?(?: set)?|\bset[xe]?|setenv|\benv)(?: -\S+)* [\w./:@-]*$")
_NETRC = re.compile(
    rb"(?:machine \S+\.\S+|(?:machine \S+|default)(?:\s|\\[nt]|\d+\|)+login \S+)"
    rb"(?:\s|\\[nt]|\d+\|)+$"
)
_SQL_TEXT = re.compile(rb"'[^\s'][^\n']{2,200}'")
_SCHEME = re.compile(r"(?i:basic|bearer|token|bot|key|apikey|digest) +")
_QUOTE = re.compile(r"\\{0,3}[\"'`]")
_PLACEHOLDER = re.compile(
    r"[\s<{\[(,)\]}…]|\$[{(A-Z_]|\$[a-z_]+\b|%[(s]|\*\*\*|\.\.\.|~?/[a-z.]+/|\./|--|(?i:your[-_ ])"
)
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]{0,80}[(\[]|[a-z]{3,20}\d{0,3}(?:\.\w{1,40})?\(|[a-z_]{1,40}(?:\.[A-Za-z_]{1,40}){1,5}(?![\w.@-])"
)
# An unquoted value ends before the next pair of a query or a connection string, and before Chinese
# or Japanese.
_BARE = re.compile(
    rf"(?:(?![&;,][\w.-]{{1,40}}=|\)\])[^\s\"'`\\\u2e80-\uffef]){{1,{_VALUE_CHARS}}}"
)
_LINE_END = re.compile(rf"[\r\n\"]|\\[nr]|{CUT}|(?<=\.\.\.)")
_NOTHING = re.compile(
    r"(?i:null|none|nil|true|false|undefined|str|string|bytes|bool|required|optional|missing|unset"
    r"|invalid|expired|empty|include|omit|same-origin)"
)
_WORDY = re.compile(r"[A-Z]?[^\W\dA-Z]{1,15}(?:[-_/][^\W\d]{1,15}){0,5}[.:!?]?|[A-Z_]{1,40}")
_IDENTIFIER = re.compile(r"[a-z]{0,15}(?:_[a-z]{1,15}){1,6}[):]*|(?:[A-Z][a-z]{2,15}){2,5}")
_RANDOM = re.compile(r"(?=.{0,40}\d)(?=.{0,40}[A-Za-z])[\w+/=.:%-]{16,}", re.ASCII)
# Where only a sentence names it, a value must have the mixed letters or the length of a key.
_KEY_LIKE = re.compile(
    r"(?=[\w+/=.-]{0,40}\d)(?![\w-]{0,80}\.[a-z]{2,5}\b|(?:call|toolu)_)"
    r"(?=[\w+/=.-]{0,80}?(?:[A-Za-z0-9]{16}|[a-f0-9]{4}-[a-f0-9]{12}))"
    r"\w[\w+/=.-]{14,2000}[\w=]",
    re.ASCII,
)
# A generated password can hold any sign, so only a space or the end of a JSON string ends it.
_ANY_SIGNS = re.compile(r"[!-~]{8,200}")
_ANY_SIGNS_IN_STRING = re.compile(r"(?:\\[\\\"]|(?!\\[nr]|\"[}\]]*(?:,[ \"]|\s|$))[!-~]){8,200}")
_IN_STRING = re.compile(r"[\"']|\\n")
_NEXT_PAIR = re.compile(r"[&;,][A-Za-z][a-zA-Z_]{1,40}=")
_CLOSED_QUOTE = re.compile(r"(\\{0,3}[\"'`]).*?\1(?:[\s,;.)}\]\\\"']|$)")
# Code and placeholders are words and signs, or a call.
_NOT_GENERATED = re.compile(
    r"(?:[A-Z]?[a-z]{3,}+|[A-Z]{3,}+|[a-z]{1,2}(?![A-Za-z])|[\W_])++|\d+\W*"
    r"|[a-z_][a-z\d_.]{2,}(?:[A-Z][a-z]+)*[(\[].*[)\],;\"']|\$\{\w+:?[-?}].*|~?/[a-z.]+/.*"
)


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
            position, secret = pair.end(), None
            if _introduces_value(folded, pair) and (name := _name(text, folded, pair)):
                # No value is read twice, which keeps the time linear.
                secret, position = _secret_at(text, position, name)
            if secret := secret or _after_gap(text, folded, pair):
                position = max(position, secret[1])
                yield secret
    position = 0
    while not text.isascii() and (said := _CHINESE.search(text, position)):
        name = _Name("password" if said["password"] else "secret", b":", True, bool(said[1]))
        secret, position = _secret_at(text, said.end(), name)
        if secret:
            yield secret


def names_secret(name: str) -> bool:
    """Tells whether a setting of this name holds a secret, whatever its value looks like."""
    lower = name.lower()
    is_named = names_password(name) or _SURE.search(lower) or name.endswith("_KEY")
    return bool(is_named) and not _HARMLESS.search(lower)


def names_password(name: str) -> bool:
    return bool(_PASSWORD.search(name.lower())) or name == "Pwd"


def _introduces_value(folded: bytes, pair: re.Match[bytes]) -> bool:
    """A space or a comma does so only after a flag, in a command, in .netrc and in SQL."""
    separator, start = pair["separator"], pair.start()
    if pair["field"] or (separator.strip() and b"," not in separator):
        return True
    lead = folded[max(start - _LEAD_CHARS, 0) : start]
    if not separator or lead[len(lead.rstrip(_NAME_BYTES)) :].startswith(b"--"):
        return bool(separator)
    if b"," in separator:
        return False
    if pair[0].startswith(b"password") and (
        _SQL_TEXT.match(folded, pair.end()) or _NETRC.search(lead)
    ):
        return True
    return (b"set" in lead or b"config" in lead or b"env" in lead) and bool(_SETS.search(lead))


def _after_gap(text: str, folded: bytes, pair: re.Match[bytes]) -> Span | None:
    stop = pair.start("suffix")
    gap = _AFTER_GAP.match(folded, stop)
    if not gap or not (value := _KEY_LIKE.match(text, gap.end())):
        return None
    name = folded[max(stop - _NAME_CHARS, 0) : stop].replace(b" ", b"_").decode()
    # In a list or in JSON, what follows a name is the next item.
    is_item = b"," in gap[0] and (b'"' in gap[0] or b"'" in gap[0])
    return value.span() if names_secret(name) and not is_item else None


def _secret_at(text: str, start: int, name: _Name) -> tuple[Span | None, int]:
    """Returns the value's span if it is a secret, and the place up to which it was read."""
    if name.is_sure and name.is_password and (generated := _generated(text, start, name)):
        return generated, generated[1]
    start, stop, is_quoted = _value(text, start, name)
    value = text[start:stop] if is_quoted else text[start:stop].rstrip(_CLOSERS)
    is_secret = _is_secret(name, value, is_quoted, bool(_LINE_END.match(text, stop)))
    return (start, start + len(value)) if is_secret else None, stop


def _generated(text: str, start: int, name: _Name) -> Span | None:
    is_in_syntax = any(sign in name.separator for sign in b"\"'>")
    is_in_string = text[0] in '{["' or _IN_STRING.search(text, max(start - _LEAD_CHARS, 0), start)
    signs = _ANY_SIGNS_IN_STRING if is_in_string else _ANY_SIGNS
    if is_in_syntax or not (found := signs.match(text, start)):
        return None
    value = found[0]
    if name.separator == b"=" and not name.is_variable:
        value = _NEXT_PAIR.split(value)[0]
    is_quoted = _CLOSED_QUOTE.match(text, start, start + _LEAD_CHARS)
    if is_quoted or value.startswith(MASK) or _NOT_GENERATED.fullmatch(value):
        return None
    value = value.rstrip(_CLOSERS + "\"'`\\")
    return (start, start + len(value)) if len(value) >= 6 else None


def _name(text: str, folded: bytes, pair: re.Match[bytes]) -> _Name | None:
    """Returns the name before the separator, or None if it cannot name a secret."""
    separator, suffix, stop = pair["separator"], pair["suffix"].decode(), pair.start("suffix")
    before = folded[max(stop - _NAME_CHARS, 0) : stop]
    lead = before.rstrip(_NAME_BYTES)
    # In JSON, the n of a line break runs into the name.
    name = text[stop - len(before) + len(lead) + lead.endswith(b"\\") : stop]
    if text.startswith(("=", ">"), pair.end()) and separator[-1:] == b"=" and not name.isupper():
        # This is a comparison or an arrow, unless a variable's value starts with that sign.
        return None
    if separator == b"= " and name.isupper():
        # This is an empty variable followed by another word, which is not its value.
        return None
    lower, is_assigned = name.lower(), separator == b"="
    if _HARMLESS.search(lower) or _HARMLESS_SUFFIX.search(suffix):
        return None
    is_password = names_password(name)
    is_sure = not suffix and bool(
        is_password
        or _SURE.search(lower)
        or (name.endswith("_KEY") and (is_assigned or separator.isspace() or pair["field"]))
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
    if name.separator.endswith(b">") and not name.separator.endswith(b"=>"):
        # This is the text of an XML element.
        found = None if _PLACEHOLDER.match(text, start) else _up_to("<").match(text, start)
        return start, found.end() if found else start, True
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
    if name.separator.isspace():
        return name.is_password and ends_line
    # Plain words after a colon are prose, unless they are all of a line that is a setting.
    return ends_line and b"is" not in name.separator and (name.is_password or "_" in name.text)


@cache
def _up_to(quote: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|[^\\\n])){{1,{_VALUE_CHARS}}}")
