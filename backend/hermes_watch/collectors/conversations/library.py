"""Every conversation of some profiles, for the length of one request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from hermes_watch.collectors.conversations.base import Conversation
from hermes_watch.collectors.conversations.from_hermes import Shelf
from hermes_watch.collectors.conversations.from_ink import InkConversation
from hermes_watch.hermes.home import Home
from hermes_watch.problems import Problem, SourceError


@dataclass
class Library:
    home: Home
    shelves: list[Shelf]
    ink: list[InkConversation]
    problems: list[Problem]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for shelf in self.shelves:
            shelf.database.close()

    def find(self, member_id: str) -> Conversation | None:
        found = filter(None, (shelf.find(member_id) for shelf in self.shelves))
        return next(found, None) or next((c for c in self.ink if c.id == member_id), None)

    def sources_and_models(self) -> tuple[set[str], set[str]]:
        """Those of Hermes's sessions."""
        tables = [shelf.index.table for shelf in self.shelves]
        return {s for t in tables for s in t.sources}, {m for t in tables for m in t.models}

    def problems_of(self, conversation: Conversation) -> list[Problem]:
        return [problem for problem in self.problems if problem.profile == conversation.profile]

    @contextmanager
    def reading(self, profile: str | None) -> Iterator[None]:
        """Messages that cannot be read become a problem, and the block is left."""
        try:
            yield
        except SourceError as error:
            [shelf] = [shelf for shelf in self.shelves if shelf.profile.name == profile]
            shelf.give_up_if_locked(error)
            shelf.has_failed = True
            source = self.home.label(shelf.profile.state_db)
            if not any(problem.source == source for problem in self.problems):
                self.problems.append(
                    Problem(source=source, message=str(error), kind=error.kind, profile=profile)
                )
