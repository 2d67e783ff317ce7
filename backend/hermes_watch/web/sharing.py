"""A change makes every client ask the same question. They share the work of answering it."""

import asyncio
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_Question = tuple[str, bytes]


@dataclass
class _Queue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    begun: int = 0
    """This counts the answers that have been begun."""
    latest: tuple[int, list[Message]] = field(default_factory=lambda: (0, []))


class SharedAnswers:
    """Only an answer begun after a request arrived is given to it, so none is ever stale."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._queues: WeakValueDictionary[_Question, _Queue] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or "/api/" not in scope["path"]:
            await self._app(scope, receive, send)
            return
        queue = self._queues.setdefault((scope["path"], scope["query_string"]), _Queue())
        begun_before = queue.begun
        async with queue.turn:
            if queue.latest[0] <= begun_before:
                queue.begun += 1
                queue.latest = queue.begun, await self._answer(scope, receive)
            _, messages = queue.latest
        for message in messages:
            await send(dict(message))

    async def _answer(self, scope: Scope, receive: Receive) -> list[Message]:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)
        return messages
