"""Writes changed sessions into the index, and works out again the conversations they are in."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from hermes_watch.core.index import IN_LIST, as_json, placeholders
from hermes_watch.features.sessions.lineage import ConversationRow, link_facts, trace_lineage
from hermes_watch.features.sessions.tables import (
    SESSION_CHANGES,
    SESSION_COUNT,
    SessionIndex,
    last_activity_of,
    place_of,
    title_of,
)
from hermes_watch.features.sessions.usage import own_usage
from hermes_watch.hermes.sessions.row import SessionRow


@dataclass(frozen=True)
class SessionWriter:
    index: SessionIndex
    missing_counters: frozenset[str]

    def write(self, fresh: Sequence[SessionRow], gone: Sequence[str] = ()) -> None:
        tables, profile = self.index.tables, self.index.profile
        ids = [*(row.id for row in fresh), *gone]
        before, after = self.index.rows(ids), {row.id: row for row in fresh}
        unmoved = {
            row.id: conversation
            for row in fresh
            if row.id in before and link_facts(row) == link_facts(before[row.id])
            if place_of(row) == place_of(before[row.id])
            if (conversation := self.index.conversation_of(row.id))
        }
        self._replace_rows(before.values(), after.values())
        if added := len(after) - len(before):
            tables.set_state(profile, SESSION_COUNT, self.index.count() + added)
        for table in "sessions", "session_rows", "conversations":
            sql = f"DELETE FROM {table} WHERE profile = ? AND id {IN_LIST}"
            tables.run(sql, profile, as_json(gone))
        for conversation in unmoved.values():
            self._write_conversation(conversation, self.index.rows(conversation.session_ids))
        moved = set(ids) - unmoved.keys()
        former_parents = {before[each].parent_id for each in moved & before.keys()}
        regrouped = self._regroup(moved, filter(None, former_parents)) if moved else []
        tables.note_changes(SESSION_CHANGES, profile, dict.fromkeys([*ids, *regrouped]))

    def _replace_rows(self, before: Iterable[SessionRow], after: Collection[SessionRow]) -> None:
        tables, profile = self.index.tables, self.index.profile
        tables.run_for_each(
            "DELETE FROM session_models WHERE profile = ? AND model = ? AND id = ?",
            [(profile, model, row.id) for row in before for model in _models(row)],
        )
        tables.run_for_each(
            "INSERT INTO session_models VALUES (?, ?, ?)",
            [(profile, model, row.id) for row in after for model in _models(row)],
        )
        tables.run_for_each(
            "REPLACE INTO session_rows VALUES (?, ?, ?)",
            [(profile, row.id, as_json(row)) for row in after],
        )
        for row in after:
            text = "\n".join(filter(None, (row.id, row.title, row.preview, row.cwd)))
            values = (
                profile, row.id, row.digest, None, row.parent_id, row.source, row.model,
                row.started_at, row.last_active_at, row.ended_at, row.end_reason, row.archived,
                row.cwd, row.git_repo_root, row.title, _sort_title(row.title or row.preview),
                text.casefold(), row.message_count, bool(row.open_turn), *self._totals([row]),
            )  # fmt: skip
            tables.run(f"REPLACE INTO sessions VALUES ({placeholders(values)})", *values)

    def _regroup(self, moved: Set[str], also: Iterable[str]) -> list[str]:
        """Traces the families of these sessions. Returns the sessions whose place has changed."""
        family, changed = self._family({*moved, *also}), []
        for each in trace_lineage(family):
            is_untouched = moved.isdisjoint([*each.session_ids, each.owner_id])
            if not is_untouched or self.index.conversation_of(each.id) != each:
                self._write_conversation(each, family)
                changed += each.session_ids
        return changed

    def _family(self, ids: set[str]) -> dict[str, SessionRow]:
        """Returns every session that parent links join to one of these."""
        children = f"SELECT id FROM sessions WHERE profile = ? AND parent_id {IN_LIST}"
        family: dict[str, SessionRow] = {}
        seen: set[str] = set()
        while ids := ids - seen:
            seen |= ids
            family |= (rows := self.index.rows(ids))
            ids = set(self.index.tables.column(children, self.index.profile, as_json([*ids])))
            ids.update(row.parent_id for row in rows.values() if row.parent_id)
        return family

    def _write_conversation(
        self, conversation: ConversationRow, rows: Mapping[str, SessionRow]
    ) -> None:
        tables, profile = self.index.tables, self.index.profile
        members = [rows[each] for each in conversation.session_ids]
        first, last, ids = members[0], members[-1], as_json(conversation.session_ids)
        tables.run(f"DELETE FROM conversations WHERE profile = ? AND id {IN_LIST}", profile, ids)
        values = (
            None, profile, *conversation[:-1], ids, last.id, first.source, first.started_at,
            last_activity_of(members), last.archived,
            _sort_title(title_of(members) or first.preview), *self._totals(members),
        )  # fmt: skip
        tables.run(f"INSERT INTO conversations VALUES ({placeholders(values)})", *values)
        sql = f"UPDATE sessions SET conversation_id = ? WHERE profile = ? AND id {IN_LIST}"
        tables.run(sql, conversation.id, profile, ids)
        # Hermes records no folder for a continuation or a subagent.
        if first.parent_id or len(members) > 1:
            owner = self.index.row(conversation.owner_id) or first
            tables.run(
                "UPDATE sessions SET cwd = ?, git_repo_root = ? "
                f"WHERE profile = ? AND id {IN_LIST}",
                *place_of(first, owner), profile,
                as_json([row.id for row in members if not any(place_of(row))]),
            )  # fmt: skip

    def _totals(self, rows: Sequence[SessionRow]) -> list[float | None]:
        """Returns floats, since damaged counters can add up to more than SQLite's integers."""
        usage = own_usage(rows, self.missing_counters)
        figures = usage.get("total_tokens"), usage.get("cost_usd")
        return [None if figure is None else float(figure) for figure in figures]


def _models(row: SessionRow) -> set[str]:
    return set(filter(None, [row.model, *(part.model for part in row.usage)]))


def _sort_title(title: str | None) -> str | None:
    return title.casefold() if title else None
