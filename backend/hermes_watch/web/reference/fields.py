"""Describes JSON Schema in words."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

Schema = dict[str, Any]

_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "maxLength": "at most {} characters",
}


class Field(NamedTuple):
    name: str
    type: list[str]
    """These are pieces of a phrase. The name of another type is a piece by itself."""
    description: str


class NamedType(NamedTuple):
    description: str
    fields: list[Field]


def parameter(declared: Schema) -> Field:
    # An optional parameter is left out and is never null, so only its first type is shown.
    schema = declared["schema"]
    value = schema.get("anyOf", [schema])[0]
    notes = [text.format(f"{value[key]:,.10g}") for key, text in _BOUNDS.items() if key in value]
    if declared.get("required"):
        notes.append("required")
    if schema.get("default") not in (None, ""):
        notes.append(f"by default {_literal(schema['default'])}")
    words = [*_words(value), *(f" · {note}" for note in notes)]
    return Field(declared["name"], words, declared.get("description", ""))


def answer_fields(answer: Schema, schemas: dict[str, Schema]) -> Iterator[Field]:
    """Yields the fields of an answer, with those of a list's item spelled out in place."""
    for name, schema in schemas.get(_name_of(answer), {}).get("properties", {}).items():
        if name == "items" and (item := _name_of(schema["items"])):
            yield from _fields(schemas[item], "items[].")
        else:
            yield _field(name, schema)


def named_types(fields: Iterable[Field], schemas: dict[str, Schema]) -> dict[str, NamedType]:
    """Returns the types that the fields lead to, by name."""
    found: dict[str, NamedType] = {}
    waiting = list(fields)
    while waiting:
        for name in waiting.pop().type:
            if name in schemas and name not in found:
                found[name] = NamedType(
                    schemas[name].get("description", ""), _fields(schemas[name])
                )
                waiting += found[name].fields
    return dict(sorted(found.items()))


def _fields(model: Schema, prefix: str = "") -> list[Field]:
    return [_field(prefix + name, schema) for name, schema in model.get("properties", {}).items()]


def _field(name: str, schema: Schema) -> Field:
    return Field(name, _words(schema), schema.get("description", ""))


def _name_of(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _words(schema: Schema) -> list[str]:
    match schema:
        case {"$ref": _}:
            return [_name_of(schema)]
        case {"anyOf": options}:
            return [word for option in options for word in (" or ", *_words(option))][1:]
        case {"enum": values}:
            return [", ".join(map(_literal, values))]
        case {"const": value}:
            return [_literal(value)]
        case {"prefixItems": [first, _]}:
            return ["pair of ", *_words(first)]
        case {"items": item}:
            return ["list of ", *_words(item)]
        case {"additionalProperties": dict(value)}:
            return ["map of ", *_words(value)]
        case {"format": "date-time"}:
            return ["time"]
    return [schema.get("type", "anything")]


def _literal(value: object) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
