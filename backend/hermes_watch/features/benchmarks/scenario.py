"""Describes a benchmark scenario, as the config file or the command line names it."""

import re
import shlex
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

# The name also names a log file. Given as text, pydantic would compile the pattern into 7 MB.
ScenarioName = Annotated[str, StringConstraints(pattern=re.compile(r"^\w[\w.-]{0,63}\Z"))]


class Scenario(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: list[Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]] = Field(min_length=1)
    iterations: int = Field(3, ge=1, le=100_000)
    timeout_s: float = Field(300, gt=0, le=7 * 86_400)
    """This limit applies to each iteration."""
    metric: str | None = Field(None, min_length=1)
    """This names a figure that the command prints, as in `name=12.5`."""

    @field_validator("command", mode="before")
    @classmethod
    def _split_words(cls, command: object) -> object:
        return shlex.split(command) if isinstance(command, str) else command
