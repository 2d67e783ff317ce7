"""How any of our WebSockets is served."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse

from hermes_watch.core.topics import Subscription, Topics

# Each holds a descriptor, of which macOS gives a process 256.
MAX_CLIENTS = 200


async def serve_client(
    socket: WebSocket, topics: Topics, send: Callable[[Subscription], Awaitable[None]]
) -> None:
    """Runs `send` until the client leaves. What the client says is ignored."""

    async def send_while_open(subscription: Subscription) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            await send(subscription)

    if topics.clients >= MAX_CLIENTS:
        detail = f"There are {MAX_CLIENTS} live clients already, which is the limit."
        await socket.send_denial_response(JSONResponse({"detail": detail}, 503))
        return
    # Subscribed first, so that nothing falls between the handshake and the client's re-fetch.
    with topics.subscribe() as subscription:
        await socket.accept()
        sender = asyncio.create_task(send_while_open(subscription))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sender.cancel()
