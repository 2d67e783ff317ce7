"""What an agent can ask. A class's docstring and fields are its tool's schema.

Every model call pays for the schemas, and every later one for an answer, so both are short.
"""

from pydantic import BaseModel, ConfigDict, Field


class RefusalError(Exception):
    """A question cannot be answered. The message is for the agent."""


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    profile: str = Field("", description="All by default.")


class WhatIsWrong(Question):
    """What needs attention now in this Hermes agent (gateway, cron jobs, providers, memory, \
budget), with fixes."""


class WhatHappened(Question):
    """What happened lately: trouble, restarts, config changes, spend, cron runs, and what was \
learned."""

    hours: int = Field(24, ge=1, le=366 * 24)


class WhyBillChanged(Question):
    """Why model spend in the last days differs from the equal period before, by cause."""

    days: int = Field(7, ge=1, le=366)


class WhatToSave(Question):
    """Settings that would cut model spend, with what each saves a month and gives up."""


class WhySlow(Question):
    """Where a turn's time went. Explains the slowest turn of the last day, and lists the latest \
with their ids."""

    turn: str = Field("", description="A turn's id, to explain that one.")
    conversation: str = Field("", description="A session id, to look only there, at any time.")


QUESTIONS: dict[str, type[Question]] = {
    "what_is_wrong": WhatIsWrong,
    "what_happened": WhatHappened,
    "why_bill_changed": WhyBillChanged,
    "what_to_save": WhatToSave,
    "why_slow": WhySlow,
}
