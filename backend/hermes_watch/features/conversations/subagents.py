"""Which call started which subagent. Hermes records only the parent's session."""

import json
from collections import defaultdict

from hermes_watch.features.conversations.base import Conversation

_GOAL_CHARS = 60


def subagents_by_call(conversation: Conversation) -> dict[tuple[int, str | None], list[str]]:
    """Returns subagents by message and call id. Each goes to the nearest call naming its goal."""
    entries = [entry for entry in conversation.outline().history if entry.delegates]
    bodies = conversation.bodies(entry.id for entry in entries)
    calls = [
        (entry, call)
        for entry in entries
        for call in (bodies[entry.id].calls if entry.id in bodies else ())
        if "delegate_task" in (call.name or "")
    ]
    started: dict[tuple[int, str | None], list[str]] = defaultdict(list)
    for child in conversation.children() if calls else ():
        if child.relation == "subagent":
            opening = child.bodies(entry.id for entry in child.outline().history[:1])
            goals = [
                json.dumps(b.content[:_GOAL_CHARS], ensure_ascii=False) for b in opening.values()
            ]
            named = [pair for pair in calls if any(g[1:-1] in pair[1].arguments for g in goals)]
            at = child.facts().started_at or 0
            entry, call = min(
                named or calls,
                # Before 0.19 a call is saved after its subagents have run.
                key=lambda pair: (
                    ((pair[0].at or 0) > at) == conversation.times_are_events,
                    abs((pair[0].at or 0) - at),
                ),
            )
            started[entry.id, call.id].append(child.id)
    return started
