"""A turn and its steps, as the API gives them."""

from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model, Problem, Time
from hermes_watch.features.conversations import InConversation
from hermes_watch.features.costs import CacheMiss
from hermes_watch.features.sessions import Usage
from hermes_watch.features.turns.timing import StepKind

TurnState = Literal["running", "waiting_for_user", "stalled", "completed", "interrupted", "failed"]
StepStatus = Literal["running", "ok", "error"]


class Step(Model):
    kind: StepKind
    name: str | None = Field(
        description="The model, the tool, the error of a retry, or a subagent's task. For an "
        "approval it is `approved`, `denied` or `timed_out`, and null while that is open."
    )
    detail: str | None = Field(None, description="The command, path or URL, or a retry's error.")
    error: str | None = Field(None, description="Why a tool failed.")
    started_at: Time | None
    duration_s: float | None = Field(
        description="So far, while it is running. A retry is a failed attempt with its back-off."
    )
    status: StepStatus
    message_id: int | None = Field(None, description="The message that holds a tool's call.")
    call_index: int | None = Field(None, description="Its place in that message's `tool_calls`.")
    conversation_id: str | None = Field(None, description="A subagent's.")
    cost_usd: float | None = Field(None, description="A model call's, or a subagent's.")
    prompt_tokens: int | None = Field(None, description="A model call's, with the cached ones.")
    output_tokens: int | None = Field(None, description="A model call's.")
    cache_read_tokens: int | None = Field(None, description="A model call's.")
    cache_write_tokens: int | None = Field(None, description="A model call's.")
    provider: str | None = Field(None, description="A model call's.")
    cache_miss: CacheMiss | None = Field(None, description="Set where a model call had one.")
    steps: list["Step"] = Field(default_factory=list, description="A subagent's own steps.")


class Turn(Usage, InConversation):
    """The usage is that of its own calls, without subagents, reviews or other side tasks."""

    id: str
    conversation_id: str
    message_id: int | None = Field(description="Its prompt. Null until Hermes has written that.")
    position: int | None = Field(
        description="How many messages of the history come before it. Null until Hermes has "
        "written its prompt or a later one."
    )
    prompt: str | None = Field(description="Its start.")
    label: str | None = Field(description="What the prompt is, where nobody typed it.")
    state: TurnState = Field(
        description="`waiting_for_user` is an open approval or question. `stalled` is silent for "
        "longer than Hermes itself waits. `interrupted` was stopped, reached a limit or lost its "
        "process. `failed` is where Hermes gave up."
    )
    reason: str | None = Field(description="Why it ended, in Hermes's words, unless it completed.")
    started_at: Time | None
    ended_at: Time | None = Field(description="Also null for a turn whose process was killed.")
    duration_s: float | None = Field(description="So far, while it has not ended.")
    model_s: float | None = Field(
        description="The five parts do not overlap. The rest of the duration is Hermes's own work."
    )
    tool_s: float | None
    retry_s: float | None = Field(description="Failed attempts, and the back-off after them.")
    waiting_s: float | None = Field(
        description="For the user. Without the plugin, this and `tool_s` are unknown in a turn "
        "with a command that was approved."
    )
    compaction_s: float | None
    timed_by: Literal["plugin", "log"] | None = Field(description="Null where neither has it.")
    waiting_on: Step | None = Field(description="The step under way, until the turn has ended.")


class TurnDetail(Turn):
    steps: list[Step] = Field(description="In order of their start.")
    problems: list[Problem]


class TimingSource(Model):
    profile: str
    has_plugin: bool = Field(description="Whether the plugin has written its file there.")
    skipped_lines: int = Field(description="Odd or torn lines in that file and in agent.log.")
