"""Tells subscribers which topics have changed. A slow WebSocket client delays nobody."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress

STATUS_TOPIC = "status"


class Subscription:
    """Topics pile up in a set, so a burst is coalesced and nothing is dropped."""

    def __init__(self) -> None:
        self._topics: set[str] = set()
        self._pending = asyncio.Event()

    def add(self, topics: Iterable[str]) -> None:
        self._topics.update(topics)
        self._pending.set()

    async def next(self) -> list[str]:
        await self._pending.wait()
        self._pending.clear()
        topics, self._topics = self._topics, set()
        return sorted(topics)


class Topics:
    def __init__(self, names: Set[str]) -> None:
        self.names = names
        self._listeners: list[Callable[[Set[str]], None]] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._subscriptions: set[Subscription] = set()

    @property
    def clients(self) -> int:
        return len(self._subscriptions)

    def listen(self, listener: Callable[[Set[str]], None]) -> None:
        """The listener is called in the thread that announces, so it must return at once."""
        self._listeners.append(listener)

    @contextmanager
    def subscribe(self) -> Iterator[Subscription]:
        """For a WebSocket client."""
        self._loop = asyncio.get_running_loop()
        subscription = Subscription()
        self._subscriptions.add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)

    def announce(self, topics: Set[str]) -> None:
        """Safe to call from any thread."""
        for listener in self._listeners if topics else ():
            listener(topics)
        self.tell_clients(topics)

    def tell_clients(self, topics: Set[str]) -> None:
        """Announces a change to the pages alone, and wakes no job."""
        if topics and self._loop and self._subscriptions:
            # The loop closes first at shutdown.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._deliver, frozenset(topics))

    def _deliver(self, topics: frozenset[str]) -> None:
        for subscription in self._subscriptions:
            subscription.add(topics)
