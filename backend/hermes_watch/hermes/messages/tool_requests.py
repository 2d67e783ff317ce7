"""The calls that a reply asks for, in its `tool_calls` column."""

from typing import Any, NamedTuple

from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.values import as_list, as_map, as_text

# Newer Hermes wraps the real calls in this one. Several then share one result.
_WRAPPER = "tool_call"


class ToolRequest(NamedTuple):
    call_id: str | None
    tool: str | None
    raw_arguments: Any
    """This is JSON in a string, which may not parse, or rarely the value itself."""

    @property
    def arguments(self) -> Any:
        """Returns None if the arguments do not parse."""
        raw = self.raw_arguments
        return parse_json(raw) if isinstance(raw, str) else raw

    @property
    def name(self) -> str | None:
        """Returns the name to show. A wrapper is named after the tools inside it."""
        return ", ".join(filter(None, (call.tool for call in self._wrapped()))) or self.tool

    def unwrapped(self) -> "ToolRequest":
        """Returns the real call, where this wraps exactly one."""
        inner = self._wrapped()
        return inner[0]._replace(tool=inner[0].tool or self.tool) if len(inner) == 1 else self

    def _wrapped(self) -> list["ToolRequest"]:
        if self.tool != _WRAPPER:
            return []
        return [
            ToolRequest(self.call_id, as_text(call.get("name")), call.get("arguments"))
            for call in map(as_map, as_list(as_map(self.arguments).get("calls")))
        ]


def tool_requests(column: object) -> list[ToolRequest]:
    return [_request(as_map(item)) for item in as_list(parse_json(column))]


def _request(fields: dict[str, Any]) -> ToolRequest:
    function = as_map(fields.get("function", fields))
    call_id = as_text(fields.get("id") or fields.get("call_id"))
    return ToolRequest(call_id, as_text(function.get("name")), function.get("arguments"))
