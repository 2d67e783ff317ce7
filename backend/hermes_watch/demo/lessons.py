"""The conversations in which the demo's agent came by its memory and its skills."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from hermes_watch.demo import content, files
from hermes_watch.demo.content import DemoCall
from hermes_watch.demo.turns import DemoContext, DemoConversation

_BETWEEN_LESSONS_S = 80


class Lesson(NamedTuple):
    hours_ago: int
    title: str
    uses: tuple[DemoCall, ...]


def _memory(action: str, entry: str = "", old_text: str = "", target: str = "memory") -> DemoCall:
    arguments = {"action": action, "target": target, "content": entry, "old_text": old_text}
    return DemoCall("memory", {k: v for k, v in arguments.items() if v}, {"success": True})


def _skill(action: str, **arguments: str) -> DemoCall:
    named: dict[str, object] = {"action": action, "name": "release-tidewatch", **arguments}
    return DemoCall("skill_manage", named, {"success": True})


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


def learn(demo: DemoContext, lesson: Lesson) -> Iterator[float]:
    task = content.Task(lesson.title, "cli", "tidewatch")
    yield from DemoConversation(demo, task, content.MAIN_MODEL).single_turn(
        lesson.title, lesson.uses, "Noted."
    )


def learn_in_passing(demo: DemoContext) -> Iterator[float]:
    """Keeps writing a short-lived memory in place of the one before."""
    task, facts = content.Task("Note what you found", "cli", "tidewatch"), content.PASSING_MEMORIES
    for number in count():
        new, old = facts[number % len(facts)], facts[(number - 1) % len(facts)]
        chat = DemoConversation(demo, task, content.MAIN_MODEL)
        chat.start()
        yield from chat.ask(task.title)
        yield from chat.run(_memory("replace", new, old[:24]) if number else _memory("add", new))
        files.write_memory(demo.profile, "MEMORY.md", [*content.MEMORIES, new])
        yield from chat.answer("Noted.")
        chat.end()
        yield _BETWEEN_LESSONS_S
