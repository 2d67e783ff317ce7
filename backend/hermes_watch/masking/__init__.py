"""Takes credentials out of text on its way out.

`Model` masks every text that it is given. Code that cuts or splits a text must do so through this
module, since a part of a secret is no longer known by its shape.
"""

from collections.abc import Iterable, Sequence

from hermes_watch.masking import pairs, shapes
from hermes_watch.masking.shapes import Span

MASK = "[redacted]"
_SHORTEST = 8
# The proof of a secret, such as the @ after a password in a URL, can lie this far past a cut.
_LOOKAHEAD_CHARS = 2048
_MOST_REMEMBERED, _MOST_SPANS_REMEMBERED = 8192, 8

# Results are remembered by the text's hash and length, so that no text is kept alive.
_remembered: dict[int, tuple[Span, ...]] = {}


def mask(text: str) -> str:
    return _replace(text, spans) if len(text) >= _SHORTEST and (spans := _spans(text)) else text


def masked_start(text: str, most: int) -> str:
    """Returns the first `most` characters, with a secret that straddles the cut masked too."""
    if len(text) <= most:
        return mask(text)
    spans = _spans(text[: most + _LOOKAHEAD_CHARS])
    return _replace(text[:most], (span for span in spans if span[0] < most))


def masked_lines(lines: Sequence[str]) -> list[str]:
    """Masks the lines together, since a private key runs over several, and keeps their number."""
    spans, masked, start = find_secrets("\n".join(lines)), [], 0
    for line in lines:
        stop = start + len(line)
        within = ((max(a - start, 0), b - start) for a, b in spans if a < stop and b > start)
        masked.append(_replace(line, within))
        start = stop + 1
    return masked


def find_secrets(text: str) -> tuple[Span, ...]:
    """Returns spans in order and without overlaps, in time that is linear in the text's length."""
    # Each character becomes one byte, so that places in the bytes are places in the text.
    folded = text.encode("ascii", "replace").lower()
    merged: list[Span] = []
    for start, stop in sorted([*shapes.find(text, folded), *pairs.find(text, folded)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return tuple(merged)


def _spans(text: str) -> tuple[Span, ...]:
    key = hash(text) + (len(text) << 64)
    if (spans := _remembered.get(key)) is None:
        spans = find_secrets(text)
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        if len(spans) <= _MOST_SPANS_REMEMBERED:
            _remembered[key] = spans
    return spans


def _replace(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, stop in spans:
        kept.append(text[position:start])
        position = stop
    return MASK.join([*kept, text[position:]])
