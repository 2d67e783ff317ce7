"""An action, as it is offered and as it is reported."""

from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model, Time

Verb = Literal["run", "pause", "resume", "restart"]
ActionState = Literal["running", "succeeded", "failed", "timed_out"]


class ActionOffer(Model):
    verb: Verb = Field(description="`restart` is for the gateway, and the others are for a job.")
    profile: str
    job_id: str | None


class Action(ActionOffer):
    id: str
    subject: str = Field(description="The job's name, or `gateway`.")
    command: str = Field(description="What was run, as one would type it.")
    state: ActionState = Field(
        description="By the exit code and by Hermes's words, since it can fail and exit with 0."
    )
    message: str = Field(description="An English sentence.")
    output: str = Field(description="The end of what Hermes has printed.")
    exit_code: int | None = Field(description="Null unless the command has ended by itself.")
    became_gateway: bool = Field(
        description="No service manager runs the gateway, so the command goes on as the gateway."
    )
    started_at: Time
    ended_at: Time | None
