"""From a conversation's rows to its outline.

Each compaction writes the kept head, a summary and the kept tail as new rows, and before schema 33
nothing marks them as copies. So they are aligned with what was in context at the time: the head
with its start, and the tail with its end. Equal text elsewhere is a message of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

from hermes_watch.hermes.messages.transcripts import MessageRow
from hermes_watch.hermes.transcript import CHARS_PER_TOKEN, SUMMARY_LABEL, Cut, Entry, Outline

# A compaction writes its rows within this time, unless they keep their originals' times.
_WRITTEN_TOGETHER_S = 1.0
_LONGEST_HEAD = 40
# This key stands for several prompts that Hermes has joined, whose text we have not kept.
_JOINED = 0
_UNATTENDED = ("cron", "webhook")


@dataclass(frozen=True)
class SessionRows:
    id: str
    started_at: float | None
    rows: Sequence[MessageRow]
    label: str | None = None
    """This labels its user turns, if no person wrote them."""


@dataclass(slots=True, eq=False)
class _ContextRow:
    """This pairs a row in the context with its history entry. A bare summary has no entry."""

    row: MessageRow
    entry: Entry | None


@dataclass(frozen=True)
class _Block:
    """These are the indexes of the rows that one compaction wrote."""

    start: int
    summary: int | None
    stop: int


def label_of_turns(relation: str, source: str | None) -> str | None:
    """Returns the label for a conversation's user turns, if no person wrote them."""
    return "parent" if relation == "subagent" else source if source in _UNATTENDED else None


def fold(sessions: Sequence[SessionRows]) -> Outline:
    builder = _OutlineBuilder()
    for session in sessions:
        builder.add(session, is_first=session is sessions[0], is_last=session is sessions[-1])
    last = sessions[-1]
    # Most of the context is the end of the history, whose entries then serve for both.
    originals = {entry.id: entry for entry in builder.history if entry.state == "active"}
    context = [
        (originals.get(row.id) or _entry(row, last))
        if row.summary_key is None
        else _entry(row, last, SUMMARY_LABEL)
        for row in last.rows
        if row.state == "active" and row.role != "session_meta"
    ]
    return Outline(builder.history, context, builder.cuts, builder.originals)


def extend(outline: Outline, session: SessionRows, known_rows: int) -> Outline | None:
    """Appends the last session's new rows, or returns None if that takes a new `fold`."""
    rows = session.rows[known_rows - 1 :]
    ends_with_original = known_rows and [e.id for e in outline.history[-1:]] == [rows[0].id]
    follows_cut = outline.cuts and len(outline.history) - outline.cuts[-1].position < _LONGEST_HEAD
    if not ends_with_original or follows_cut or not all(map(_is_ordinary, rows)):
        return None
    added = [_entry(row, session) for row in rows[1:]]
    return replace(outline, history=outline.history + added, context=outline.context + added)


def _is_ordinary(row: MessageRow) -> bool:
    is_shown = not row.hidden and row.role != "session_meta"
    return is_shown and row.state == "active" and row.summary_key is None


class _OutlineBuilder:
    def __init__(self) -> None:
        self.history: list[Entry] = []
        self.cuts: list[Cut] = []
        self.originals: dict[int, int] = {}
        self._held: list[_ContextRow] = []
        self._by_uid: dict[tuple[str, int], _ContextRow] = {}

    def add(self, session: SessionRows, is_first: bool, is_last: bool) -> None:
        rows = [row for row in session.rows if row.role != "session_meta"]
        self._session, self._is_last = replace(session, rows=rows), is_last
        summaries = _new_summaries(rows, [held.row for held in self._held])
        # Where the flags or the session change, a compaction begins, with a summary or without.
        starts = [] if is_first else [0]
        last_compacted = max(
            (i for i, r in enumerate(rows) if r.state == "compacted"), default=None
        )
        if last_compacted is not None:
            starts += [i for i in range(last_compacted, len(rows)) if rows[i].state == "active"][:1]
        index = 0
        for anchor in sorted({*summaries, *_without_summary(starts, summaries)}):
            start = next((s for s in reversed(starts) if index <= s <= anchor), None)
            if start is None:
                start = anchor - self._head_length(rows, index, anchor)
            self._held += map(self._new, rows[index:start])
            stop = next((s for s in (*summaries, len(rows)) if s > anchor), len(rows))
            index = self._compact(_Block(start, anchor if anchor in summaries else None, stop))
        self._held += map(self._new, rows[index:])

    def _head_length(self, rows: Sequence[MessageRow], first: int, summary: int) -> int:
        """Returns how many rows before a summary repeat the start of the context."""
        before = [*self._held, *(_ContextRow(row, None) for row in rows[first:summary])]
        seen = [held for held in before if held.row.state != "rewound"][:_LONGEST_HEAD]
        opening = [held.row for held in _with_joined_prompts(seen, rows[:summary][-_LONGEST_HEAD:])]
        # If the tail was written together with the summary, so was the head.
        times_tell = any(_together(row, None, rows[summary]) for row in rows[summary + 1 :][:1])
        for length in range(min(len(opening), len(before) // 2, summary - first), 0, -1):
            pairs = list(zip(rows[summary - length : summary], opening, strict=False))
            is_sure = _together(*pairs[0], rows[summary]) or (length > 1 and not times_tell)
            if is_sure and all(_is_copy(*pair) for pair in pairs):
                return length
        return 0

    def _compact(self, block: _Block) -> int:
        """Returns the index of the first row after the compaction's own."""
        rows = self._session.rows
        before = [*{held.entry or held: held for held in self._held}.values()]
        before = _with_joined_prompts(before, rows[block.start : block.stop])
        seen = [held for held in before if held.row.state != "rewound"]
        head = _match_head(rows[block.start : block.stop], before, block)
        tail_start = block.start + len(head)
        summary = None if block.summary is None else rows[block.summary]
        alone = summary is not None and not (summary.has_text or summary.calls_tools)
        tail_start += alone
        rest = [held for held in before if held not in head]
        tail = _match_tail(rows[tail_start : block.stop], rest, summary)
        matches = [*head, *[None] * alone, *tail]
        position = len(self.history)
        self._held = [
            self._copy(row, held) if held else self._new(row)
            for row, held in zip(rows[block.start :], matches, strict=False)
        ]
        kept = set(matches)
        # Newer Hermes also writes every row again just to shorten old tool results.
        if block.start and not summary and seen and kept.issuperset(before):
            return block.start + len(matches)
        self.cuts.append(
            Cut(
                position,
                at=self._session.started_at if block.start == 0 else rows[block.start].at,
                removed=sum(held not in kept for held in seen) if seen else None,
                tokens_before=_tokens(seen) if seen else None,
                tokens_after=_tokens(self._held) if self._held else None,
                summary_id=summary.id if summary else None,
            )
        )
        return block.start + len(matches)

    def _new(self, row: MessageRow) -> _ContextRow:
        if row.hidden or (row.summary_key is not None and not (row.has_text or row.calls_tools)):
            return _ContextRow(row, None)
        # Where messages have lasting ids, a copy is known wherever it stands.
        if row.uid and (original := self._by_uid.get((row.uid, row.key))):
            return self._copy(row, original)
        self.history.append(entry := _entry(row, self._session))
        held = self._hold(row, entry)
        if row.uid:
            self._by_uid[row.uid, row.key] = held
        return held

    def _copy(self, row: MessageRow, original: _ContextRow) -> _ContextRow:
        if original.entry is None:
            return _ContextRow(row, None)
        self.originals[row.id] = original.entry.id
        return self._hold(row, original.entry)

    def _hold(self, row: MessageRow, entry: Entry) -> _ContextRow:
        """A message's state is that of its latest copy."""
        entry.state = "compacted" if row.state == "active" and not self._is_last else row.state
        return _ContextRow(row, entry)


def _new_summaries(rows: Sequence[MessageRow], earlier: Sequence[MessageRow]) -> list[int]:
    """Returns the summaries' indexes, except for old ones that a later compaction copied.

    `earlier` is the context that the session before left.
    """
    carriers = [i for i, row in enumerate(rows) if row.summary_key is not None]
    first_seen = {row.summary_key: row for row in earlier}
    seen = {(row.summary_key, row.at) for row in earlier}
    undecided = []
    for i in carriers:
        first_seen.setdefault(rows[i].summary_key, rows[i])
        # The copy of a message that was loaded from the database keeps its time.
        if rows[i].at is None or (rows[i].summary_key, rows[i].at) not in seen:
            undecided.append(i)
        seen.add((rows[i].summary_key, rows[i].at))
    fresh = {i for i in undecided if first_seen[rows[i].summary_key] is rows[i]}

    def is_kept_copy(i: int) -> bool:
        beside = (rows[j] for j in fresh if abs(i - j) <= _LONGEST_HEAD)
        original = first_seen[rows[i].summary_key]
        return any(row is not original and _together(rows[i], None, row) for row in beside)

    return [i for i in undecided if i in fresh or not is_kept_copy(i)]


def _without_summary(starts: list[int], summaries: list[int]) -> list[int]:
    stops = [*starts[1:], float("inf")]
    return [
        start
        for start, stop in zip(starts, stops, strict=False)
        if not any(start <= index < min(stop, start + _LONGEST_HEAD) for index in summaries)
    ]


def _with_joined_prompts(
    held: list[_ContextRow], copies: Sequence[MessageRow]
) -> list[_ContextRow]:
    """Hermes joins a prompt that got no reply to the next, and a compaction writes them as one."""

    def is_prompt(each: _ContextRow) -> bool:
        return each.row.role == "user" and each.row.summary_key is None

    known = {each.row.key for each in held if each.entry}
    sizes = {row.chars for row in copies if row.role == "user" and row.key not in known}
    pair_ids = {(row.key, following.key): row.id for row, following in pairwise(copies)}
    replaced: dict[_ContextRow, _ContextRow | None] = {}
    for are_prompts, group in groupby((h for h in held if h.row.state != "rewound"), is_prompt):
        run = list(group)
        # Where they were copied one by one, a prompt of the joined length is a later one.
        keys = run[0].row.key, run[:2][-1].row.key
        if not are_prompts or pair_ids.get(keys, 0) > run[-1].row.id:
            continue
        joined = [*accumulate((each.row.chars for each in run), lambda a, b: a + len("\n\n") + b)]
        if last := max(i * (chars in sizes) for i, chars in enumerate(joined)):
            row = replace(run[last].row, key=_JOINED, uid=None, chars=joined[last])
            replaced |= dict.fromkeys(run[:last]) | {run[last]: _ContextRow(row, run[last].entry)}
    return [kept for each in held if (kept := replaced.get(each, each))]


def _match_head(
    rows: Sequence[MessageRow], held: list[_ContextRow], block: _Block
) -> list[_ContextRow | None]:
    """Returns the original of each row of the head. Before 0.19 it may never have been saved."""
    matches: list[_ContextRow | None] = []
    remaining = iter(held)
    for row in rows if block.summary is None else rows[: block.summary - block.start]:
        candidate = next(
            (h for h in remaining if h.row.state != "rewound" or _is_copy(row, h.row)), None
        )
        is_copy = candidate is not None and _is_copy(row, candidate.row)
        if not is_copy and block.summary is None:
            break
        matches.append(candidate if is_copy else None)
    return matches


def _match_tail(
    rows: Sequence[MessageRow], held: list[_ContextRow], summary: MessageRow | None
) -> Sequence[_ContextRow | None]:
    if not rows:
        return []
    anchor = summary or rows[0]
    # Later Hermes gives the originals of a kept tail the same flags as undone turns.
    for pool in ([h for h in held if h.row.state != "rewound"], held):
        endings = [
            pool[start:]
            for start in range(max(len(pool) - len(rows), 0), len(pool))
            if all(
                _is_copy(row, pool[i].row) for i, row in enumerate(rows[: len(pool) - start], start)
            )
        ]
        # Where turns repeat, several endings fit. A longer one counts only if its times agree.
        for ending in endings:
            if all(_together(row, h.row, anchor) for row, h in zip(rows, ending, strict=False)):
                return ending
        if endings:
            return endings[-1]
    return _match_loosely(rows, held, anchor)


def _match_loosely(
    rows: Sequence[MessageRow], held: list[_ContextRow], anchor: MessageRow
) -> list[_ContextRow | None]:
    """Matches a tail from which Hermes dropped a row, or in which it rewrote one."""
    matches: list[_ContextRow | None] = []
    start = 0
    for row in rows:
        found = next((i for i in range(start, len(held)) if _is_copy(row, held[i].row)), None)
        if found is None and not _together(row, None, anchor):
            break
        matches.append(None if found is None else held[found])
        start = start if found is None else found + 1
    while matches and matches[-1] is None:
        matches.pop()
    # A single message with equal text can be chance, so it does not count as a copy.
    sure = [h for h in matches if h and (h.row.uid or h.row.role == "tool" or len(matches) > 1)]
    return matches if sure else []


def _is_copy(row: MessageRow, original: MessageRow) -> bool:
    if original.key == _JOINED:
        return (row.role, row.chars) == (original.role, original.chars)
    if row.uid and original.uid:
        return row.uid == original.uid
    # An old tool result is shortened in its copy. Some providers reuse call ids.
    return row.key == original.key and (row.role != "tool" or row.chars <= max(original.chars, 300))


def _together(row: MessageRow, original: MessageRow | None, anchor: MessageRow) -> bool:
    if original and row.at == original.at:
        return True
    return abs((row.at or 0) - (anchor.at or 0)) < _WRITTEN_TOGETHER_S


def _tokens(held: list[_ContextRow]) -> int:
    return sum(each.row.chars for each in held) // CHARS_PER_TOKEN


def _entry(row: MessageRow, session: SessionRows, label: str | None = None) -> Entry:
    label = label or row.label or (session.label if row.role == "user" else None)
    tokens = row.chars // CHARS_PER_TOKEN
    return Entry(
        row.id, session.id, row.role, label, row.at, row.state, tokens,
        row.calls_tools, row.delegates, row.has_text, row.is_cut_off,
    )  # fmt: skip
