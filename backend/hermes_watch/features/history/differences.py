"""Works out how one text became another: by entries for a memory, and otherwise by lines."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from hermes_watch.hermes.memory import SEPARATOR
from hermes_watch.hermes.messages.edits import Edit
from hermes_watch.masking import masked_lines

CONTEXT_LINES = 2
_ALIKE = 0.5
# Pairing entries takes quadratic time, and a change with more pairs than this is a rewrite anyway.
_MOST_PAIRS = 2500

Action = Literal["added", "changed", "removed"]
LineKind = Literal["added", "removed", "kept", "gap"]


class TextChange(NamedTuple):
    action: Action
    before: str | None
    after: str | None
    exact: bool = True
    """This is false where the earlier text is unknown, or known only as the call quotes it."""

    def lines(self) -> Iterator[tuple[LineKind, str]]:
        """Masks each whole text, since a hunk may lack the line that makes another a secret."""
        old, new = (self.before or "").splitlines(), (self.after or "").splitlines()
        hunks = SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES)
        shown_old, shown_new = masked_lines(old), masked_lines(new)
        for number, hunk in enumerate(hunks):
            if number:
                yield "gap", ""
            for tag, old_start, old_end, new_start, new_end in hunk:
                kind: LineKind = "kept" if tag == "equal" else "removed"
                yield from ((kind, line) for line in shown_old[old_start:old_end])
                if tag != "equal":
                    yield from (("added", line) for line in shown_new[new_start:new_end])


def entries_of(text: str | None) -> list[str]:
    return text.split(SEPARATOR) if text else []


def apply(edit: Edit, text: str | None, later: str | None) -> tuple[str | None, TextChange | None]:
    """Returns the new text and the change. `later` is the next text that the file was seen with."""
    match edit.verb:
        case "add" | "replace" | "remove":
            entries, difference = _apply_to_entries(edit, entries_of(text))
            return SEPARATOR.join(entries), difference
        case "create":
            return edit.new, TextChange("added", None, edit.new)
        case "write":
            if text == edit.new:
                return text, None
            return edit.new, TextChange("changed", text, edit.new, exact=text is not None)
        case "delete":
            return None, TextChange("removed", text, None, exact=text is not None)
    if text is not None and (patched := _patch(edit, text)) is not None:
        return patched, TextChange("changed", text, patched)
    # Hermes matches a patch more loosely than we do, so the next snapshot may show its result.
    if text and later and edit.new.strip() in later and edit.new.strip() not in text:
        return later, TextChange("changed", text, later)
    return text, TextChange("changed", edit.old, edit.new, exact=False)


def _apply_to_entries(edit: Edit, entries: list[str]) -> tuple[list[str], TextChange | None]:
    if edit.verb == "add":
        if edit.new in entries:
            return entries, None
        return [*entries, edit.new], TextChange("added", None, edit.new)
    # Hermes refuses an edit that matches several entries, so all but the newest must have been
    # removed without our knowing.
    old = next((entry for entry in reversed(entries) if edit.old in entry), None)
    rest = [entry for entry in entries if entry != old]
    if edit.verb == "remove":
        return rest, TextChange("removed", old or edit.old, None, exact=old is not None)
    if old == edit.new:
        return entries, None
    return [*rest, edit.new], TextChange("changed", old or edit.old, edit.new, old is not None)


def _patch(edit: Edit, text: str) -> str | None:
    count = 0 if edit.verb == "patch_all" else 1
    if edit.old and edit.old in text:
        return text.replace(edit.old, edit.new, count or -1)
    loosely = r"\s+".join(map(re.escape, edit.old.split()))
    patched, found = re.subn(loosely, lambda _: edit.new.strip(), text, count=count)
    return patched if loosely and found else None


def between_texts(before: str | None, after: str | None) -> Iterator[TextChange]:
    if before is None or after is None:
        if before != after:
            yield TextChange("added" if before is None else "removed", before, after)
    elif before.splitlines() != after.splitlines():
        yield TextChange("changed", before, after)


def between_entries(before: str | None, after: str | None) -> Iterator[TextChange]:
    """Counts a removed entry and a similar new one as one change. Order does not count."""
    old, new = dict.fromkeys(entries_of(before)), dict.fromkeys(entries_of(after))
    gone, come = [e for e in old if e not in new], [e for e in new if e not in old]
    pairs_up = len(gone) * len(come) <= _MOST_PAIRS
    for entry in gone:
        scored = ((_likeness(entry, other), other) for other in come if pairs_up)
        likeness, successor = max(scored, default=(0, ""))
        if likeness >= _ALIKE:
            come.remove(successor)
            yield TextChange("changed", entry, successor)
        else:
            yield TextChange("removed", entry, None)
    yield from (TextChange("added", None, entry) for entry in come)


def _likeness(one: str, other: str) -> float:
    # Texts are compared by words, or by characters in a script that has no spaces.
    token = re.compile(r"[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+")
    return SequenceMatcher(None, token.findall(one), token.findall(other)).ratio()
