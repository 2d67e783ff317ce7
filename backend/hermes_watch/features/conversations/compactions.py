"""The divider at each compaction."""

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.conversations.base import Certainty, Conversation


class Compaction(Model):
    number: int = Field(description="From 1.")
    position: int = Field(description="How many messages of the history come before it.")
    compacted_at: Time | None
    removed: int | None = Field(description="How many entries left the context.")
    tokens_before: int | None
    tokens_after: int | None
    tokens_source: Certainty = Field(
        description="`measured` figures are from the log, and `estimated` ones cover the messages"
        " alone."
    )
    summary: str | None


def compactions_between(conversation: Conversation, start: int, stop: int) -> list[Compaction]:
    """Returns the compactions before the messages `start` to `stop`, and any after the last one."""
    outline = conversation.outline()
    if stop >= len(outline.history):
        stop += 1
    chosen = [(n, cut) for n, cut in enumerate(outline.cuts) if start <= cut.position < stop]
    if not chosen:
        return []
    reported = conversation.prompts().cuts
    bodies = conversation.bodies(cut.summary_id for _, cut in chosen if cut.summary_id)
    compactions = []
    for index, cut in chosen:
        sizes = reported[index]
        sizes = sizes if sizes and sizes.tokens_before else None
        body = bodies.get(cut.summary_id or 0)
        compactions.append(
            Compaction(
                number=index + 1,
                position=cut.position,
                compacted_at=time_of(cut.at),
                removed=cut.removed,
                tokens_before=(sizes or cut).tokens_before,
                tokens_after=(sizes or cut).tokens_after,
                tokens_source="measured" if sizes else "estimated",
                summary=body and (body.summary or body.content),
            )
        )
    return compactions
