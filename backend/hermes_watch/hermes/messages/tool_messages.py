"""The tool calls that a reply asks for, and whether their results are failures."""

import re
from typing import Any, Literal, NamedTuple

from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.values import as_list, as_map, as_text
from hermes_watch.masking import masked_start

# Hermes reaches a deferred tool through this one. Newer Hermes can wrap several calls, which then
# share one result.
_WRAPPER = "tool_call"
_WRAPPED = re.compile(r"<untrusted_tool_result[^>]*>\n.*?\n\n(.*)\n</untrusted_tool_result>", re.S)
_MOST_CHARS = 200
# Hermes answers in plain words for a call that it never made.
_REJECTED = re.compile(r"Tool '[^\n]*' does not exist\.|Tool call rejected: ")
_SKIPPED = re.compile(r"Skipped: (?:an)?other tool call|\[Tool execution (?:cancelled|skipped)")
_REFUSAL = re.compile(
    r"BLOCKED: (?:User denied|[\w ]{1,30} (?:denied by user|(timed out) without))"
)

Approval = Literal["approved", "denied", "timed_out"]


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
        given = as_map(self.arguments)
        calls = given.get("calls") or (given if "name" in given else None)
        return [
            ToolRequest(self.call_id, as_text(call.get("name")), call.get("arguments"))
            for call in map(as_map, as_list(parse_json(calls) or calls))
        ]


def tool_requests(column: object) -> list[ToolRequest]:
    return [_request(as_map(item)) for item in as_list(parse_json(column))]


def _request(fields: dict[str, Any]) -> ToolRequest:
    function = as_map(fields.get("function", fields))
    call_id = as_text(fields.get("id") or fields.get("call_id"))
    return ToolRequest(call_id, as_text(function.get("name")), function.get("arguments"))


def parse_result(result: str) -> Any:
    """Hermes can append a warning to the JSON. A compaction can leave no JSON at all."""
    return parse_json(result) or parse_json(result.partition("\n\n")[0])


def refusal_in(error: str) -> Approval | None:
    """Tells whether a call never ran because the user refused it, or never answered."""
    found = _REFUSAL.search(error, 0, _MOST_CHARS) if "BLOCKED" in error else None
    return None if not found else "timed_out" if found[1] else "denied"


def approval_of(result: str, failure: str | None) -> Approval | None:
    """Returns None for a call that the user was not asked about."""
    is_noted = "approved by the user" in result
    if is_noted and "approved by the user" in str(as_map(parse_result(result)).get("approval")):
        return "approved"
    return refusal_in(failure or "")


def was_skipped(failure: str) -> bool:
    """Tells whether a call was passed over for no fault of its own."""
    return bool(_SKIPPED.match(failure))


def failure_of(tool: str | None, result: str) -> str | None:
    """Returns the reason, or None. No column records a failure, so this follows Hermes's UI."""
    if wrapped := _WRAPPED.fullmatch(result.strip()):
        result = wrapped[1]
    if _REJECTED.match(result) or was_skipped(result):
        return _first_line(result.partition(" Available tools:")[0])
    data = parse_result(result)
    if not isinstance(data, dict):
        failed = result.startswith("Error") or (
            data is None and re.search(r'"error"\s*:\s*"|"failed"', result[:500])
        )
        return _first_line(result) if failed else None
    error = as_text(data.get("error") or None)
    # Hermes 0.13 stores no tool's name with its result.
    if tool in ("terminal", None) and data.get("exit_code") is not None:
        return _first_line(error or f"exit {data['exit_code']}") if data["exit_code"] else None
    # Hermes takes `"error": null` for a failure, and we do not.
    if error or data.get("success") is False or data.get("status") in ("failed", "error"):
        return _first_line(error or as_text(data.get("message")) or "failed")
    return None


def _first_line(text: str) -> str:
    return masked_start(text.strip(), _MOST_CHARS).partition("\n")[0]
