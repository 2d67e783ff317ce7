"""What a call that wrote a file changed in it, as far as the transcript tells."""

from collections.abc import Iterator
from itertools import islice

from hermes_watch.features.history import MOST_LINE_CHARS, MOST_LINES, DiffLine, TextChange
from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.messages.tool_targets import patch_of_file
from hermes_watch.hermes.transcript import Call
from hermes_watch.hermes.values import as_map
from hermes_watch.masking import masked_lines

_KINDS = {"+": "added", "-": "removed", "@": "gap"}


def diff_of(call: Call, path: str) -> tuple[list[DiffLine], bool]:
    """Returns the lines, and whether there were more. A file that was written whole is all new."""
    lines = list(islice(_lines(call, path), MOST_LINES + 1))
    is_cut = len(lines) > MOST_LINES or any(len(text) > MOST_LINE_CHARS for _, text in lines)
    shown = [DiffLine(kind=kind, text=text[:MOST_LINE_CHARS]) for kind, text in lines[:MOST_LINES]]
    return shown, is_cut


def _lines(call: Call, path: str) -> Iterator[tuple[str, str]]:
    given = as_map(parse_json(call.arguments))
    texts = {name: value for name, value in given.items() if isinstance(value, str)}
    if patch := patch_of_file(texts.get("patch", ""), path):
        # The lines are masked together and without their signs, as they stand in the file.
        shown = masked_lines([line[line[:1] in "+- " :] for line in patch])
        for line, text in zip(patch, shown, strict=True):
            kind = _KINDS.get(line[:1], "kept")
            yield kind, "" if kind == "gap" else text
    else:
        after = texts.get("content") or texts.get("new_string")
        yield from TextChange("changed", texts.get("old_string"), after).lines()
