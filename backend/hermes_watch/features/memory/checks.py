"""Raises the finding for a memory store that is nearly full."""

from collections.abc import Iterator
from typing import Literal

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, Percent, identify
from hermes_watch.core.model import Model, Section
from hermes_watch.core.wording import hermes, link
from hermes_watch.features.memory.collector import MEMORY, MemoryStore


class MemoryFacts(Model):
    store: Literal["memory", "user"]
    chars: int
    limit: int


class MemoryLimits(Section):
    memory_percent: Percent = 90


def memory_full(store: MemoryStore, limits: MemoryLimits) -> Iterator[Finding]:
    chars, limit = store.chars, store.limit
    if not store.enabled or not chars or not limit or chars * 100 < limit * limits.memory_percent:
        return
    file, setting = f"{store.store.upper()}.md", f"memory.{store.store}_char_limit"
    yield Finding(
        id=identify("memory_full", store.profile, store.store),
        kind="memory_full",
        severity="warning",
        profile=store.profile,
        subject=file,
        message=f"{file} is {chars * 100 // limit}% full: {chars:,} of {limit:,} characters.",
        facts=MemoryFacts(store=store.store, chars=chars, limit=limit),
        since=store.modified_at,
        link=link("memory", profile=store.profile),
        fix="Ask the agent to consolidate it, or raise the limit.",
        command=hermes(store.profile, "config", "set", setting, str(max(chars, limit) * 3 // 2)),
    )


def _check(context: CheckContext[MemoryLimits]) -> Iterator[Finding]:
    for result in context.use(MEMORY):
        for store in result.value.stores:
            yield from memory_full(store, context.limits)


CHECK_MEMORY = Check(
    "memory", _check, [Kind("memory_full", MemoryFacts, rank=180)], [MEMORY], MemoryLimits
)
