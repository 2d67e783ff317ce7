"""The conversations in which the demo's agent came by its memory and its skills."""

from collections.abc import Iterator
from typing import NamedTuple

from hermes_watch.demo import content, files
from hermes_watch.demo.dialogue import ToolUse
from hermes_watch.demo.turns import Conversation, Stage


class Lesson(NamedTuple):
    hours_ago: int
    title: str
    uses: tuple[ToolUse, ...]


def _memory(action: str, entry: str = "", old_text: str = "", target: str = "memory") -> ToolUse:
    arguments = {"action": action, "target": target, "content": entry, "old_text": old_text}
    return ToolUse("memory", {k: v for k, v in arguments.items() if v}, {"success": True})


def _skill(action: str, **arguments: str) -> ToolUse:
    arguments = {"action": action, "name": "release-tidewatch", **arguments}
    return ToolUse("skill_manage", arguments, {"success": True})


_LIMIT, _STEP = (
    content.MEMORIES[1],
    "Do the work in small steps, and **stop at the first surprise**.",
)
_FIRST_STEP = "Do the work."
_DRAFT = files.skill_text("release-tidewatch", content.SKILLS[0].description)

PAST = (
    Lesson(
        500,
        "Remember how tidewatch is built",
        (
            _memory("add", content.MEMORIES[0]),
            _memory("add", _LIMIT.replace("60", "100")),
            _memory("add", "The staging box is down this week."),
        ),
    ),
    Lesson(
        300,
        "Write down how we release",
        (_skill("create", content=_DRAFT.replace(_STEP, _FIRST_STEP)),),
    ),
    Lesson(
        120, "No messages at night, please", (_memory("add", content.USER_FACTS[3], target="user"),)
    ),
    Lesson(
        9,
        "The buoy API lowered its limit",
        (_memory("replace", _LIMIT, "The buoy API"), _memory("remove", old_text="staging box")),
    ),
    Lesson(
        5,
        "That release went too fast",
        (_skill("patch", old_string=_FIRST_STEP, new_string=_STEP),),
    ),
)


def learn(stage: Stage, lesson: Lesson) -> Iterator[None]:
    task = content.Task(lesson.title, "cli", "tidewatch")
    yield from Conversation(stage, task, content.MAIN_MODEL).errand(
        lesson.title, lesson.uses, "Noted."
    )


def learn_in_passing(stage: Stage, number: int) -> None:
    """Each takes the place of the one before."""
    facts = content.PASSING_MEMORIES
    new, old = facts[number % len(facts)], facts[(number - 1) % len(facts)]
    files.write_memory(stage.profile, "MEMORY.md", [*content.MEMORIES, new])
    use = _memory("replace", new, old[:24]) if number else _memory("add", new)
    list(learn(stage, Lesson(0, "Note what you found", (use,))))
