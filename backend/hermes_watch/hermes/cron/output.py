"""The Markdown file that Hermes saves at the end of each cron run."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from hermes_watch.hermes.files import read_markdown

Result = Literal["ok", "silent", "failed", "unknown"]

_HEAD = re.compile(r"# Cron Job: (.*?)( \(FAILED\))?\n+((?:\*\*[^\n]*\n?)*)")
# Newer Hermes leaves this note when it drops a one-off job that never ran to its end.
_DROPPED = re.compile(r"# Cron job removed .*\n+- job id: .*\n- name: (.*)\n(?:- .*\n)*")
_FIELD = re.compile(r"\*\*([^*]+):\*\* *(.*)")
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_(\d\d)-(\d\d)-(\d\d)")
_SILENT_MARKERS = ("[SILENT]", "SILENT", "NO_REPLY", "NO REPLY")
_GATE_CLOSED = "Script gate returned `wakeAgent=false`"
_QUIET_STATUSES = ("silent", "no_change")
# Newer Hermes puts each section's length on the line above its heading.
_PROMPT_HEADING = re.compile(r"\s*(?:\*\*Prompt Characters:\*\* (\d{1,9})\n+)?## Prompt\n\n?")
_RESPONSE_HEADING = re.compile(r"\n(?:\*\*Response Characters:\*\* \d+\n+)?## Response\n")
_ERROR_HEADING = re.compile(r"\n## Error\n")
_NO_RESPONSE = "(No response generated)"
_SCRIPT_ERROR = re.compile(r"^## Script Error\n[^\n]*\n\n```\n(.*?)\n```", re.MULTILINE | re.DOTALL)
_MISSING_SKILLS = re.compile(
    r"\[IMPORTANT: [^\n]* not be found and were skipped: ([^\n]*?)\. Start"
)


class Lacks(NamedTuple):
    """A run's prompt says what Hermes could not give it."""

    script_error: str | None = None
    missing_skills: str | None = None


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
    lacks: Lacks = field(default_factory=Lacks)


def saved_at(name: str) -> datetime | None:
    """Returns the time in an output's name, which is on Hermes's clock."""
    try:
        found = _NAME.match(name)
        return datetime.fromisoformat("{}T{}:{}:{}".format(*found.groups())) if found else None
    except ValueError:
        return None


def read_output(path: Path, job_prompt: str | None = None) -> Output:
    """The job's own prompt, where it is known, helps to find the end of the one that was sent."""
    text = read_markdown(path) or ""
    if dropped := _DROPPED.match(text):
        return Output(
            "failed",
            dropped[1],
            used_model="dispatch claimed" in dropped[0],
            error=text[dropped.end() :].strip() or None,
        )
    if not (head := _HEAD.match(text)):
        return Output("unknown", response=text.strip() or None)
    name, failed, body = head[1], bool(head[2]), f"\n{text[head.end() :]}\n"
    fields = dict(_FIELD.findall(head[3]))
    status, schedule = fields.get("Status", "").lower(), fields.get("Schedule")
    if status or "Mode" in fields or body.strip().startswith(_GATE_CLOSED):
        said = body.strip().removeprefix("---").strip() or None
        if failed or (status and not status.startswith(_QUIET_STATUSES)):
            return Output("failed", name, schedule, used_model=False, error=said or status)
        is_silent = status or "Mode" not in fields
        return Output("silent" if is_silent else "ok", name, schedule, False, response=said)
    opening = _PROMPT_HEADING.match(body)
    body, length = (body[opening.end() :], opening[1]) if opening else (body, None)
    headings = list((_ERROR_HEADING if failed else _RESPONSE_HEADING).finditer(body))
    heading = _heading_after_prompt(headings, int(length) if length else None, job_prompt)
    prompt = body[: heading.start()].strip() or None if heading else None
    said = body[heading.end() if heading else 0 :].strip()
    if failed or said == _NO_RESPONSE:
        error = said.removeprefix("```").removesuffix("```").strip()
        return Output("failed", name, schedule, error=error or None, prompt=prompt)
    result: Result = "unknown" if not heading else "silent" if _is_silent(said) else "ok"
    return Output(
        result, name, schedule, response=said or None, prompt=prompt, lacks=_lacks(prompt)
    )


def _lacks(prompt: str | None) -> Lacks:
    # A prompt can quote an earlier run's whole output.
    own = (prompt or "").partition("\n# Cron Job: ")[0]
    script, skills = _SCRIPT_ERROR.search(own), _MISSING_SKILLS.match(own)
    return Lacks(script and script[1], skills and skills[1])


def _heading_after_prompt(
    headings: list[re.Match[str]], prompt_chars: int | None, job_prompt: str | None
) -> re.Match[str] | None:
    """Picks Hermes's own heading, since the prompt and the response can both hold others."""
    if len(headings) < 2:
        return next(iter(headings), None)
    text = headings[0].string
    if prompt_chars is not None:
        # Changed line endings can move it a little.
        return min(headings, key=lambda each: abs(each.start() - 1 - prompt_chars))
    ending = f"{job_prompt}\n"
    fitting = [each for each in headings if job_prompt and text.endswith(ending, 0, each.start())]
    if fitting:
        return fitting[-1]
    # A prompt can quote an earlier run's whole output.
    return headings[-1] if "\n# Cron Job: " in text else headings[0]


def _is_silent(response: str) -> bool:
    lines = response.upper().split("\n")
    return lines[0].startswith("[SILENT]") or any(
        line.strip() in _SILENT_MARKERS for line in (lines[0], lines[-1])
    )
