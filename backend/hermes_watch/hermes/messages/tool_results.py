"""Whether a tool failed. No column says so, and this follows Hermes's own display."""

import re
from typing import Any

from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.values import as_text
from hermes_watch.masking import masked_start

_WRAPPED = re.compile(r"<untrusted_tool_result[^>]*>\n.*?\n\n(.*)\n</untrusted_tool_result>", re.S)
_MOST_CHARS = 200


def parse_result(result: str) -> Any:
    """Hermes can append a warning to the JSON. A compaction can leave no JSON at all."""
    return parse_json(result) or parse_json(result.partition("\n\n")[0])


def failure_of(tool: str | None, result: str) -> str | None:
    """Returns the reason in a line, or None if the tool succeeded."""
    if wrapped := _WRAPPED.fullmatch(result.strip()):
        result = wrapped[1]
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
    return masked_start(text.strip().partition("\n")[0], _MOST_CHARS)
