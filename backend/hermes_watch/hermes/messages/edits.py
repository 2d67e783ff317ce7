"""What a `memory` or `skill_manage` call did, if it did anything."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from hermes_watch.hermes.messages.tool_calls import FinishedCall
from hermes_watch.hermes.messages.tool_messages import parse_result
from hermes_watch.hermes.messages.tool_targets import operations_in
from hermes_watch.hermes.skill_library import SKILL_FILE
from hermes_watch.hermes.values import as_map, encodable

MEMORY_FILES = {"memory": "MEMORY.md", "user": "USER.md"}

Verb = Literal["add", "replace", "remove", "create", "write", "patch", "patch_all", "delete"]
"""The first three act on a memory's entries, and the others on a whole file."""


class Edit(NamedTuple):
    verb: Verb
    old: str = ""
    """This is any part of the entry, or the text to be patched."""
    new: str = ""


def edits_in(call: FinishedCall) -> Iterator[tuple[str, str, Edit]]:
    """Yields each edit after its skill, which is "" for memory, and its file."""
    if call.failure or call.tool not in ("memory", "skill_manage"):
        return
    result = as_map(parse_result(call.result))
    # A staged write waits for approval, and the file shows whether it ever came.
    if result.get("success") is not True or result.get("staged"):
        return
    if call.tool == "skill_manage":
        for step in operations_in(call.arguments):
            name = _text(step, "name") or _text(call.arguments, "name")
            if name and (edit := _skill_edit(step)):
                is_of_skill = step["action"] in ("create", "edit", "delete") or _rewrites(step)
                yield name, ("" if is_of_skill else _text(step, "file_path")) or SKILL_FILE, edit
    elif "already exists" not in _text(result, "message"):
        file = MEMORY_FILES.get(_text(call.arguments, "target"), MEMORY_FILES["memory"])
        for step in operations_in(call.arguments):
            if (verb := step.get("action")) in ("add", "replace", "remove"):
                new = _text(step, "content") or _text(step, "new_text")
                yield "", file, Edit(verb, _text(step, "old_text").strip(), new.strip())


def _skill_edit(arguments: dict[str, Any]) -> Edit | None:
    match arguments.get("action"):
        case "create":
            return Edit("create", new=_text(arguments, "content"))
        case "edit":
            return Edit("write", new=_text(arguments, "content"))
        case "write_file":
            return Edit("write", new=_text(arguments, "file_content"))
        case "patch" if _rewrites(arguments):
            return Edit("write", new=_text(arguments, "content"))
        case "patch":
            old, new = _text(arguments, "old_string"), _text(arguments, "new_string")
            return Edit("patch_all" if arguments.get("replace_all") else "patch", old, new)
        case "delete" | "remove_file":
            return Edit("delete")
    return None


def _rewrites(step: dict[str, Any]) -> bool:
    """Newer Hermes replaces a whole SKILL.md by a patch that has `content` and quotes nothing."""
    return step["action"] == "patch" and bool(step.get("content")) and not step.get("old_string")


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return encodable(value).replace("\r\n", "\n") if isinstance(value, str) else ""
