"""How sessions hang together: compaction chains, subagents, branches and resets."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from hermes_watch.hermes.sessions.row import SessionRow

Relation = Literal["root", "subagent", "branch", "reset"]

_RESET_REASONS = {
    "session_reset", "session_switch", "idle", "daily", "suspended", "resume_pending_expired",
}  # fmt: skip
# A parent's end and its successor's start are written a moment apart, in either order.
_HANDOVER_S = 2


@dataclass(eq=False, slots=True)
class Thread:
    """A node is one conversation: a session, and those that compaction continued it in."""

    session_ids: list[str]
    relation: Relation = "root"
    parent: "Thread | None" = None
    children: list["Thread"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.session_ids[0]

    def owner(self) -> "Thread":
        """Returns the conversation that a subagent works for. Any other owns itself."""
        thread = self
        while thread.relation == "subagent" and thread.parent:
            thread = thread.parent
        return thread


@dataclass(frozen=True)
class Lineage:
    threads: list[Thread]
    thread_of: dict[str, Thread]


def trace_lineage(rows: Mapping[str, SessionRow]) -> Lineage:
    children: dict[str, list[SessionRow]] = defaultdict(list)
    lineage = Lineage([], {})
    oldest_first = sorted(rows.values(), key=lambda row: (row.started_at or 0, row.id))
    for row in oldest_first:
        if row.parent_id and row.parent_id in rows:
            children[row.parent_id].append(row)
    # Roots first. Whatever they do not reach is in a cycle, which is cut where it is entered.
    for top in sorted(oldest_first, key=lambda row: row.parent_id in rows):
        pending = [(top, Thread([], "subagent" if top.source == "subagent" else "root"))]
        while pending:
            row, thread = pending.pop()
            if row.id in lineage.thread_of:
                continue
            if not thread.session_ids:
                lineage.threads.append(thread)
                if thread.parent:
                    thread.parent.children.append(thread)
            thread.session_ids.append(row.id)
            lineage.thread_of[row.id] = thread
            successor = _successor(row, children[row.id]) if row.id in children else None
            for child in reversed(children.get(row.id, ())):
                relation = _marked_relation(child, row) or "subagent"
                pending.append(
                    (child, thread if child is successor else Thread([], relation, thread))
                )
    return lineage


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
