"""What the demo's calls carry: a system prompt in Hermes's layout, and tool schemas."""

import time

from hermes_watch.demo import content
from hermes_watch.units import DAY_S

_BASE = "You are an invented agent. Be brief, and say so when you are unsure. " * 70
_RULE = "═" * 46
SCHEMA_CHARS = {
    "terminal": 6900, "read_file": 1200, "write_file": 900, "patch": 1900, "search_files": 1800,
    "web_search": 700, "memory": 2800, "skill_view": 900, "skill_manage": 4100,
    "delegate_task": 5900,
    **{f"browser_{name}": 1600 for name in ("navigate", "click", "type", "snapshot")},
    **{f"mcp__tide_tables__{name}": 2600 for name in ("predict", "stations", "datums", "currents")},
}  # fmt: skip
# Hermes used to cut the list of stations from this project's AGENTS.md, until its limit was raised.
_GROWN_PROJECT, _GROWN_DAYS_AGO = "tidewatch", 7


def system_prompt(task: content.Task, at: float) -> str:
    skills = "".join(
        f"    - {s.folder.split('/')[1]}: {s.description}\n" for s in content.SKILLS[:-2]
    )
    parts = [
        content.SOUL.strip(),
        _BASE,
        f"## Skills\n<available_skills>\n{skills}</available_skills>",
    ]
    if task.project:
        has_grown = task.project == _GROWN_PROJECT and at > time.time() - _GROWN_DAYS_AGO * DAY_S
        stations = (
            f"- Station {n}: read it with read_buoy({n}), and never twice a minute.\n"
            for n in range(900 * has_grown)
        )
        parts += [
            "# Project Context\n\nThe following project files apply:",
            f"## AGENTS.md\n\nRun `make check` before you commit.\n{''.join(stations)}",
        ]
    if task.source != "cron":
        notes = "\n§\n".join(content.MEMORIES)
        parts.append(f"{_RULE}\nMEMORY (notes) [20% — {len(notes)}/2,200 chars]\n{_RULE}\n{notes}")
    return "\n\n".join([*parts, f"Conversation started: {time.strftime('%A', time.localtime(at))}"])


def fixed_tokens(prompt: str) -> int:
    return (len(prompt) + sum(SCHEMA_CHARS.values())) // 4
