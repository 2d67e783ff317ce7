"""The base of every model that the API serves."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    SecretStr,
    WithJsonSchema,
    model_validator,
)

from hermes_watch.errors import ProblemKind
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask

# Written with "+00:00", which more parsers accept than "Z".
Time = Annotated[
    AwareDatetime,
    PlainSerializer(datetime.isoformat, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


def time_of(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


_HOLDS_TEXT = frozenset({str, list, tuple, set, frozenset, dict})


def _servable(value: Any) -> Any:
    if type(value) is str:
        return mask(value if value.isascii() else encodable(value))
    if type(value) is dict:
        return {_servable(key): _servable(item) for key, item in value.items()}
    if type(value) in _HOLDS_TEXT and type(next(iter(value), None)) is str:
        return type(value)(map(_servable, value))
    return value


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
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


class Problem(Model):
    source: str = Field(
        description="The file or folder, relative to the home where it lies inside it."
    )
    message: str
    kind: ProblemKind
    profile: str | None = None
    last_good_at: Time | None = Field(
        None, description="Set when the answer holds what the source said at this earlier time."
    )


def _fits_a_header(token: SecretStr) -> SecretStr:
    # An empty one is most likely a variable that was not set, so it must not mean "none".
    if not re.fullmatch(r"[ -~]{1,1000}", text := token.get_secret_value().strip()):
        raise ValueError("use 1 to 1,000 printable ASCII characters")
    return SecretStr(text)


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class Section(BaseModel):
    """A section of the config file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
