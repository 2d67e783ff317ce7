"""What each event of an ink transcript says. Only named fields are taken, never a whole event."""

import json
import math
from typing import Any, NamedTuple

from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.transcript import CHARS_PER_TOKEN, Body, Call
from hermes_watch.hermes.values import as_list, as_map, as_text

InkEvent = dict[str, Any]

_INBOX_CHARS = 420
_ACTIVITY_CHARS = 320
_HIDDEN_SOURCES = (
    "continuation", "compaction-tail", "compaction-history", "passive-recall", "budget-monitor",
    "auto-run", "hook-history", "bootstrap", "context-note", "ink-activity", "pcp-activity",
)  # fmt: skip
_CREDENTIAL_KEYS = ("token", "delegationToken")
# A shorter value, taken out wherever it occurs, would take ordinary words with it.
_SHORTEST_CREDENTIAL = 6


class InkMessage(NamedTuple):
    role: str
    content: str
    label: str | None = None
    uncut: str | None = None
    """This is the whole text, where `content` is only its start."""

    @property
    def hidden(self) -> bool:
        """A hidden message is sent to the model but not shown to the user."""
        return (self.label or "").startswith(_HIDDEN_SOURCES)

    @property
    def tokens(self) -> int:
        """Estimates as Inkwell does, from the length in UTF-16 units."""
        units = len(self.content.strip().encode("utf-16-le", "surrogatepass")) // 2
        return math.ceil(units / CHARS_PER_TOKEN)


def message_in(event: InkEvent) -> InkMessage | None:
    """Returns what the event adds to the context."""
    content, source = event.get("content"), as_text(event.get("source"))
    match event.get("type"), content:
        case "user", str():
            return InkMessage("user", content)
        case "assistant", str() if not event.get("cancelled") and content.strip() != "(no output)":
            return InkMessage("assistant", content)
        case "steering_input", _ if isinstance(text := event.get("text"), str):
            return InkMessage("user", text)
        # A clone works in a file of its own, which has these events in place of the above.
        case "clone_start", _ if isinstance(text := event.get("prompt"), str):
            return InkMessage("user", text)
        case "backend_turn", _ if text := as_text(event.get("responseText")):
            return InkMessage("assistant", text)
        case "clone_error", _ if text := as_text(event.get("error")):
            return InkMessage("system", text, "error")
        case "inbox", _ if isinstance(rendered := event.get("rendered"), str):
            line = " ".join(rendered.split())
            return InkMessage("inbox", line[:_INBOX_CHARS], "inbox", line)
        case "system_turn", str():
            return InkMessage("system", content, as_text(event.get("label")) or "system")
        case "hook_injection", str():
            return InkMessage("system", content, source or "hook")
        case "context_note", str():
            return InkMessage("system", content, source or "context-note")
        case "activity", str():
            actor = as_text(event.get("sbSlug") or event.get("agentId")) or "system"
            line = f"⚡ {actor} {as_text(event.get('activityType')) or 'activity'} — {content}"
            return InkMessage("system", line[:_ACTIVITY_CHARS], "activity", line)
        case "clone_fanout", _:
            outcomes = map(as_map, as_list(event.get("outcomes")))
            return InkMessage("system", "\n".join(map(_clone_outcome, outcomes)), "clones")
    return None


def _clone_outcome(outcome: InkEvent) -> str:
    name, result = outcome.get("label") or outcome.get("id"), outcome.get("summary")
    parts = name, outcome.get("status"), result or outcome.get("error")
    return ": ".join(filter(None, map(as_text, parts)))


def kept_entry(item: object) -> InkMessage | None:
    fields = as_map(item)
    if not isinstance(content := fields.get("content"), str):
        return None
    role = fields["role"] if fields.get("role") in ("user", "assistant", "inbox") else "system"
    spoken = role in ("user", "assistant")
    return InkMessage(role, content, None if spoken else as_text(fields.get("source")) or role)


def tool_result(event: InkEvent) -> Body:
    outcome = next((event[key] for key in ("result", "reason", "error") if event.get(key)), "")
    content, status = _as_json(outcome), as_text(event.get("status"))
    succeeded = status in (None, "executed", "approved", "ok", "success") and not event.get("error")
    call = Call(None, as_text(event.get("tool")), _as_json(event.get("args") or ""))
    return Body(content, content, answers=call, failure=None if succeeded else status or "error")


def credentials_in(value: object) -> set[str]:
    """Searches at any depth, also inside a tool's result that is JSON in a string."""
    found, pending = set(), [value]
    while pending:
        match item := pending.pop():
            case dict():
                found |= {item[key] for key in _CREDENTIAL_KEYS if isinstance(item.get(key), str)}
                pending += item.values()
            case list():
                pending += item
            # Both keys end in these letters, so other strings need not be parsed.
            case str() if item.startswith(("{", "[")) and 'oken"' in item:
                pending.append(parse_json(item))
    return {credential for credential in found if len(credential) >= _SHORTEST_CREDENTIAL}


def _as_json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
