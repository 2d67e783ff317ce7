"""The WebSocket that says which topics changed, and how any WebSocket is served."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse

from hermes_watch.api.dependencies import HubArg
from hermes_watch.api.routing import new_router
from hermes_watch.live.broadcast import Broadcast, Subscription

router = new_router()

# Each holds a descriptor, of which macOS gives a process 256.
MAX_CLIENTS = 200


@router.websocket("/ws")
async def changes(socket: WebSocket, hub: HubArg) -> None:
    async def send_changes(subscription: Subscription) -> None:
        while True:
            await socket.send_json({"type": "changed", "topics": await subscription.next()})

    await serve_client(socket, hub.broadcast, send_changes)


async def serve_client(
    socket: WebSocket, broadcast: Broadcast, send: Callable[[Subscription], Awaitable[None]]
) -> None:
    """Runs `send` until the client leaves. What the client says is ignored."""

    async def send_while_open(subscription: Subscription) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            await send(subscription)

    if broadcast.clients >= MAX_CLIENTS:
        detail = f"There are {MAX_CLIENTS} live clients already, which is the limit."
        await socket.send_denial_response(JSONResponse({"detail": detail}, 503))
        return
    # Subscribed first, so that nothing falls between the handshake and the client's re-fetch.
    with broadcast.subscribe() as subscription:
        await socket.accept()
        sender = asyncio.create_task(send_while_open(subscription))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sender.cancel()
