"""Edits single settings in the config's text, and keeps the user's comments and layout."""

from collections.abc import Mapping
from typing import Any

import tomlkit

_BYTE_ORDER_MARK = "\ufeff"


def value_in(text: str, key: str) -> Any:
    """`key` is such as `alerts.urls`. Returns None where it is not set."""
    values = tomlkit.parse(text.removeprefix(_BYTE_ORDER_MARK)).unwrap()
    section, _, name = key.rpartition(".")
    table = values.get(section, {}) if section else values
    return table.get(_spelling(table, name))


def with_values(text: str, values: Mapping[str, Any]) -> str:
    """None takes a setting out, and its section too if nothing else is in it."""
    if not values:
        return text
    plain = text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
    for key, value in values.items():
        plain = _with_value(plain.removesuffix("\n") + "\n" * bool(plain), key, value)
    mark = _BYTE_ORDER_MARK * text.startswith(_BYTE_ORDER_MARK)
    return mark + plain.replace("\n", "\r\n" if "\r\n" in text else "\n")


def setting_line(key: str, value: Any) -> str:
    return f"{key} = {tomlkit.item(value).as_string()}"


def _with_value(text: str, key: str, value: Any) -> str:
    document: Any = tomlkit.parse(text)
    section, _, name = key.rpartition(".")
    if section and section not in document:
        document[section] = tomlkit.table()
    table = document[section] if section else document
    name = _spelling(table, name)
    if value is None:
        table.pop(name, None)
    elif isinstance(value, list) and isinstance(items := table.get(name), list):
        # An array that is edited in place keeps the comments on its other items.
        for gone in [item for item in items if item not in value]:
            items.remove(gone)
        items.extend(item for item in value if item not in items)
    else:
        table[name] = value
    if section and not table and "#" not in tomlkit.dumps(table):
        del document[section]
    return tomlkit.dumps(document)


def _spelling(table: Mapping[str, Any], name: str) -> str:
    return dashed if (dashed := name.replace("_", "-")) in table else name
