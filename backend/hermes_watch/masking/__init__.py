"""Takes credentials out of text on its way out.

`Model` masks every text that it is given. Code that cuts or splits a text must do so through this
module, since a part of a secret is no longer known by its shape.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence

from hermes_watch.masking import pairs, shapes
from hermes_watch.masking.known import SHORTEST, KnownValues, is_secret_setting, spellings
from hermes_watch.masking.shapes import MASK, Span

__all__ = [
    "MASK",
    "find_by_pattern",
    "find_secrets",
    "is_secret_setting",
    "mask",
    "mask_values",
    "masked_lines",
    "masked_start",
    "spellings",
]

# The proof of a secret, such as the @ after a password in a URL, can lie this far past a cut.
_LOOKAHEAD_CHARS = 2048
_MOST_REMEMBERED, _MOST_SPANS_REMEMBERED = 8192, 8

# Results are remembered by the text's hash and length, so that no text is kept alive.
_remembered: dict[int, tuple[Span, ...]] = {}
_values_by_owner: dict[object, Collection[str]] = {}
_known = KnownValues()


def mask_values(owner: object, values: Collection[str]) -> None:
    """From now on these exact values are masked, in place of those that `owner` gave before."""
    global _known, _remembered
    _values_by_owner[owner] = values
    if not values:
        del _values_by_owner[owner]
    _known = KnownValues(value for own in list(_values_by_owner.values()) for value in own)
    # A search that is under way puts its outdated result in the old map.
    _remembered = {}


def mask(text: str) -> str:
    return _replace(text, spans) if len(text) >= SHORTEST and (spans := _spans(text)) else text


def masked_start(text: str, most: int) -> str:
    """Returns the first `most` characters, with a secret that straddles the cut masked too."""
    if len(text) <= most:
        return mask(text)
    spans = _spans(text[: most + _LOOKAHEAD_CHARS])
    return _replace(text[:most], (span for span in spans if span[0] < most))


def masked_lines(lines: Sequence[str]) -> list[str]:
    """Masks the lines together, since a private key runs over several, and keeps their number."""
    spans, masked, start, first = find_secrets("\n".join([*lines, ""])), [], 0, 0
    for line in lines:
        stop = start + len(line)
        while first < len(spans) and spans[first][1] <= start:
            first += 1
        last = bisect_left(spans, (stop, 0), first)
        masked.append(
            _replace(line, ((max(a - start, 0), b - start) for a, b in spans[first:last]))
        )
        start = stop + 1
    return masked


def find_secrets(text: str) -> tuple[Span, ...]:
    """Returns spans in order and without overlaps, in time that is linear in the text's length."""
    merged: list[Span] = []
    for start, stop in sorted([*find_by_pattern(text), *_known.find(text)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return tuple(merged)


def find_by_pattern(text: str) -> list[Span]:
    # Each character becomes one byte, so that places in the bytes are places in the text.
    folded = text.replace("：", ":").encode("ascii", "replace").lower()
    return [*shapes.find(text, folded), *pairs.find(text, folded)]


def _spans(text: str) -> tuple[Span, ...]:
    key, remembered = hash(text) + (len(text) << 64), _remembered
    if (spans := remembered.get(key)) is None:
        spans = find_secrets(text)
        if len(remembered) >= _MOST_REMEMBERED:
            remembered.clear()
        if len(spans) <= _MOST_SPANS_REMEMBERED:
            remembered[key] = spans
    return spans


def _replace(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, stop in spans:
        kept.append(text[position:start])
        position = stop
    return MASK.join([*kept, text[position:]])
