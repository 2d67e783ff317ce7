"""docs/openapi.json: what the API has promised. `make openapi` runs this module to refresh it."""

import json
import sys
import tempfile
from pathlib import Path

from hermes_watch.app import create_app
from hermes_watch.settings import Settings
from tests.support.homes import CHECKOUT

SAVED = CHECKOUT / "docs/openapi.json"


def saved_document():
    return json.loads(SAVED.read_bytes())


def current_document():
    with tempfile.TemporaryDirectory() as folder:
        places = {"home": Path(folder, "hermes"), "state_dir": Path(folder, "state")}
        settings = Settings(**places, allow_actions=True, token="unused")
        return create_app(settings).openapi()


def broken_promises(saved, current):
    """What a client that was written against `saved` would miss."""
    gone = _promises(saved) - _promises(current)
    known = {route for route, _ in _operations(saved)}
    demanded = _required(current, known) - _required(saved, known)
    return sorted(
        [*(f"gone: {each}" for each in gone), *(f"required: {each}" for each in demanded)]
    )


def _operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}", operation


def _required(document, routes):
    return {
        f"{route} ?{parameter['name']}"
        for route, operation in _operations(document)
        for parameter in operation.get("parameters", ())
        if route in routes and parameter.get("required")
    }


def _promises(document):
    found, schemas = set(), document["components"]["schemas"]
    for route, operation in _operations(document):
        found.add(route)
        for parameter in operation.get("parameters", ()):
            found.update(_shape(f"{route} ?{parameter['name']}", parameter["schema"], schemas))
        for status, response in operation["responses"].items():
            for kind, content in response["content"].items():
                found.update(
                    _shape(f"{route} {status} {kind} ", content.get("schema", {}), schemas)
                )
    return found


def _shape(place, schema, schemas, within=()):
    """Each field, type and value by its place, so that renaming a model breaks nothing."""
    if "$ref" in schema:
        if schema["$ref"] in within:
            return
        within, schema = (*within, schema["$ref"]), schemas[schema["$ref"].rpartition("/")[2]]
    yield place
    if schema.get("type", "null") != "null":
        yield f"{place}: {schema['type']}"
    for value in schema.get("enum", [schema["const"]] if "const" in schema else ()):
        yield f"{place} = {value}"
    for name, field in schema.get("properties", {}).items():
        yield from _shape(f"{place}.{name}", field, schemas, within)
    for inner in (
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("prefixItems", ()),
    ):
        if isinstance(inner, dict):
            yield from _shape(f"{place}[]", inner, schemas, within)
    options = schema.get("anyOf", ())
    # Among several models only the name tells them apart, and they can share a field.
    is_choice = sum("$ref" in option for option in options) > 1
    for option in options:
        name = f"<{option.get('$ref', '').rpartition('/')[2]}>" if is_choice else ""
        yield from _shape(place + name, option, schemas, within)


def _without_prose(value, is_names=False):
    """Wording is no promise. /openapi.json has it."""
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    # OpenAPI demands a response's description.
    prose = () if is_names or "content" in value else ("title", "summary", "description")
    return {
        key: _without_prose(item, not is_names and key in ("properties", "info"))
        for key, item in value.items()
        if key not in prose
    }


def _lines(value, depth=0, on_one_line=False):
    """JSON with each parameter, response and field on a line of its own."""
    if on_one_line or not value or not isinstance(value, dict | list):
        return json.dumps(value)
    indent = "\n" + " " * (depth + 1)
    if isinstance(value, list):
        return f"[{indent}{f',{indent}'.join(map(json.dumps, value))}\n{' ' * depth}]"
    members = (
        f"{json.dumps(key)}: {_lines(item, depth + 1, depth >= 4 or key == 'required')}"
        for key, item in value.items()
    )
    return f"{{{indent}{f',{indent}'.join(members)}\n{' ' * depth}}}"


if __name__ == "__main__":
    document = current_document()
    if SAVED.exists() and (broken := broken_promises(saved_document(), document)):
        sys.exit("\n".join(["Not saved, since clients would break:", *broken]))
    SAVED.write_text(_lines(_without_prose(document)) + "\n", encoding="utf-8")
