"""How sessions hang together: compaction chains, subagents, branches and resets."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from hermes_watch.hermes.sessions.row import SessionRow

Relation = Literal["root", "subagent", "branch", "reset"]

_RESET_REASONS = {
    "session_reset", "session_switch", "idle", "daily", "suspended", "resume_pending_expired",
}  # fmt: skip
# A parent's end and its successor's start are written a moment apart, in either order.
_HANDOVER_S = 2


class ConversationRow(NamedTuple):
    """A conversation is a session, together with those that compaction continued it in."""

    id: str
    relation: Relation
    parent_id: str | None
    owner_id: str
    """A subagent's owner is the conversation that it works for. Any other owns itself."""
    session_ids: list[str]


def trace_lineage(rows: Mapping[str, SessionRow]) -> list[ConversationRow]:
    """Groups sessions into conversations, each of which comes after its parent."""
    children: dict[str, list[SessionRow]] = defaultdict(list)
    oldest_first = sorted(rows.values(), key=lambda row: (row.started_at or 0, row.id))
    for row in oldest_first:
        if row.parent_id and row.parent_id in rows:
            children[row.parent_id].append(row)
    conversations, seen = [], set()
    # Roots go first. Whatever they do not reach is in a cycle, which is cut where it is entered.
    for top in sorted(oldest_first, key=lambda row: row.parent_id in rows):
        relation: Relation = "subagent" if top.source == "subagent" else "root"
        pending = [(top, ConversationRow(top.id, relation, None, top.id, []))]
        while pending:
            row, conversation = pending.pop()
            if row.id in seen:
                continue
            seen.add(row.id)
            if not conversation.session_ids:
                conversations.append(conversation)
            conversation.session_ids.append(row.id)
            successor = _successor(row, children[row.id])
            for child in reversed(children[row.id]):
                relation = _marked_relation(child, row) or "subagent"
                owner_id = conversation.owner_id if relation == "subagent" else child.id
                own = ConversationRow(child.id, relation, conversation.id, owner_id, [])
                pending.append((child, conversation if child is successor else own))
    return conversations


def link_facts(row: SessionRow) -> tuple[object, ...]:
    """Returns the values that the lineage depends on. If none changes, it need not be traced."""
    ending = row.ended, row.ended_at, row.end_reason
    return row.parent_id, row.link, row.source, row.session_key, row.started_at, *ending


def _successor(parent: SessionRow, children: list[SessionRow]) -> SessionRow | None:
    if parent.end_reason != "compression":
        return None
    return max(
        (c for c in children if c.source != "tool" and not _marked_relation(c, parent)),
        # Before 0.19 a subagent has no marker, but it started while its parent was running.
        key=lambda c: (
            _follows(c, parent), c.end_reason == "compression", not c.ended, c.started_at or 0
        ),
        default=None,
    )  # fmt: skip


def _marked_relation(child: SessionRow, parent: SessionRow) -> Relation | None:
    if child.link:
        return child.link
    if child.source == "subagent" and parent.source != "subagent":
        return "subagent"
    if parent.end_reason == "branched" and _follows(child, parent):
        return "branch"
    same_chat = child.session_key and child.session_key == parent.session_key
    return "reset" if same_chat and parent.end_reason in _RESET_REASONS else None


def _follows(child: SessionRow, parent: SessionRow) -> bool:
    return (child.started_at or 0) >= (parent.ended_at or 0) - _HANDOVER_S
