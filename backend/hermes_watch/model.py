"""The base of every model that the API serves."""

import ast
import inspect
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from typing import Annotated, Any

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)

from hermes_watch.masking import mask

# Written with "+00:00", which more parsers accept than "Z".
Time = Annotated[
    AwareDatetime,
    PlainSerializer(datetime.isoformat, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


def time_of(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def encodable(value: Any) -> Any:
    """JSON escapes and file names can hold lone surrogates, which UTF-8 cannot carry."""
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()
    if isinstance(value, list) and value and isinstance(value[0], str):
        return [encodable(item) for item in value]
    return value


_HOLDS_TEXT = frozenset({str, list, tuple, set, frozenset, dict})


def _servable(value: Any) -> Any:
    if type(value) is str:
        return mask(value if value.isascii() else encodable(value))
    if type(value) is dict:
        return {_servable(key): _servable(item) for key, item in value.items()}
    if type(value) in _HOLDS_TEXT and type(next(iter(value), None)) is str:
        return type(value)(map(_servable, value))
    return value


def _describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """pydantic's `use_attribute_docstrings` does this at import, which slows a start by a third."""
    for base in reversed(model.__mro__):
        if not (issubclass(base, Model) and inspect.get_annotations(base)):
            continue
        for statements in pairwise(_definition_of(base).body):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    schema["properties"].get(name, {})["description"] = inspect.cleandoc(text)


@cache
def _definition_of(model: type[BaseModel]) -> ast.ClassDef:
    [definition] = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    return definition


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        json_schema_extra=_describe_fields,
        json_schema_serialization_defaults_required=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _make_servable(cls, values: Any) -> Any:
        """The one place where secrets are masked, whichever way the model then leaves."""
        if not isinstance(values, dict):
            return values
        texts = {name: _servable(v) for name, v in values.items() if type(v) in _HOLDS_TEXT}
        return values | texts
