"""The Markdown file that Hermes saves at the end of each cron run."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from hermes_watch.hermes.files import read_markdown

Result = Literal["ok", "silent", "failed", "unknown"]

_HEAD = re.compile(r"# Cron Job: (.*?)( \(FAILED\))?\n+((?:\*\*[^\n]*\n?)*)")
_FIELD = re.compile(r"\*\*([^*]+):\*\* *(.*)")
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_(\d\d)-(\d\d)-(\d\d)")
_SILENT_MARKERS = ("[SILENT]", "SILENT", "NO_REPLY", "NO REPLY")
_GATE_CLOSED = "Script gate returned `wakeAgent=false`"
_NO_RESPONSE = "(No response generated)"


@dataclass(frozen=True)
class Output:
    result: Result
    job_name: str | None = None
    schedule: str | None = None
    """This is the schedule at the time of the run. A script's output does not have it."""
    used_model: bool = True
    response: str | None = None
    error: str | None = None
    prompt: str | None = None


def saved_at(name: str) -> datetime | None:
    """Returns the time in an output's name, which is on Hermes's clock."""
    try:
        found = _NAME.match(name)
        return datetime.fromisoformat("{}T{}:{}:{}".format(*found.groups())) if found else None
    except ValueError:
        return None


def read_output(path: Path) -> Output:
    text = read_markdown(path) or ""
    if not (head := _HEAD.match(text)):
        return Output("unknown", response=text.strip() or None)
    name, failed, body = head[1], bool(head[2]), f"\n{text[head.end() :]}\n"
    fields = dict(_FIELD.findall(head[3]))
    status, schedule = fields.get("Status", "").lower(), fields.get("Schedule")
    if status or "Mode" in fields or body.strip().startswith(_GATE_CLOSED):
        said = body.strip().removeprefix("---").strip() or None
        if failed or (status and not status.startswith("silent")):
            return Output("failed", name, schedule, used_model=False, error=said or status)
        is_silent = status or "Mode" not in fields
        return Output("silent" if is_silent else "ok", name, schedule, False, response=said)
    # The last such heading counts, since a prompt can quote an earlier run's whole output.
    before, heading, said = body.rpartition("\n## Error\n" if failed else "\n## Response\n")
    prompt, said = before.strip().removeprefix("## Prompt").strip() or None, said.strip()
    if failed or said == _NO_RESPONSE:
        error = said.removeprefix("```").removesuffix("```").strip()
        return Output("failed", name, schedule, error=error or None, prompt=prompt)
    result: Result = "unknown" if not heading else "silent" if _is_silent(said) else "ok"
    return Output(result, name, schedule, response=said or None, prompt=prompt)


def _is_silent(response: str) -> bool:
    lines = response.upper().split("\n")
    return lines[0].startswith("[SILENT]") or any(
        line.strip() in _SILENT_MARKERS for line in (lines[0], lines[-1])
    )
