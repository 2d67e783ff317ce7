"""Finding messages that may hold some words, through whichever indexes this Hermes keeps.

SQL only narrows the search; the caller checks each message's text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hermes_watch.hermes.messages.transcripts import Transcripts

SCAN_ROWS = 2000
_TRIGRAM_CHARS = 3
# The word index takes a whole run of Thai, Hangul, kana or Han for one word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uffdc"
    "\U00020000-\U0003ffff]"
)
# LIKE stops at the NUL that starts structured content, whose text is escaped.
_MAY_HOLD = (
    "(content LIKE ?1 ESCAPE '\\' OR {tool_calls} LIKE ?1 ESCAPE '\\' "
    "OR {tool_name} LIKE ?1 ESCAPE '\\' OR substr(CAST(content AS BLOB), 1, 1) = x'00')"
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
    def __init__(self, transcripts: Transcripts, terms: Sequence[str]) -> None:
        self._transcripts, self._terms = transcripts, terms
        database = transcripts.database
        meta = database.records("state_meta", {"key": "text", "value": "text"}, "key GLOB 'fts_*'")
        keys = {row["key"] for row in meta}
        # messages_fts_cjk is left out, since touching it fails without Hermes's extension.
        tables = {name for (name,) in database.query(
            "SELECT name FROM sqlite_master WHERE name IN ('messages_fts', 'messages_fts_trigram')"
        )}  # fmt: skip
        if keys & {"fts_stale", "fts_rebuild_high_water"}:
            tables = set()
        words = [t for t in terms if not _UNSPACED.search(t) and any(c.isalnum() for c in t)]
        long_enough = [term for term in terms if len(term) >= _TRIGRAM_CHARS]
        indexed = {"messages_fts": words, "messages_fts_trigram": long_enough}
        self._indexed = {table: held for table, held in indexed.items() if held and table in tables}
        # In later layouts the trigram index leaves out tool results, cron runs and subagents.
        self._scans = "messages_fts" not in self._indexed and (
            not self._indexed or "fts_storage_version" in keys
        )

    def below(self, before_id: int, most: int) -> Candidates:
        """Searches a short range of ids. The caller continues from the result's floor."""
        if self._scans:
            return self._scan(before_id, most)
        batches = [self._look_up(table, before_id, most) for table in self._indexed]
        floor = max((batch[-1] for batch in batches if len(batch) == most), default=0)
        ids = ",".join({str(i) for batch in batches for i in batch if i >= floor})
        return Candidates(self._select(f"id IN ({ids})", 2 * most), floor)

    def _look_up(self, table: str, before_id: int, most: int) -> list[int]:
        # Each term is quoted, so that punctuation and operators are plain text.
        query = " ".join('"{}"'.format(term.replace('"', '""')) for term in self._indexed[table])
        rows = self._transcripts.query(
            f"SELECT rowid FROM {table} WHERE {table} MATCH ? AND rowid < ? "
            "ORDER BY rowid DESC LIMIT ?",
            query, before_id, most,
        )  # fmt: skip
        return [row_id for (row_id,) in rows]

    def _scan(self, before_id: int, most: int) -> Candidates:
        [(top,)] = self._transcripts.query("SELECT max(id) FROM messages WHERE id < ?", before_id)
        floor = max((top or 0) - SCAN_ROWS, 0)
        longest: str = max(self._terms, key=len)
        pattern = f"%{''.join(map(_like, longest))}%"
        where = f"id BETWEEN {floor} AND {top or 0} AND {_MAY_HOLD}"
        found = self._select(where, most, pattern)
        return Candidates(found, found[-1].id if len(found) == most else floor)

    def _select(self, where: str, most: int, *arguments: Any) -> list[Candidate]:
        rows = self._transcripts.query(
            "SELECT id, CAST(session_id AS TEXT), CAST(role AS TEXT), timestamp "
            f"FROM messages WHERE {where} AND {{shown}} ORDER BY id DESC LIMIT {most}",
            *arguments,
        )
        return [Candidate(*row) for row in rows]


def _like(character: str) -> str:
    if character in "\\%_":
        return f"\\{character}"
    # LIKE ignores case in ASCII alone.
    has_case = character.lower() != character.upper()
    return "_" if has_case and not character.isascii() else character
