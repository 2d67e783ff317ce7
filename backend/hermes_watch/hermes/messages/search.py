"""Finding messages that may hold some terms. SQL only narrows the search; the caller checks each.

Hermes's indexes answer at once, but they lack reasoning and whatever JSON has escaped, and later
layouts lack more. So the table is also scanned, for the messages that the indexes pass over.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hermes_watch.hermes.messages.transcripts import Transcripts
from hermes_watch.hermes.word_search import must_stand_alone

_SCAN_ROWS = 2000
_MOST_SCANNED_WORDS = 6
_TRIGRAM_CHARS = 3
# The word index takes a whole run of Thai, Hangul, kana or Han for one word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uffdc"
    "\U00020000-\U0003ffff]"
)
# A hidden summary is shown at its compaction.
_SEARCHED = "role != 'session_meta' AND (NOT {hidden} OR {_compressed_summary} IS 1)"
_PLAIN_COLUMNS = ("{tool_name}", "{reasoning}", "{reasoning_content}")
_JSON_COLUMNS = (
    "content",
    "{tool_calls}",
    "{codex_message_items}",
    # LIKE stops at the NUL that starts structured content.
    "CASE WHEN content < char(1) THEN CAST(substr(CAST(content AS BLOB), 2) AS TEXT) END",
)


@dataclass(frozen=True, slots=True)
class Candidate:
    id: int
    session_id: str
    role: str
    at: object


@dataclass(frozen=True)
class Candidates:
    found: list[Candidate]
    """The newest comes first."""
    floor: int
    """Every message from this id up has been considered. At 0 the search is over."""


class MessageSearch:
    """`look_up` and `scan` never give the same message. Each goes on from its result's floor."""

    def __init__(self, transcripts: Transcripts, terms: Sequence[str]) -> None:
        self._transcripts, self._terms = transcripts, terms
        database = transcripts.database
        meta = database.records("state_meta", {"key": "text", "value": "text"}, "key GLOB 'fts_*'")
        # messages_fts_cjk is left out, since touching it fails without Hermes's extension.
        tables = {name for (name,) in database.query(
            "SELECT name FROM sqlite_master WHERE name IN ('messages_fts', 'messages_fts_trigram')"
        )}  # fmt: skip
        if {row["key"] for row in meta} & {"fts_stale", "fts_rebuild_high_water"}:
            tables = set()
        words = [t for t in terms if not _UNSPACED.search(t) and any(c.isalnum() for c in t)]
        long_enough = [term for term in terms if len(term) >= _TRIGRAM_CHARS]
        indexed = {"messages_fts": words, "messages_fts_trigram": long_enough}
        self._indexed = {table: held for table, held in indexed.items() if held and table in tables}
        self._last_look_up: tuple[range, set[int]] = range(0), set()

    def look_up(self, before_id: int, most: int) -> Candidates:
        batches = [self._in_index(table, 0, before_id, most) for table in self._indexed]
        floor = max((batch[-1] for batch in batches if len(batch) == most), default=0)
        ids = {i for batch in batches for i in batch if i >= floor}
        self._last_look_up = range(floor, before_id), ids
        return Candidates(self._select(f"id IN ({','.join(map(str, ids))})", 2 * most), floor)

    def scan(self, before_id: int, most: int, least_id: int) -> Candidates:
        """Reads a short range of ids, so that a writer never waits long."""
        [(top,)] = self._transcripts.query("SELECT max(id) FROM messages WHERE id < ?", before_id)
        floor = max((top or 0) - _SCAN_ROWS, least_id)
        words = sorted(" ".join(self._terms).split(), key=len, reverse=True)
        patterns: list[str] = []
        tests = [_may_hold(w, w in self._terms, patterns) for w in words[:_MOST_SCANNED_WORDS]]
        where = " AND ".join([f"id BETWEEN {floor} AND {top or 0}", *tests])
        if not (found := self._select(where, most, *patterns)):
            return Candidates([], floor)
        indexed = self._indexed_ids(found[-1].id, found[0].id)
        floor = found[-1].id if len(found) == most else floor
        return Candidates([each for each in found if each.id not in indexed], floor)

    def _indexed_ids(self, first: int, last: int) -> set[int]:
        covered, ids = self._last_look_up
        if first in covered and last in covered:
            return ids
        return {i for table in self._indexed for i in self._in_index(table, first, last + 1, -1)}

    def _in_index(self, table: str, least_id: int, before_id: int, most: int) -> list[int]:
        # Each term is quoted, so that punctuation and operators are plain text.
        query = " ".join('"{}"'.format(term.replace('"', '""')) for term in self._indexed[table])
        rows = self._transcripts.query(
            f"SELECT rowid FROM {table} WHERE {table} MATCH ? AND rowid >= ? AND rowid < ? "
            "ORDER BY rowid DESC LIMIT ?",
            query, least_id, before_id, most,
        )  # fmt: skip
        return [row_id for (row_id,) in rows]

    def _select(self, where: str, most: int, *arguments: Any) -> list[Candidate]:
        rows = self._transcripts.query(
            "SELECT id, CAST(session_id AS TEXT), CAST(role AS TEXT), timestamp "
            f"FROM messages WHERE {where} AND {_SEARCHED} ORDER BY id DESC LIMIT {most}",
            *arguments,
        )
        return [Candidate(*row) for row in rows]


def _may_hold(word: str, is_term: bool, patterns: list[str]) -> str:
    """Returns an SQL condition, and adds its parameters to `patterns`."""

    def parameter(pattern: str) -> str:
        patterns.append(pattern)
        return f"?{len(patterns)}"

    # LIKE is the faster, but ignores case in ASCII alone.
    if any(len(_cases(each)) > 1 for each in word if not each.isascii()):
        test = f"@ GLOB {parameter(f'*{_glob(word)}*')}"
    else:
        test = f"@ LIKE {parameter(f'%{_like(word)}%')} ESCAPE '\\'"
    if is_term and must_stand_alone(word):
        alone = parameter(f"*[^a-zA-Z0-9]{_glob(word)}[^a-zA-Z0-9]*")
        test += f" AND ' ' || replace(@, '\\n', '\\n ') || ' ' GLOB {alone}"
    tests = [test.replace("@", column) for column in (*_JSON_COLUMNS, *_PLAIN_COLUMNS)]
    if json.dumps(word) != f'"{word}"':
        escaped = parameter(f"%{''.join(map(_like_escaped, word))}%")
        tests += [f"{column} LIKE {escaped} ESCAPE '\\'" for column in _JSON_COLUMNS]
    return f"({' OR '.join(tests)})"


def _cases(character: str) -> list[str]:
    return sorted({c for c in (character, character.lower(), character.upper()) if len(c) == 1})


def _glob(word: str) -> str:
    return "".join(f"[{''.join(_cases(c))}]" if c.isalpha() or c in "*?[" else c for c in word)


def _like(text: str) -> str:
    return re.sub(r"[\\%_]", r"\\\g<0>", text)


def _like_escaped(character: str) -> str:
    """Arguments are JSON inside JSON, so an escape can begin with any number of backslashes."""
    if character.isascii():
        return {'"': '%"', "\\": "\\\\%"}.get(character) or _like(character)
    escapes = [json.dumps(each)[1:-1] for each in _cases(character)]
    common = (same[0] if len({*same}) == 1 else "_" for same in zip(*escapes, strict=False))
    return "".join(common).replace("\\", "%\\\\")
