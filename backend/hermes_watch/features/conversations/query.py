"""Every conversation of some profiles, for the length of one request."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import HTTPException, Path

from hermes_watch.core.collector import Collector, Results, is_partial
from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem
from hermes_watch.core.store import StoreError
from hermes_watch.errors import SourceError
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.collector import CONVERSATIONS, WITHOUT_LOGS
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.from_ink import INK, InkConversation
from hermes_watch.features.conversations.from_removed import ProfileCopies, RemovedConversations
from hermes_watch.features.conversations.removals import REMOVALS
from hermes_watch.features.costs import COSTS, CostTotals
from hermes_watch.features.sessions import SESSIONS
from hermes_watch.hermes.home import Home

ConversationId = Annotated[str, Path(description="The id of any of its sessions.")]


@dataclass
class ConversationQuery:
    home: Home
    profiles: list[ProfileConversations]
    """A profile whose sessions cannot be read is left out."""
    ink: list[InkConversation]
    problems: list[Problem]
    removed: list[RemovedConversations]
    """This has every profile, also a deleted one."""

    def find(self, session_id: str) -> Conversation:
        """Takes the id of any of its sessions, and answers 404 where there is none."""
        from_hermes = filter(None, (each.find(session_id) for each in self.profiles))
        from_ink = (each for each in self.ink if each.id == session_id)
        removed = filter(None, (each.find(session_id) for each in self.removed))
        if conversation := next(chain(from_hermes, from_ink, removed), None):
            return conversation
        harmless = "missing", "unknown_version", "partial"
        damaged = [problem.source for problem in self.problems if problem.kind not in harmless]
        unread = f" But {damaged[0]} could not be read." if damaged else ""
        raise HTTPException(404, f"There is no such conversation.{unread}")

    def sources_and_models(self) -> tuple[set[str], set[str]]:
        """Returns the sources and models of Hermes's sessions, without those of Ink."""
        indexes = [each.index for each in self.profiles]
        return {s for i in indexes for s in i.sources()}, {m for i in indexes for m in i.models()}

    def problems_of(self, conversation: Conversation) -> list[Problem]:
        return [problem for problem in self.problems if problem.profile == conversation.profile]

    @contextmanager
    def reading(self, profile: str | None) -> Iterator[None]:
        """Ends the block and records a problem if the profile's messages cannot be read."""
        try:
            yield
        except SourceError as error:
            if isinstance(error, StoreError):
                source = str(self.removed[0].copies.store.path)
            else:
                [failed] = [each for each in self.profiles if each.profile.name == profile]
                failed.failure, source = error, self.home.label(failed.profile.state_db)
            if not any(p.source == source and p.kind != "partial" for p in self.problems):
                self.problems.append(
                    Problem(source=source, message=str(error), kind=error.kind, profile=profile)
                )


@contextmanager
def querying_conversations(
    core: Core,
    profile: str | None,
    waits_for: Collector[Any] | None = SESSIONS,
    with_costs: bool = False,
    with_logs: bool = True,
) -> Iterator[ConversationQuery]:
    """By default it waits until every session is in the index, so that none seems to be missing."""
    if waits_for:
        core.gather(waits_for, profile, whole=True)
    of_costs = core.gather(REMOVALS, profile).problems if with_costs else []
    costs = core.gather(COSTS, profile) if with_costs else Results([], [])
    found = core.gather(CONVERSATIONS if with_logs else WITHOUT_LOGS, profile)
    transcripts, problems = [], []
    # Ink transcripts belong to no profile.
    if profile is None:
        ink = core.get(INK, core.home.default_profile)
        transcripts = [InkConversation(file) for file in ink.value.values() if file.outline.history]
        problems = [problem.model_copy(update={"profile": None}) for problem in ink.problems]
    if not is_partial(found.problems):
        problems += [problem for problem in of_costs if problem.kind == "partial"]
    ranked = core.identities.ranked()
    copies = [ProfileCopies(core, each) for each in ranked if profile in (None, each.name)]
    with core.index.reading() as tables, ExitStack() as databases:
        # No question about one conversation is cut into days, so the zone does not matter.
        totals = {c.profile: CostTotals(tables, [c], ZoneInfo("UTC")) for c in costs.profiles}
        profiles = [
            ProfileConversations(
                core, each.profile, each.value, table, tables, totals.get(each.profile)
            )
            for each in found.profiles
            if (table := each.value.table)
        ]
        for each in profiles:
            databases.enter_context(each.database)
        live = {each.profile: each for each in profiles}
        removed = [RemovedConversations(each, tables, live.get(each.profile)) for each in copies]
        yield ConversationQuery(
            core.home, profiles, transcripts, found.problems + problems, removed
        )
