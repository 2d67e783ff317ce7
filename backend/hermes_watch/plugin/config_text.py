"""Adds a name to a list under `plugins` in config.yaml, or takes it out, and changes nothing else.

YAML writers reformat a file. So the text is edited at the places that the parser reports, and the
result is parsed again to prove that only that list has changed.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import parse_yaml_map

_SECTION = "plugins"


class _Entry(NamedTuple):
    key: yaml.Node
    value: yaml.Node


def names_in(text: str, key: str) -> list[object]:
    section = parse_yaml_map(text).get(_SECTION) or {}
    if not isinstance(section, dict):
        raise SourceError("corrupt", f"`{_SECTION}` is not a map of settings.")
    if not isinstance(names := section.get(key) or [], list):
        raise SourceError("corrupt", f"`{_SECTION}.{key}` is not a list.")
    return names


def with_name(text: str, key: str, name: str, is_listed: bool) -> str:
    names = names_in(text, key)
    if (name in names) == is_listed:
        return text
    wanted = [name, *names] if is_listed else [each for each in names if each != name]
    with suppress(SourceError, yaml.YAMLError, LookupError, ValueError):
        edited = _add(text, key, name) if is_listed else text
        for _ in range(names.count(name)):
            edited = _remove(edited, key, name)
        if names_in(edited, key) == wanted and _all_but(edited, key) == _all_but(text, key):
            return edited
    action = f"Add {name} to" if is_listed else f"Take {name} out of"
    raise SourceError("corrupt", f"Cannot be edited safely. {action} `{_SECTION}.{key}` by hand.")


def _all_but(text: str, key: str) -> str:
    config = parse_yaml_map(text)
    section = {**(config.pop(_SECTION, None) or {})}
    section.pop(key, None)
    return repr((config, section))


def _entries(text: str, path: Sequence[str]) -> tuple[yaml.Node | None, list[_Entry]]:
    """Returns the document, and the entries along the path for as far as they exist."""
    root = node = yaml.compose(text, yaml.SafeLoader)
    found = []
    for key in path:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        if not (same := [_Entry(*pair) for pair in pairs if pair[0].value == key]):
            break
        found.append(same[-1])
        node = same[-1].value
    return root, found


def _add(text: str, key: str, name: str) -> str:
    root, found = _entries(text, path := (_SECTION, key))
    node, missing = found[-1].value if found else root, path[len(found) :]
    newline = "\r\n" if "\r\n" in text else "\n"

    def block(column: int) -> str:
        lines = [*(f"{each}:" for each in missing), f"- {name}"]
        return "".join(f"{' ' * (column + 2 * n)}{line}{newline}" for n, line in enumerate(lines))

    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        at = re.compile(r"[\[{]").search(text, node.start_mark.index)
        assert at
        flow = _as_flow(missing, name)[1:-1] + ", " * bool(node.value)
        return text[: at.end()] + flow + text[at.end() :]
    if not found:
        ending = newline * bool(text and not text.endswith("\n"))
        return text + ending + block(root.start_mark.column if root and root.value else 0)
    assert node
    if isinstance(node, yaml.CollectionNode):
        first = node.value[0][0] if missing else node.value[0]
        start = _line_start(text, first.start_mark.index)
        indent = len(text[start:]) - len(text[start:].lstrip(" "))
        return text[:start] + block(indent) + text[start:]
    # The key is there with no value.
    before, after = text[: node.start_mark.index].rstrip(" "), text[node.end_mark.index :]
    parent = found[-2].value if len(found) > 1 else root
    if isinstance(parent, yaml.MappingNode) and parent.flow_style:
        return f"{before} {_as_flow(missing, name)}{after}"
    comment, _, rest = after.partition("\n")
    return f"{before}{comment.rstrip()}{newline}{block(found[-1].key.start_mark.column + 2)}{rest}"


def _as_flow(keys: Sequence[str], name: str) -> str:
    value: Any = [name]
    for key in reversed(keys):
        value = {key: value}
    return json.dumps(value)


def _remove(text: str, key: str, name: str) -> str:
    _, (section, listing) = _entries(text, (_SECTION, key))
    item = {each.value: each for each in listing.value.value if isinstance(each.value, str)}[name]
    before, after = text[: item.start_mark.index], text[item.end_mark.index :]
    if getattr(listing.value, "flow_style", False):
        if comma := re.match(r"\s*, *", after):
            return before + after[comma.end() :]
        return re.sub(r", *\Z", "", before) + after
    text = _cut(text, before.rindex("-"), item.end_mark.index)
    # Keys that are left with nothing under them go too, as they were most likely added for us.
    for entry in listing, section:
        if len(entry.value.value) > 1:
            break
        text = _cut(text, entry.key.start_mark.index, text.index(":", entry.key.end_mark.index) + 1)
    return text


def _cut(text: str, start: int, end: int) -> str:
    """Takes the whole line, unless a comment is left on it."""
    if blank := re.compile(r"[ \t]*(\r?\n|\Z)").match(text, end):
        return text[: _line_start(text, start)] + text[blank.end() :]
    return text[:start] + text[end:].lstrip(" ")


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1
