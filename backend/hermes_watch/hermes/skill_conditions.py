"""Whether the tools that a skill asks for are there, as far as config.yaml can tell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_watch.hermes.config import Config
from hermes_watch.hermes.toolsets import toolset_of
from hermes_watch.hermes.values import as_map, as_names

# These work as soon as they are switched on, which they are by default.
_SELF_CONTAINED = {
    "terminal", "file", "skills", "todo", "memory", "session_search", "clarify", "code_execution",
    "delegation",
}  # fmt: skip
# These depend on keys, programs or the kind of session, none of which we can see.
_DEPENDENT = {
    "web", "x_search", "browser", "browser-cdp", "vision", "video", "image_gen", "video_gen", "tts",
    "computer_use", "cronjob", "homeassistant", "spotify", "google_meet",
}  # fmt: skip
# A platform can bring these along, whatever its list says.
_IMPLIED = {"kanban", "project", "discord", "discord_admin", "feishu_doc", "feishu_drive"}
_WHOLE_SETS = ("hermes-", "all", "*")


class Condition(NamedTuple):
    words: str
    """These complete "It is offered only while"."""
    is_met: bool | None
    """This is None where it is unknown, or differs between platforms."""


def conditions_of(front_matter: dict[Any, Any], config: Config) -> Iterator[Condition]:
    declared = as_map(as_map(front_matter.get("metadata")).get("hermes"))
    for app in as_names(front_matter.get("requires_apps") or None) if config.is_newer else ():
        yield Condition(f"the app {app} is available", None)
    for kind in "toolset", "tool":
        for key, is_wanted in (f"requires_{kind}s", True), (f"fallback_for_{kind}s", False):
            # Hermes goes through a lone name letter by letter.
            if isinstance(names := declared.get(key), str):
                yield Condition(f"`{key}` is written as a list", not (is_wanted and names))
                continue
            for name in as_names(names):
                is_there = _is_available(name if kind == "toolset" else toolset_of(name), config)
                words = f"the {kind} {name} is {'available' if is_wanted else 'missing'}"
                yield Condition(words, None if is_there is None else is_there == is_wanted)


def _is_available(toolset: str | None, config: Config) -> bool | None:
    if toolset is None:
        return None
    if toolset in config.disabled_toolsets:
        return False
    if toolset not in _SELF_CONTAINED | _DEPENDENT:
        return None if config.has_extensions or toolset in _IMPLIED else False
    lists = config.platform_toolsets.values() or [["all"]]
    answers = {_is_in(toolset, names) for names in lists}
    return answers.pop() if len(answers) == 1 else None


def _is_in(toolset: str, names: list[str]) -> bool | None:
    if toolset in names or any(name.startswith(_WHOLE_SETS) for name in names):
        return toolset in _SELF_CONTAINED or None
    # Any other name may stand for several toolsets.
    return False if {*names} <= _SELF_CONTAINED | _DEPENDENT | _IMPLIED else None
