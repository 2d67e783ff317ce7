"""A proposal is a saving before it is ranked: what to do, and which usage it would spare."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.costs import RatedUsage

SavingKind = Literal[
    "unused_toolsets", "unused_mcp_server", "large_context_file", "unused_skills",
    "short_cache_life", "poor_cache_use", "long_conversation", "silent_job", "costly_side_task",
]  # fmt: skip
Lever = Literal["calls", "tokens", "rate"]
"""A cost is calls times tokens times a rate, and each saving lowers one of them."""


class Evidence(Model):
    """Each kind of saving fills in the fields that bear on it."""

    calls: int = Field(description="Those in the period that it concerns.")
    tokens: int | None = Field(
        None, description="For a part of the prompt, its size. Otherwise the period's tokens."
    )
    names: list[str] = Field(
        default_factory=list, description="The unused toolsets, MCP servers or skills."
    )
    kept: list[str] = Field(default_factory=list, description="The toolsets that stay.")
    conversations: int | None = Field(None, description="The conversations or runs looked at.")
    share: float | None = Field(
        None, description="Of the runs that were silent, or of the prompts that missed the cache."
    )
    is_job: bool = Field(False, description="Whether the subject is a cron job.")
    is_rough: bool = Field(
        False, description="Whether it rests on usual sizes or prices, for want of the real ones."
    )
    model: str | None = None
    cheaper_model: str | None = None
    title: str | None = Field(None, description="A conversation's, or the folder of a file.")


class Advice(Model):
    kind: SavingKind
    subject: str = Field(
        description="The job, platform, server, file, model or task, or a conversation's id."
    )
    message: str = Field(description="The evidence, as an English sentence.")
    evidence: Evidence
    link: str = Field(description="The page with the evidence, without the base path.")
    fix: str = Field(description="What to do, in English.")
    command: str | None = Field(None, description="For a shell. Null where Hermes has none for it.")
    setting: str | None = Field(None, description="The lines for the file that `fix` names.")
    gives_up: str = Field(description="What is lost by it, in English.")


class Claim(NamedTuple):
    """This is what a proposal would have spared of one sum."""

    usage: RatedUsage
    usd: float
    tokens: float
    part: str | None = None
    """This names a part of the fixed prompt, which only one saving can remove."""


class Proposal(NamedTuple):
    lever: Lever
    claims: Sequence[Claim]
    advice: Advice


def calls_of(claims: Sequence[Claim]) -> int:
    return sum(usage.usage.api_calls for usage in {id(c.usage): c.usage for c in claims}.values())
