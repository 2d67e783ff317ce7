"""Turns states into events, by comparing what we see with the baseline that the store holds.

The baseline is replaced in the transaction that adds the events. So a restart invents none, and of
two instances on one store, the second finds that the change has been told.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from hermes_watch.core.core import Core
from hermes_watch.core.store import StoreError
from hermes_watch.features.events.models import NewEvent
from hermes_watch.features.events.store import EventStore, SavedBaseline, open_events

# The store is told this often that nothing has changed, which bounds what happens while we are off.
CONFIRM_EVERY_S = 600
# A change that is noticed within this time of the last look counts as seen when it happened.
WATCHED_WITHIN_S = 120

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison(Generic[T]):
    before: T | None
    """This is None the first time, when nothing that we see is news."""
    at: float
    not_before: float | None
    """This is the time of the last look, if that was long ago."""
    store: EventStore


@dataclass
class _Look:
    seen: object
    at: float
    saved_at: float


def _looks(core: Core) -> dict[tuple[str, str | None], _Look]:
    return {}


@dataclass(frozen=True)
class Baseline(Generic[T]):
    name: str
    shape: type[T]
    """msgspec saves it as JSON. A saved value that no longer fits counts as none."""

    def compare(
        self,
        core: Core,
        profile: str | None,
        seen: object,
        seen_at: float,
        tell: Callable[[Comparison[T]], tuple[T, Iterable[NewEvent]]],
    ) -> bool:
        """Calls `tell` for the new baseline and the events, if `seen` has changed for us.

        `seen_at` is when we began to read it. Returns False if it must be tried again.
        """
        looks, name = core.service(_looks), (self.name, profile)
        look = looks.get(name)
        is_same = look is not None and look.seen == seen
        if look and is_same and seen_at - look.saved_at < CONFIRM_EVERY_S:
            look.at = seen_at
            return True
        # The findings name a store that fails.
        with suppress(StoreError), open_events(core) as store:
            store.lock()
            saved = store.baseline(profile, self.name)
            if saved and seen_at < saved.checked_at <= time.time():
                # Another instance has looked since we did, so what we saw may be out of date.
                return False
            if saved and is_same:
                value = saved.value
            else:
                last = max(saved.checked_at, look.at if look else 0) if saved else seen_at
                not_before = last if seen_at - last > WATCHED_WITHIN_S else None
                after, events = tell(Comparison(self._decode(saved), seen_at, not_before, store))
                store.add(events)
                value = msgspec.json.encode(after)
            store.save_baseline(profile, self.name, SavedBaseline(seen_at, value))
            store.commit()
            looks[name] = _Look(seen, seen_at, seen_at)
            return True
        return False

    def span(self, core: Core, profile: str | None) -> tuple[float, float] | None:
        """Returns when any instance first and last compared it, if one has."""
        with suppress(StoreError), open_events(core) as store:
            return store.span(profile, self.name)
        return None

    def _decode(self, saved: SavedBaseline | None) -> T | None:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(saved.value, type=self.shape) if saved else None
        return None
