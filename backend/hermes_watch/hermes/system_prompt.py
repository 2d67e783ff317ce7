"""Splits a stored system prompt into its parts, by the headings that Hermes gives them."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

SectionKind = Literal["base", "soul", "context_file", "memory", "skills"]
BASE, SOUL, SKILL_INDEX = "base", "SOUL.md", "skill index"

_DEFAULT_IDENTITY = "You are Hermes Agent, "
_AFTER_IDENTITY = re.compile(
    r"\n\n(?:You run on Hermes Agent|If the user asks about configuring, )"
)
_SKILLS_START, _SKILLS_END = "<available_skills>\n", "</available_skills>"
_SKILL_CATEGORY = re.compile(r"^(  \S[^\n]*\n)?((?:    - [^\n]+\n)+)", re.MULTILINE)
_SKILL_LINE = re.compile(r"^    - ([^\n]+?)(?:: [^\n]*)?\n", re.MULTILINE)
_CONTEXT = re.compile(
    r"^# Project Context\n\nThe following project [^\n]*\n\n(?=## )", re.MULTILINE
)
_HEADING = re.compile(r"^## ([^\n]{1,300})\n\n", re.MULTILINE)
_FOLLOWING_FILE = re.compile(r"\.cursor/rules/.+\.mdc|.+/AGENTS(\.override)?\.md|AGENTS\.md")
_MEMORY = re.compile(
    r"^═+\n(MEMORY|USER PROFILE) \([^\n]*? (\d[\d,]{0,12})/[\d,]+ chars]\n═+\n", re.MULTILINE
)
_BASE_AGAIN = "\n\nConversation started: ", "\n\nWorkspace (snapshot at session start"


class Section(NamedTuple):
    kind: SectionKind
    name: str
    text: str


def split_system_prompt(prompt: str, soul: str | None) -> list[Section]:
    """Returns each part once, in order. The base is scattered, so its pieces are joined.

    `soul` is what SOUL.md holds now.
    """
    starts = {0: ("base", BASE)} | {at: (kind, name) for at, kind, name in _starts(prompt, soul)}
    sections: dict[str, Section] = {}
    for start, end in pairwise([*sorted(starts), len(prompt)]):
        kind, name = starts[start]
        earlier = sections[name].text if name in sections else ""
        if start < end:
            sections[name] = Section._make((kind, name, earlier + prompt[start:end]))
    return list(sections.values())


def listed_skills(index: str) -> set[str]:
    return set(_SKILL_LINE.findall(index))


def without_skills(index: str, names: Collection[str]) -> str:
    """Returns the skill index as it would be, in which a category with no skill has no heading."""

    def shortened(category: re.Match[str]) -> str:
        left = _SKILL_LINE.sub(lambda line: "" if line[1] in names else line[0], category[2])
        return left and (category[1] or "") + left

    return _SKILL_CATEGORY.sub(shortened, index)


def _starts(prompt: str, soul: str | None) -> Iterator[tuple[int, SectionKind, str]]:
    """Where two parts start at one place, the one that is yielded later counts."""
    if end := _end_of_soul(prompt, (soul or "").strip()):
        yield 0, "soul", SOUL
        yield end, "base", BASE
    yield from ((at, "base", BASE) for mark in _BASE_AGAIN if (at := prompt.rfind(mark)) > 0)
    listing = prompt.find(_SKILLS_START)
    if listing >= 0 and (end := prompt.find(_SKILLS_END, listing)) > 0:
        heading = prompt.rfind("## Skills", 0, listing)
        yield listing if heading < 0 else heading, "skills", SKILL_INDEX
        yield end + len(_SKILLS_END), "base", BASE
    for block in _MEMORY.finditer(prompt):
        yield block.start(), "memory", "MEMORY.md" if block[1] == "MEMORY" else "USER.md"
        yield min(block.end() + int(block[2].replace(",", "")), len(prompt)), "base", BASE
    if context := _CONTEXT.search(prompt):
        for heading_of_file in _HEADING.finditer(prompt, context.end()):
            at, name = heading_of_file.start(), heading_of_file[1]
            # A file has headings of its own, and only some kinds of file come several at a time.
            if at == context.end() or _FOLLOWING_FILE.fullmatch(name):
                yield at, "context_file", name


def _end_of_soul(prompt: str, soul: str) -> int:
    if soul and prompt.startswith(soul):
        return len(soul)
    # The file has been edited since, or Hermes has cut it.
    following = None if prompt.startswith(_DEFAULT_IDENTITY) else _AFTER_IDENTITY.search(prompt)
    return following.start() if following else 0
