"""The base of every model that the API serves."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    WithJsonSchema,
    field_validator,
)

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


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    _make_encodable = field_validator("*", mode="before")(encodable)
